"""Writing an xlsx file. XlsxWriter makes the workbook and its headers; the rows are made in SQL, ten times as fast."""

import io
import re
from collections.abc import Iterator
from importlib.resources import files
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from duckdb import DuckDBPyConnection
from pyarrow.parquet import ParquetFile

from aiclean_dagster.domain.addresses import column_letters
from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.sql import scratch

_SHEET_ROWS, _CELL_LENGTH = 1_048_575, 32_767
_CELLS_AT_ONCE = 500_000
_DATE_FORMATS = {pa.date32(): "yyyy-mm-dd", pa.timestamp("us"): "yyyy-mm-dd hh:mm:ss"}


def write_workbook(rows: ParquetFile, out: Path) -> None:
    """Text is written as text, so it is never a formula and keeps every digit. Long tables take several sheets."""
    schema, height = rows.schema_arrow, rows.metadata.num_rows
    heights = [min(_SHEET_ROWS, height - first) for first in range(0, height or 1, _SHEET_ROWS)]
    blank, styles = _blank(schema, len(heights))
    parts = {name: blank.read(name) for name in blank.namelist()}
    with ZipFile(out, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for sheet_no, pieces in groupby(_markup(rows, styles), itemgetter(0)):
            name = f"xl/worksheets/sheet{sheet_no + 1}.xml"
            head, end, tail = parts.pop(name).partition(b"</sheetData>")
            extent = f'<dimension ref="A1:{column_letters(len(schema))}{heights[sheet_no] + 1}"/>'
            body = out.with_suffix(".xml")
            with body.open("wb") as file:
                file.write(re.sub(b"<dimension [^>]*>", extent.encode(), head, count=1))
                file.writelines(chain(map(itemgetter(1), pieces), [end, tail]))
            book.write(body, name)
            body.unlink()
        for name, part in parts.items():
            book.writestr(name, part)


def _blank(schema: pa.Schema, sheets: int) -> tuple[ZipFile, dict[pa.DataType, int]]:
    """The workbook with no rows, and the number of the style for each type of date."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}
        for _ in range(sheets):
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            for col, field in enumerate(schema):
                sheet.set_column(col, col, 20, formats.get(field.type))
                sheet.write_string(0, col, field.name, bold)
    return ZipFile(file), {kind: style.xf_index for kind, style in formats.items()}


def _markup(rows: ParquetFile, styles: dict[pa.DataType, int]) -> Iterator[tuple[int, pa.Buffer]]:
    """The rows' XML in pieces, each with the number of its sheet."""
    with scratch() as db:
        db.execute((files("aiclean_dagster.sql") / "workbook.sql").read_text(encoding="utf-8"))
        for done, piece in _pieces(rows, max(1, _CELLS_AT_ONCE // len(rows.schema_arrow))):
            _refuse_long_cells(piece, done)
            sheet_no, above = divmod(done, _SHEET_ROWS)
            numbers = pa.array(np.arange(len(piece)) + above + 2).cast(pa.string())
            parts = ['<row r="', numbers, '">', *_cells(db, piece, numbers, styles), "</row>"]
            lines = pc.binary_join_element_wise(*parts, "", null_handling="skip").combine_chunks()
            yield sheet_no, pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()


def _pieces(rows: ParquetFile, most_rows: int) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Runs of rows that lie within one sheet, each with the number of rows before it."""
    done = 0
    for batch in rows.iter_batches(most_rows):
        while len(piece := batch[: _SHEET_ROWS - done % _SHEET_ROWS]):
            yield done, piece
            done, batch = done + len(piece), batch[len(piece) :]


def _cells(
    db: DuckDBPyConnection, piece: pa.RecordBatch, numbers: pa.Array, styles: dict[pa.DataType, int]
) -> list[pa.ChunkedArray]:
    """The XML of each column's cells. Columns of one type go end to end, since a wide statement is slow to plan."""
    made: dict[int, pa.ChunkedArray] = {}
    height = len(piece)
    for kind in set(piece.schema.types):
        cols = [col for col, field in enumerate(piece.schema) if field.type == kind]
        tables = [
            pa.table({"letters": pa.repeat(column_letters(col + 1), height), "n": numbers, "cell": piece[col]})
            for col in cols
        ]
        db.register("cells", pa.concat_tables(tables).combine_chunks())
        [markup] = db.sql(f"SELECT {_cell(kind, styles)} FROM cells").to_arrow_table().columns
        made |= {col: markup.slice(n * height, height) for n, col in enumerate(cols)}
    return [made[col] for col in sorted(made)]


def _cell(kind: pa.DataType, styles: dict[pa.DataType, int]) -> str:
    if kind in styles:
        return f"date_cell(letters || n, cell, '{styles[kind]}')"
    macro = "number_cell" if pa.types.is_integer(kind) or pa.types.is_decimal(kind) else "text_cell"
    return f"{macro}(letters || n, cell::TEXT)"


def _refuse_long_cells(piece: pa.RecordBatch, done: int) -> None:
    for column in (column for column in piece.columns if column.type == pa.string()):
        if (pc.max(pc.binary_length(column)).as_py() or 0) <= _CELL_LENGTH:
            continue
        # A workbook counts in UTF-16, where an emoji or a rare Chinese character is two.
        lengths = pc.add(pc.utf8_length(column), pc.count_substring_regex(column, r"[\x{10000}-\x{10FFFF}]"))
        if (index := pc.index(pc.greater(lengths, _CELL_LENGTH), True).as_py()) >= 0:
            raise Refusal(
                f"Row {done + index + 1} has a cell longer than a workbook can hold. Export to csv or parquet.",
                f"第 {done + index + 1} 行有单元格超出工作簿的长度上限。请导出为 csv 或 parquet。",
            )
