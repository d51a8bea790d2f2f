"""Recipients, their devices and their consent."""
