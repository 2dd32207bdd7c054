"""xlsx and xlsm workbooks: their sheets, styles and shared strings."""

import re
from functools import partial

import numpy as np
import pyarrow as pa
from lxml import etree

from aiclean_dagster.domain import limits
from aiclean_dagster.domain.addresses import column_number
from aiclean_dagster.sheets.arrays import in_parallel, offsets_of, strings
from aiclean_dagster.sheets.draft import Book, Sheet
from aiclean_dagster.sheets.looks import Look, look_of
from aiclean_dagster.sheets.markup import Markup, Section
from aiclean_dagster.sheets.package import Package
from aiclean_dagster.sheets.xlsx_cells import Workbook, numbered, read_rows

_TRUE = ("1", "true")
_HIDDEN_COLS = re.compile(rb"""<(?:[\w.-]+:)?col\s[^>]*?\bhidden\s*=\s*["'](?:1|true)[^>]*>""")
_MERGED = re.compile(rb"""mergeCell\s[^>]*?ref\s*=\s*["']\$?([A-Z]{1,3})\$?(\d+):\$?([A-Z]{1,3})\$?(\d+)""")


def read_xlsx(package: Package, main_part: str, book: Book) -> None:
    root, links = package.xml(main_part), package.links(main_part)
    entries = root.findall("{*}sheets/{*}sheet")
    limits.SHEETS.check(len(entries))
    looks = _looks(package, package.find(links, "styles", "xl/styles.xml"))
    shared = _shared_strings(package, package.find(links, "sharedStrings", "xl/sharedStrings.xml"))
    book.from_1904 = _is_set(root, "workbookPr", "date1904")
    workbook = Workbook(looks, shared, never_calculated=_is_set(root, "calcPr", "fullCalcOnLoad"))
    for entry in entries:
        sheet = book.sheet(entry.get("name"), hidden=entry.get("state", "visible") != "visible")
        link_id = next((value for key, value in entry.items() if key.endswith("}id")), None)
        # A chart has no cells, and a macro module no part.
        if link_id and links[link_id].kind == "worksheet":
            _read_sheet(package, links[link_id].part, workbook, sheet)


def _is_set(root: etree._Element, element: str, attribute: str) -> bool:
    return any(found.get(attribute) in _TRUE for found in root.iterfind("{*}" + element))


def _looks(package: Package, part: str | None) -> list[Look]:
    if part is None:
        return []
    root = package.xml(part)
    codes = {int(entry.get("numFmtId")): entry.get("formatCode") for entry in root.iterfind("{*}numFmts/{*}numFmt")}
    ids = [int(style.get("numFmtId", 0)) for style in root.iterfind("{*}cellXfs/{*}xf")]
    return [look_of(codes.get(format_id), format_id) for format_id in ids]


def _shared_strings(package: Package, part: str | None) -> pa.Array:
    pieces = [pa.array([], pa.string())]
    if part is not None:
        with package.open_fast(part) as stream:
            pieces += in_parallel(_string_items, Section(stream, b"sst", b"si"))
    limits.TEXT_BYTES.check(sum(piece.nbytes for piece in pieces))
    return pa.concat_arrays(pieces)


def _string_items(piece: bytes) -> pa.Array:
    markup = Markup(piece)
    items = markup.named(b"si")
    places, text = markup.rich_text(items)
    if len(places) == len(items):
        return text
    # An item without text still takes its number.
    return strings(text.buffers()[2], offsets_of(text)[np.searchsorted(places, np.arange(len(items) + 1))])


def _read_sheet(package: Package, part: str, workbook: Workbook, sheet: Sheet) -> None:
    with package.open_fast(part) as stream:
        rows = Section(stream, b"sheetData", b"row")
        in_parallel(partial(read_rows, workbook, sheet), numbered(rows))
    for tag in _HIDDEN_COLS.findall(rows.before):
        bounds = dict(re.findall(rb"""\b(min|max)\s*=\s*["'](\d+)""", tag))
        sheet.hide_cols(int(bounds[b"min"]), int(bounds[b"max"]))
    for left, top, right, bottom in _MERGED.findall(rows.after):
        sheet.merged.append((int(top), column_number(left.decode()), int(bottom), column_number(right.decode())))
