"""Claims, decides, sends and settles; and the scheduled jobs that keep that going."""
