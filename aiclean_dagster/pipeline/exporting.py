"""Writing a table to a file, with its labels as headers and each row's source beside it."""

from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet
import xlsxwriter

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.sql import literal, quote
from aiclean_dagster.pipeline import tables
from aiclean_dagster.store import casefile, sheets
from aiclean_dagster.store.casefile import LABELLED, CaseFile
from aiclean_dagster.store.fields import headings
from aiclean_dagster.store.home import Home

FORMATS = (".csv", ".xlsx", ".parquet")
_SET_ASIDE = "ai_set_aside"
_XLSX_ROWS, _XLSX_CELL_LENGTH, _XLSX_DIGITS = 1_048_575, 32_767, 15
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
            draft = _to_xlsx(draft)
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


def _to_xlsx(parquet: Path) -> Path:
    """Text is written as text, so it is never a formula and keeps every digit. Long tables take several sheets."""
    out = parquet.with_suffix(".xlsx")
    options = {"constant_memory": True, "tmpdir": str(parquet.parent), "use_zip64": True}
    with pyarrow.parquet.ParquetFile(parquet) as rows, xlsxwriter.Workbook(out, options) as book:
        styles = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd"}
        formats = {kind: book.add_format({"num_format": style}) for kind, style in styles.items()}
        sheet, row_no = _new_sheet(book, rows.schema_arrow.names), 0
        for batch in rows.iter_batches(10_000):
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                if row_no == _XLSX_ROWS:
                    sheet, row_no = _new_sheet(book, batch.schema.names), 0
                row_no += 1
                _write_row(sheet, row_no, row, formats)
    return out


def _new_sheet(book: xlsxwriter.Workbook, labels: Sequence[str]) -> Any:
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(labels) - 1, 20)
    for col, label in enumerate(labels):
        sheet.write_string(0, col, label, bold)
    return sheet


def _write_row(sheet: Any, row_no: int, row: Sequence[Any], formats: dict[type[date], Any]) -> None:
    for col, value in enumerate(row):
        if value is None:
            continue
        if isinstance(value, date) and value.year >= 1900:
            sheet.write_datetime(row_no, col, value, formats[type(value)])
        elif isinstance(value, int | Decimal) and Decimal(f"{float(value):.{_XLSX_DIGITS}g}") == value:
            sheet.write_number(row_no, col, value)
        elif len(text := f"{value:f}" if isinstance(value, Decimal) else str(value)) <= _XLSX_CELL_LENGTH:
            sheet.write_string(row_no, col, text)
        else:
            raise Refusal(
                f"Row {row_no} has a cell longer than a workbook can hold. Export to csv or parquet.",
                f"第 {row_no} 行有单元格超出工作簿的长度上限。请导出为 csv 或 parquet。",
            )
