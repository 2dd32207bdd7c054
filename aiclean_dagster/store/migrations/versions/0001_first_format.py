"""The first format. A new database is created from `schema.py`, so the chain of migrations starts here."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    """No older format exists."""
