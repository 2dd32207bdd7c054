"""Writing a table to a file, with its labels as headers and each row's source beside it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.sql import literal, quote
from aiclean_dagster.pipeline import tables
from aiclean_dagster.sheets.workbook import write_workbook
from aiclean_dagster.store import casefile, sheets
from aiclean_dagster.store.casefile import LABELLED, CaseFile
from aiclean_dagster.store.fields import headings
from aiclean_dagster.store.home import Home

FORMATS = (".csv", ".xlsx", ".parquet")
_SET_ASIDE = "ai_set_aside"
# A spreadsheet program runs a cell that starts like this, unless it is a plain number.
_FORMULA = r"^([=@\t\r]|[+-].*[^0-9. ])"


class _Column(NamedTuple):
    source: str
    label: str
    is_text: bool


def export(
    home: Home, case: str, table: str, out: Path, wait_seconds: float | None = None, language: str = "zh"
) -> int:
    """Write the table in the format of the extension, and return its number of rows. `out` appears only whole."""
    kind = out.suffix.lower()
    if kind not in FORMATS:
        raise Refusal(
            f"{out.name} must end in .csv, .xlsx or .parquet.", f"{out.name} 的扩展名须为 .csv、.xlsx 或 .parquet。"
        )
    if not out.parent.is_dir():
        raise Refusal(f"The folder {out.parent} does not exist.", f"文件夹 {out.parent} 不存在。")
    with TemporaryDirectory(dir=out.parent, prefix=".aiclean-") as folder:
        draft = Path(folder, "rows")
        with casefile.open_case(home, case, wait_seconds=wait_seconds) as db:
            count = _copy(home, case, db, table.removeprefix(LABELLED), draft, kind == ".csv", language)
        if kind == ".xlsx":
            with ParquetFile(draft) as rows:
                write_workbook(rows, draft := draft.with_suffix(kind))
        draft.replace(out)
    return count


def _copy(home: Home, case: str, db: CaseFile, table: str, out: Path, as_csv: bool, language: str) -> int:
    columns = _columns(home, db, table, language)
    labels = headings([column.label for column in columns])
    with home.read() as metadata:
        names = [(sheet.id, sheet.file_name, sheet.sheet_name) for sheet in sheets.of_case(metadata, case)]
    schema = pa.schema({"id": pa.int64(), "file": pa.string(), "sheet": pa.string()})
    db.register("origin", pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in names], schema))
    values = [_inert(column.source) if as_csv and column.is_text else column.source for column in columns]
    options = "FORMAT parquet"
    if as_csv:
        labels = headings([f"'{label}" if label[0] in "=+-@\t\r" else label for label in labels])
        # Excel takes a csv for UTF-8 only if it starts with a byte order mark.
        head = "\ufeff" + ",".join(map(quote, labels)) + "\n"
        options = f"FORMAT csv, HEADER false, PREFIX {literal(head)}, SUFFIX {literal(chr(10))}"
    select = ", ".join(f"{value} AS {quote(label)}" for value, label in zip(values, labels, strict=True))
    order = "t.ai_job_id, t.row_no" if table == _SET_ASIDE else "t.id"
    query = f"SELECT {select} FROM {quote(table)} t LEFT JOIN origin ON origin.id = t.sheet_id ORDER BY {order}"
    [(count,)] = db.execute(f"COPY ({query}) TO {literal(str(out))} ({options})").fetchall()
    return count


def _inert(text: str) -> str:
    return f"CASE WHEN regexp_matches({text}, {literal('(?s)' + _FORMULA)}) THEN '''' || {text} ELSE {text} END"


def _columns(home: Home, db: CaseFile, table: str, language: str) -> list[_Column]:
    if table == _SET_ASIDE:
        fields, trailing = [("role", "role"), ("reason", "reason"), ("cells", "cells")], []
    else:
        fields = [(h.name, h.label if language == "zh" else h.label_en) for h in tables.describe(home, db, table)]
        trailing = ["col_no", "block_title", "extra"]
    types = casefile.columns(db, table.removeprefix(casefile.SETTLED))

    def own(name: str, label: str) -> _Column:
        is_text = types[name] in ("VARCHAR", "JSON")
        return _Column(f"t.{quote(name)}" + "::VARCHAR" * is_text, label, is_text)

    return [
        *(own(name, label) for name, label in fields),
        *(_Column(f"origin.{name}", name, True) for name in ("file", "sheet")),
        *(own(name, name) for name in ("row_no", *trailing, "ai_job_id") if name in types),
    ]
