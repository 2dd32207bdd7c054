"""xls workbooks. xlrd reads what the sheets share; `biff` reads their cells."""

import io

import pyarrow as pa
import xlrd

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets.biff import Records
from aiclean_dagster.sheets.draft import Book
from aiclean_dagster.sheets.encodings import encoding_of
from aiclean_dagster.sheets.looks import look_of
from aiclean_dagster.sheets.numbers import Styles
from aiclean_dagster.sheets.stored import StoredCells, Workbook

_EXCEL_95, _EXCEL_97 = 50, 80
_RECALCULATION_ID = b"\xc1\x01\x08\x00\xc1\x01"


def read_xls(data: bytes, book: Book) -> None:
    """`data` is the workbook's records, out of their container."""
    with _open(data) as source:
        limits.SHEETS.check(source.nsheets)
        if source.biff_version < _EXCEL_95:
            _read_early(_open(data, formatting_info=True), book)
            return
        starts = source._sh_abs_posn
        # Programs that calculate leave a record of their engine's version.
        calculated = data.find(_RECALCULATION_ID, 0, min(starts, default=0)) >= 0
        workbook = Workbook(_styles(source), pa.array(source._sharedstrings, pa.string()), not calculated)
        encoding = None if source.biff_version >= _EXCEL_97 else source.encoding if source.codepage else "gb18030"
        for name, visibility, start in zip(source.sheet_names(), source._sheet_visibility, starts, strict=True):
            Records(data, start, encoding).read(workbook, book.sheet(name, hidden=bool(visibility)))


def _open(data: bytes, formatting_info: bool = False) -> xlrd.Book:
    return xlrd.book.open_workbook_xls(
        file_contents=data, logfile=io.StringIO(), on_demand=True, ragged_rows=True, formatting_info=formatting_info
    )


def _styles(source: xlrd.Book) -> Styles:
    looks = [
        look_of(getattr(source.format_map.get(style.format_key), "format_str", None), style.format_key)
        for style in source.xf_list
    ]
    return Styles(looks, bool(source.datemode))


def _read_early(source: xlrd.Book, book: Book) -> None:
    """Excel 2 to 4, and the bare lists of cells that small export tools write."""
    workbook = Workbook(_styles(source))
    for early in source.sheets():
        cells = StoredCells(workbook, book.sheet(early.name))
        texts = {}
        for row in range(early.nrows):
            for col, cell in enumerate(early.row(row), 1):
                if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                    cells.number(row + 1, col, cell.value, cell.xf_index)
                elif cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
                    cells.coded(row + 1, col, cell.value, is_error=cell.ctype == xlrd.XL_CELL_ERROR)
                elif cell.value:
                    texts[row + 1, col] = cell.value.encode(source.encoding)
        # Such tools write text in their own encoding, and do not say which.
        encoding = source.encoding if source.codepage else encoding_of(b"\n".join(texts.values()))
        for (row, col), text in texts.items():
            cells.sheet.put(row, col, text.decode(encoding))
        cells.flush()
