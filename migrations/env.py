"""Alembic runs this file by its path, on the connection that `migrate` opened."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table_schema="taskinbox")
context.run_migrations()
