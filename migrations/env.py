"""Alembic's entry point. `pushadmin db upgrade` hands it a connection with a transaction open."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table_schema="pushadmin")
context.run_migrations()
