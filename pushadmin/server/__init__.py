"""The console, the API and the embedded worker, under gunicorn."""
