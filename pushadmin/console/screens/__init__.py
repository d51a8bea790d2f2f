"""One module for each screen. A view parses, opens a transaction, calls one operation and renders."""
