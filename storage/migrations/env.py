"""Alembic's entry point. `storage.schema` hands it a connection that is already in a transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
