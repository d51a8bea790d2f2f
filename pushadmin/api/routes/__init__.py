"""Each route parses, calls one operation in one transaction, and answers."""
