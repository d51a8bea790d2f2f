"""The whole product on sample data, with nothing to set up and nothing left behind."""
