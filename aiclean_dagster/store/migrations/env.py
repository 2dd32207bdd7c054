"""Alembic's entry point. The connection and its transaction come from `database.upgrade`."""

from alembic import context

from aiclean_dagster.store import schema

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=schema.metadata,
    version_table=schema.version.name,
    render_as_batch=True,
)
context.run_migrations()
