"""Quoting, and the in-memory DuckDB in which the stages run their statements."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# DuckDB would otherwise download an extension that a statement names.
OFFLINE = {"autoinstall_known_extensions": "false"}


def quote(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@cache
def _engine() -> DuckDBPyConnection:
    import duckdb

    db = duckdb.connect(config={**OFFLINE, "temp_directory": ""})
    for script in sorted((files("aiclean_dagster.sql") / "macros").iterdir(), key=lambda file: file.name):
        if script.name.endswith(".sql"):
            db.execute(script.read_text(encoding="utf-8"))
    return db


def scratch() -> DuckDBPyConnection:
    """A connection for one thread that has the cleaning macros and stores nothing. Close it after use."""
    return _engine().cursor()
