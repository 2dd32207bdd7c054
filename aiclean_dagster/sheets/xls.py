"""xls workbooks. xlrd reads what the sheets share; `biff` reads their cells."""

import io

import pyarrow as pa
import xlrd

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets.biff import Records
from aiclean_dagster.sheets.draft import Book
from aiclean_dagster.sheets.looks import look_of
from aiclean_dagster.sheets.numbers import Styles
from aiclean_dagster.sheets.stored import StoredCells, Workbook

_EXCEL_95, _EXCEL_97 = 50, 80
_RECALCULATION_ID = b"\xc1\x01\x08\x00\xc1\x01"


def read_xls(data: bytes, book: Book) -> None:
    with _open(data) as source:
        limits.SHEETS.check(source.nsheets)
        if source.biff_version < _EXCEL_95:
            _read_early(_open(data, formatting_info=True), book)
            return
        starts = source._sh_abs_posn
        # Programs that calculate leave a record of their engine's version.
        calculated = source.mem.find(_RECALCULATION_ID, source.base, min(starts, default=0)) >= 0
        workbook = Workbook(_styles(source), pa.array(source._sharedstrings, pa.string()), not calculated)
        encoding = None if source.biff_version >= _EXCEL_97 else source.encoding
        for name, visibility, start in zip(source.sheet_names(), source._sheet_visibility, starts, strict=True):
            Records(source.mem, start, encoding).read(workbook, book.sheet(name, hidden=bool(visibility)))


def _open(data: bytes, formatting_info: bool = False) -> xlrd.Book:
    def attempt(encoding: str | None) -> xlrd.Book:
        return xlrd.book.open_workbook_xls(
            file_contents=data,
            logfile=io.StringIO(),
            on_demand=True,
            ragged_rows=True,
            formatting_info=formatting_info,
            encoding_override=encoding,
            # Several export libraries write a container whose streams share a sector; Excel opens it.
            ignore_workbook_corruption=True,
        )

    source = attempt(None)
    if source.codepage is not None:
        return source
    # Before Excel 97, text was in the writer's own code page, which small export tools do not record.
    return attempt("gb18030")


def _styles(source: xlrd.Book) -> Styles:
    looks = [
        look_of(getattr(source.format_map.get(style.format_key), "format_str", None), style.format_key)
        for style in source.xf_list
    ]
    return Styles(looks, bool(source.datemode))


def _read_early(source: xlrd.Book, book: Book) -> None:
    """Excel 2 to 4, which some old export tools still write."""
    workbook = Workbook(_styles(source))
    for early in source.sheets():
        cells = StoredCells(workbook, book.sheet(early.name))
        for row in range(early.nrows):
            for col, cell in enumerate(early.row(row), 1):
                if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                    cells.number(row + 1, col, cell.value, cell.xf_index)
                elif cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
                    cells.coded(row + 1, col, cell.value, is_error=cell.ctype == xlrd.XL_CELL_ERROR)
                else:
                    cells.sheet.put(row + 1, col, cell.value)
        cells.flush()
