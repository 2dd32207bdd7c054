"""xls workbooks, read by xlrd."""

import io
import struct

import olefile
import xlrd

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets import faults
from aiclean_dagster.sheets.draft import Book, Sheet
from aiclean_dagster.sheets.encodings import encoding_of
from aiclean_dagster.sheets.looks import PLAIN, Look, look_of
from aiclean_dagster.sheets.oddities import UNKNOWN_FORMULA, Oddity

# Kinds of record ([MS-XLS] section 2.3). Only a program that calculates writes the last.
_FORMULA, _BEGIN, _CALCULATED_BY = 0x0006, 0x0809, 0x01C1
_WORKSHEET, _MACRO_SHEET = 0x10, 0x40

# Rows and columns, counted from 0 as in xlrd.
Places = set[tuple[int, int]]


def workbook_records(data: bytes) -> bytes:
    """The stream that holds an xls; none for an encrypted xlsx. xlrd could fetch it, but loops on some damage."""
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        if container.exists("EncryptedPackage"):
            return b""
        if not (name := next(filter(container.exists, ("Workbook", "Book")), None)):
            raise faults.damaged() if container.parsing_issues else faults.not_a_spreadsheet()
        records: bytes = container.openstream(name).read()
        if not records or len(records) < container.get_size(name):
            raise faults.damaged()
        return records


def read_xls(records: bytes, book: Book) -> None:
    source = _open(records)
    limits.SHEETS.check(source.nsheets)
    if not source.codepage:
        # Export scripts write text in their own encoding, and do not say which.
        texts = (cell.value for page in source for row in page for cell in row if cell.ctype == xlrd.XL_CELL_TEXT)
        source = _open(records, encoding_of("\n".join(texts).encode(source.encoding)))
    book.from_1904 = bool(source.datemode)
    codes = {key: entry.format_str for key, entry in source.format_map.items()}
    looks = {style.xf_index: look_of(codes.get(style.format_key), style.format_key) for style in source.xf_list}
    formulas = _doubtful_formulas(records)
    for number, page in enumerate(source):
        sheet = book.sheet(page.name, hidden=bool(page.visibility))
        _read_cells(page, looks, _placeholders(page, formulas.get(number, set())), sheet)
        _read_layout(page, sheet)
        source.unload_sheet(number)


def _open(records: bytes, encoding: str | None = None) -> xlrd.Book:
    return xlrd.open_workbook(
        file_contents=records,
        logfile=io.StringIO(),
        encoding_override=encoding,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
    )


def _read_cells(page: xlrd.sheet.Sheet, looks: dict[int, Look], placeholders: Places, sheet: Sheet) -> None:
    for row in range(page.nrows):
        for col, (kind, value) in enumerate(zip(page.row_types(row), page.row_values(row), strict=True)):
            if not value and (row, col) in placeholders:
                sheet.oddities.note(Oddity.UNCALCULATED_FORMULAS, row + 1, col + 1)
                sheet.put(row + 1, col + 1, UNKNOWN_FORMULA)
            elif kind in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                sheet.put_number(row + 1, col + 1, value, looks.get(page.cell_xf_index(row, col), PLAIN))
            elif kind in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
                sheet.put_code(row + 1, col + 1, value, is_error=kind == xlrd.XL_CELL_ERROR)
            elif value:
                sheet.put(row + 1, col + 1, value)


def _read_layout(page: xlrd.sheet.Sheet, sheet: Sheet) -> None:
    sheet.merged += [(top + 1, left + 1, bottom, right) for top, bottom, left, right in page.merged_cells]
    sheet.hidden_rows += [row + 1 for row, info in page.rowinfo_map.items() if info.hidden]
    for col, info in page.colinfo_map.items():
        if info.hidden:
            sheet.hide_cols(col + 1, col + 1)


def _doubtful_formulas(records: bytes) -> dict[int, Places]:
    """Where each sheet has formulas, unless the writer calculated them. xlrd shows a formula as a plain value."""
    by_sheet: dict[int, Places] = {}
    places: Places = set()
    at, unpack = 0, struct.Struct("<4H").unpack_from
    while at + 8 <= len(records):
        kind, size, first, second = unpack(records, at)
        if kind == _CALCULATED_BY:
            break
        if kind == _FORMULA:
            places.add((first, second))
        elif kind == _BEGIN and second == _WORKSHEET:
            places = by_sheet[len(by_sheet)] = set()
        elif kind == _BEGIN and second == _MACRO_SHEET:
            places = set()
        at += 4 + size
    return by_sheet


def _placeholders(page: xlrd.sheet.Sheet, formulas: Places) -> Places:
    """The formulas, if all of them hold the 0 or the empty text that writers put for a value."""
    cells = (page.cell(row, col) for row, col in formulas)
    is_calculated = any(cell.value or cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR) for cell in cells)
    return set() if is_calculated else formulas
