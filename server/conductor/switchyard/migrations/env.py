"""Alembic's entry point. The register hands it a connection that is already in a transaction."""

from alembic import context

context.configure(**context.config.attributes, transactional_ddl=True)
context.run_migrations()
