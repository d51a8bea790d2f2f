"""A real PostgreSQL of pushadmin's own, for when no database URL is given."""

from pushadmin.database.embedded.lifecycle import EmbeddedPostgres

__all__ = ["EmbeddedPostgres"]
