"""Opening a case's DuckDB file, and keeping its tables in step with their templates."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as CaseFile

from aiclean_dagster.domain.base import NotFound, Refusal
from aiclean_dagster.domain.sql import OFFLINE, literal, quote
from aiclean_dagster.domain.template import SYSTEM_COLUMNS, Template
from aiclean_dagster.store.fields import headings, sql_type
from aiclean_dagster.store.home import Home

FORMAT = 1
# The prefixes of the views over a table.
LABELLED, SETTLED = "labelled_", "settled_"
# So that users' own DuckDB 1.x tools can open the file.
_CONFIG = {**OFFLINE, "storage_compatibility_version": "v1.0.0"}
# Trying FSST on every text column is a sixth of the time of a load, and saves little beside the source files.
# DuckDB ignores this setting if it is given on connecting.
_NO_FSST = "SET disabled_compression_methods = 'fsst'"
_SYSTEM_COLUMNS = {
    "ai_job_id": "BIGINT",
    "ai_rule_ver": "INTEGER",
    "case_id": "VARCHAR",
    "file_id": "BIGINT",
    "sheet_id": "BIGINT",
    "block_no": "INTEGER",
    "block_title": "VARCHAR",
    "row_no": "INTEGER",
    "category": "VARCHAR",
    "create_time": "TIMESTAMP",
    "extra": "JSON",
}


class Damaged(Refusal):
    """A case file cannot be opened."""


@contextmanager
def open_case(home: Home, case: str, *, write: bool = False, wait_seconds: float | None = None) -> Iterator[CaseFile]:
    """The only way to open a case file: DuckDB admits one process at a time, so callers queue on a lock."""
    path = home.case_path(case)
    if not write and not path.exists():
        raise NotFound(f'Nothing has been loaded into case "{case}".', f"案件“{case}”尚未载入任何数据。")
    with home.lock("file", case, wait_seconds):
        if not path.exists():
            _create(home, path)
        with _connect(path, write) as db:
            _check_format(db, path)
            if write:
                db.execute(_NO_FSST)
            yield db


def _create(home: Home, path: Path) -> None:
    home.folder("cases")
    with home.files.scratch() as scratch:
        with duckdb.connect(scratch / "new.duckdb", config=dict(_CONFIG)) as db, transaction(db):
            db.execute((files("aiclean_dagster.sql") / "case.sql").read_text(encoding="utf-8"))
            db.execute(f"INSERT INTO ai_format VALUES ({FORMAT})")
        # A log that outlived its database must not be replayed into the new one.
        Path(f"{path}.wal").unlink(missing_ok=True)
        (scratch / "new.duckdb").replace(path)


def _connect(path: Path, write: bool) -> CaseFile:
    try:
        return duckdb.connect(path, read_only=not write, config=dict(_CONFIG))
    except duckdb.Error as error:
        if "lock" in str(error).lower().split() or isinstance(error, duckdb.ConnectionException):
            raise Refusal(
                f"{path} is open in another program. Close it there and try again.",
                f"{path} 正被其他程序打开。请先关闭，然后重试。",
            ) from error
        raise Damaged(
            f"{path} cannot be opened ({error}). Restore it from a backup, or run `aiclean rebuild`.",
            f"无法打开 {path}（{error}）。请从备份恢复，或运行 `aiclean rebuild`。",
        ) from error


def _check_format(db: CaseFile, path: Path) -> None:
    [(found,)] = db.execute("SELECT max(version) FROM ai_format").fetchall()
    if found > FORMAT:
        raise Refusal(
            f"{path} has format {found}, and this aiclean reads up to {FORMAT}. Upgrade aiclean.",
            f"{path} 的格式版本为 {found}，当前 aiclean 最高支持 {FORMAT}。请升级 aiclean。",
        )


@contextmanager
def transaction(db: CaseFile) -> Iterator[None]:
    db.begin()
    try:
        yield
    except BaseException:
        db.rollback()
        raise
    db.commit()


def id_list(ids: Sequence[int]) -> str:
    """For an IN clause."""
    return f"({', '.join(str(int(one)) for one in ids) or 'NULL'})"


def tables(db: CaseFile) -> set[str]:
    return {name for (name,) in db.execute("SELECT table_name FROM duckdb_tables()").fetchall()}


def views(db: CaseFile) -> set[str]:
    return {name for (name,) in db.execute("SELECT view_name FROM duckdb_views() WHERE NOT internal").fetchall()}


def columns(db: CaseFile, table: str) -> dict[str, str]:
    """The table's columns with their SQL types; empty if there is no such table."""
    return known_columns(db, table) if table in tables(db) else {}


def known_columns(db: CaseFile, table: str) -> dict[str, str]:
    """Of a table known to exist. Asking whether one does lists them all, which is slow with a thousand."""
    return dict(db.execute(f"SELECT name, type FROM pragma_table_info({literal(quote(table))})").fetchall())


def ensure_table(db: CaseFile, template: Template, unpivoted: bool = False) -> None:
    """Make the table, or add and retype columns to fit the fields. No column is dropped and no decimal narrowed."""
    table = quote(template.name)
    wanted = {"id": "BIGINT"} | {field.name: sql_type(field) for field in template.fields} | _SYSTEM_COLUMNS
    wanted |= {"col_no": "INTEGER"} if unpivoted else {}
    db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(f'{quote(n)} {kind}' for n, kind in wanted.items())})")
    present = known_columns(db, template.name)
    for name, kind in wanted.items():
        if not _holds(present.get(name), kind):
            verb = f"ALTER COLUMN {quote(name)} TYPE" if name in present else f"ADD COLUMN {quote(name)}"
            db.execute(f"ALTER TABLE {table} {verb} {kind}")
    _label(db, template)


def _holds(present: str | None, wanted: str) -> bool:
    scales = [re.fullmatch(r"DECIMAL\(38,(\d+)\)", kind or "") for kind in (present, wanted)]
    return int(scales[0][1]) >= int(scales[1][1]) if scales[0] and scales[1] else present == wanted


def narrow_table(db: CaseFile, template: Template) -> None:
    """Cut the table back to the template's fields. The caller has removed every row that needs more."""
    table, fields = quote(template.name), {field.name: sql_type(field) for field in template.fields}
    for name, kind in columns(db, template.name).items():
        if name not in fields and name not in SYSTEM_COLUMNS:
            db.execute(f"ALTER TABLE {table} DROP COLUMN {quote(name)}")
        elif fields.get(name, kind) != kind:
            db.execute(f"ALTER TABLE {table} ALTER COLUMN {quote(name)} TYPE {fields[name]}")
    _label(db, template)


def _label(db: CaseFile, template: Template) -> None:
    """Make the view that shows the table under its original headers."""
    present = known_columns(db, template.name)
    fields = [field for field in template.fields if field.name in present]
    labels = headings([field.label or field.name for field in fields], taken=SYSTEM_COLUMNS)
    shown = [f"{quote(field.name)} AS {quote(label)}" for field, label in zip(fields, labels, strict=True)]
    select = ", ".join(["id", *shown, *(name for name in SYSTEM_COLUMNS[1:] if name in present)])
    db.execute(
        f"CREATE OR REPLACE VIEW {quote(LABELLED + template.name)} AS SELECT {select} FROM {quote(template.name)}"
    )


def drop_table(db: CaseFile, table: str) -> None:
    for prefix in (LABELLED, SETTLED):
        db.execute(f"DROP VIEW IF EXISTS {quote(prefix + table)}")
    db.execute(f"DROP TABLE IF EXISTS {quote(table)}")


def set_category(db: CaseFile, table: str, category: str) -> None:
    if table in tables(db):
        db.execute(f"UPDATE {quote(table)} SET category = {literal(category)}")
