"""The push providers, and the HTTP transport under them. No database, no Flask."""
