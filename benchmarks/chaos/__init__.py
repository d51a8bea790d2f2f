"""Traffic under every kind of fault, and a check of the simulator's record against the database."""
