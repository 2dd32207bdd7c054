"""OpenDocument spreadsheets, as LibreOffice saves them.

calamine gives no merged ranges, hidden rows or number formats for this format.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import product
from typing import IO

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets.draft import Book, Sheet
from aiclean_dagster.sheets.elements import Element, stream_elements
from aiclean_dagster.sheets.numbers import decimal_text
from aiclean_dagster.sheets.oddities import Oddity

OFFICE, STYLE, TABLE, TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_SHORT_RUN = 256
_SPACES = {TEXT + "s": " ", TEXT + "tab": "\t", TEXT + "line-break": "\n"}


def read_ods(content: IO[bytes], book: Book) -> None:
    hidden_styles, repeats = set(), 0
    whole = [STYLE + "style", TABLE + "table-column", TABLE + "table-row"]
    for element in stream_elements(content, [TABLE + "table"], whole):
        if element.tag == STYLE + "style":
            if any(child.get(TABLE + "display") == "false" for child in element):
                hidden_styles.add(element.get(STYLE + "name"))
        elif element.tag == TABLE + "table":
            sheet = book.sheet(element.get(TABLE + "name", ""), element.get(TABLE + "style-name") in hidden_styles)
            row = col = 1
        elif element.tag == TABLE + "table-column":
            first, col = col, col + _count(element, "columns-repeated")
            if _is_hidden(element):
                sheet.hide_cols(first, col - 1)
        else:
            rows = range(row, row := row + _count(element, "rows-repeated"))
            repeats = _read_rows(element, rows, sheet, repeats)


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{TABLE}number-{what}", 1))


def _is_hidden(element: Element) -> bool:
    return bool(element.get(TABLE + "visibility", "visible") != "visible")


def _read_rows(element: Element, rows: range, sheet: Sheet, repeats: int) -> int:
    """Read a run of equal rows, whose cells may be runs too. Returns `repeats` plus the cells in long runs."""
    col, filled = 1, False
    for cell in element:
        cols = range(col, col := col + _count(cell, "columns-repeated"))
        height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
        text, numeric = _value(cell)
        if (formula := cell.get(TABLE + "formula")) and not (len(cell) or cell.get(OFFICE + "value-type")):
            text = "=" + formula.partition("=")[2]
            sheet.oddities.note(Oddity.UNCALCULATED_FORMULAS, rows[0], cols[0])
        if text or height * width > 1:
            repeats += max(len(rows) * len(cols) - _SHORT_RUN, 0)
            limits.REPEATED_CELLS.check(repeats)
            filled = True
            for row, at in product(rows, cols):
                sheet.put(row, at, text, numeric)
                if height * width > 1:
                    sheet.merged.append((row, at, row + height - 1, at + width - 1))
    if filled and _is_hidden(element):
        sheet.hidden_rows += rows
    return repeats


def _value(cell: Element) -> tuple[str, bool]:
    """A cell's text, and whether it is a stored number."""
    kind = cell.get(OFFICE + "value-type")
    shown = "\n".join("".join(_pieces(paragraph)) for paragraph in cell.iterchildren(TEXT + "p"))
    if cell.get(_CALC_TYPE) == "error":
        return shown, False
    if kind in ("float", "percentage", "currency"):
        text = decimal_text(cell.get(OFFICE + "value"))
        return (shown if shown.isdecimal() and shown.lstrip("0") == text.lstrip("0") else text), True
    if kind == "date":
        return _date(cell.get(OFFICE + "date-value"), shows_time=":" in shown), False
    if kind == "time":
        return _clock(cell.get(OFFICE + "time-value")), False
    if kind == "boolean":
        return cell.get(OFFICE + "boolean-value").upper(), False
    return shown or cell.get(OFFICE + "string-value", ""), False


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag in _SPACES:
            count = int(child.get(TEXT + "c", 1))
            limits.CELL_LENGTH.check(count)
            yield _SPACES[child.tag] * count
        else:
            yield from _pieces(child)
        yield child.tail or ""


def _date(stored: str, shows_time: bool) -> str:
    try:
        moment = datetime.fromisoformat(stored).replace(tzinfo=None) + timedelta(seconds=0.5)
    except ValueError, OverflowError:
        # LibreOffice's calendar runs past the year 9999.
        return stored
    text = moment.isoformat(" ", "seconds")
    return text if shows_time else text.removesuffix(" 00:00:00")


def _clock(duration: str) -> str:
    if not (parts := _DURATION.fullmatch(duration)):
        raise ValueError("a time is not in ISO 8601 form")
    days, hours, minutes, seconds = (float(part or 0) for part in parts.groups()[1:])
    total = round(((days * 24 + hours) * 60 + minutes) * 60 + seconds)
    return f"{parts[1]}{total // 3600:02}:{total // 60 % 60:02}:{total % 60:02}"
