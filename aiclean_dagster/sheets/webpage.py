"""HTML saved under a spreadsheet's name. As in Excel, its tables and the text around them make one sheet."""

import re
from collections.abc import Iterator
from itertools import islice

import lxml.html
from lxml import etree

from aiclean_dagster.domain import limits
from aiclean_dagster.domain.base import BadInput
from aiclean_dagster.sheets.draft import LAST_COLUMN, Sheet
from aiclean_dagster.sheets.elements import Element
from aiclean_dagster.sheets.numbers import decimal_text

_UNSEEN = ("head", "script", "style", "xml", "title", etree.Comment, etree.ProcessingInstruction)
_BLOCKS = {"br", "p", "div", "li", "caption", "table", "tr", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6"}
_WHITESPACE = re.compile(r"[ \t\r\n]+")
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
# A figure that its format may have rounded; a leading zero marks a code instead.
_SHOWN_NUMBER = re.compile(r"[-+(¥￥$]*(?!0\d)[\d,]+(\.\d+)?(E[-+]\d+)?%?\)?|#+")
_STORED_NUMBER = re.compile(r"-?\d+(\.\d+)?([Ee][-+]?\d+)?")


def read_webpage(page: str, sheet: Sheet) -> None:
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(page.encode(), parser)
    if root is None or root.find(".//tr") is None:
        raise BadInput(
            "it is a web page without a table. If Excel saved it with a folder of sheets, save it again as xlsx.",
            "这是一个不含表格的网页。如果它是 Excel 连同一个文件夹一起保存的，请另存为 xlsx。",
        )
    lower = page.lower()
    if parser.error_log.filter_from_fatals() or not re.search("</(table|body|html)", lower[lower.rfind("<tr") :]):
        raise EOFError("the last table never ends")
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    layout = _Layout(sheet)
    layout.flow(root)
    layout.end_line()


class _Layout:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._row = 0
        self._line: list[str] = []
        self._after_table = False
        # For each column, the last row that a cell from above reaches down to.
        self._covered: dict[int, int] = {}

    def flow(self, element: Element) -> None:
        if element.tag in _BLOCKS:
            self.end_line()
        if element.tag == "tr" and not _is_frame(element):
            self._read_row(element)
            return
        if element.tag == "table" and self._after_table and element.find(".//th") is not None:
            self._row += 1
        self._line.append(element.text or "")
        for child in element:
            self.flow(child)
            self._line.append(child.tail or "")
        if element.tag in _BLOCKS:
            self.end_line()

    def end_line(self) -> None:
        if line := _WHITESPACE.sub(" ", "".join(self._line)).strip():
            self._row += 1
            self._sheet.put(self._row, 1, line)
            self._after_table = False
        self._line.clear()

    def _read_row(self, element: Element) -> None:
        self._row, self._after_table, col = self._row + 1, True, 1
        if _HIDDEN.search(element.get("style", "")):
            self._sheet.hidden_rows.append(self._row)
        for cell in _cells(element):
            while self._covered.get(col, 0) >= self._row:
                col += 1
            self._sheet.put(self._row, col, *_value(cell))
            last_col = col
            if cell.get("colspan") or cell.get("rowspan"):
                last_col += min(_span(cell, "colspan"), LAST_COLUMN) - 1
                self._merge(col, self._row + _rows_below(element, _span(cell, "rowspan") - 1), last_col)
            col = last_col + 1

    def _merge(self, col: int, last_row: int, last_col: int) -> None:
        self._sheet.merged.append((self._row, col, last_row, last_col))
        if last_row > self._row:
            limits.COLUMNS.check(col)
            self._covered |= dict.fromkeys(range(col, last_col + 1), last_row)


def _cells(element: Element) -> Iterator[Element]:
    """A row's cells, even where a form or font element is wrapped around them."""
    for child in element:
        if child.tag in ("td", "th"):
            yield child
        else:
            yield from _cells(child)


def _is_frame(row: Element) -> bool:
    """Whether the row only positions tables on the page, or holds rows because it was never closed."""
    if (inner := row.find(".//tr")) is None:
        return False
    cells = list(_cells(row))
    return len(cells) < 3 or next(inner.iterancestors("table"), None) is next(row.iterancestors("table"), None)


def _span(cell: Element, name: str) -> int:
    stated = cell.get(name)
    return max(int(digits[0]), 1) if stated and (digits := re.search(r"\d{1,7}", stated)) else 1


def _rows_below(row: Element, wanted: int) -> int:
    """A cell reaches down no further than its own group of rows."""
    return sum(1 for _ in islice(row.itersiblings("tr"), wanted)) if wanted else 0


def _value(cell: Element) -> tuple[str, bool]:
    """A cell's text, and whether it is a stored number, which Excel keeps in an attribute beside the rounded one."""
    if len(cell):
        lines = _WHITESPACE.sub(" ", "".join(_pieces(cell))).split("\0")
        text = "\n".join(filter(None, map(str.strip, lines)))
    else:
        text = _WHITESPACE.sub(" ", cell.text or "").strip()
    stored = cell.get("x:num")
    if stored and _STORED_NUMBER.fullmatch(stored) and _SHOWN_NUMBER.fullmatch(text):
        return decimal_text(stored), True
    return text, False


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        line_break = "\0" * (child.tag in _BLOCKS)
        yield from (line_break, *_pieces(child), line_break, child.tail or "")
