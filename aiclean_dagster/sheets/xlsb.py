"""xlsb workbooks: the parts of an xlsx, with binary records in place of XML ([MS-XLSB] section 2.4).

calamine reads the code 0012 as 12, does not show hidden rows, and refuses a sheet with one far stray cell.
"""

import struct
from collections.abc import Iterator
from enum import IntEnum
from io import BufferedReader, RawIOBase
from typing import IO, cast

from xlrd.sheet import unpack_RK

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets.draft import Book, Sheet
from aiclean_dagster.sheets.looks import PLAIN, Look, look_of
from aiclean_dagster.sheets.package import Package

_HIDDEN_ROW = 0x10


class Record(IntEnum):
    ROW = 0
    SHORT_NUMBER = 2
    ERROR = 3
    BOOLEAN = 4
    NUMBER = 5
    TEXT = 6
    SHARED_STRING = 7
    FORMULA_TEXT = 8
    FORMULA_NUMBER = 9
    FORMULA_BOOLEAN = 10
    FORMULA_ERROR = 11
    STRING_ITEM = 19
    FORMAT = 44
    STYLE = 47
    COLUMN = 60
    RICH_TEXT = 62
    END_OF_CELLS = 146
    PROPERTIES = 153
    SHEET = 156
    MERGED = 176
    CELL_STYLES = 617


# Records 12 to 18 are records 1 to 7 without the column, which is the next one.
_ABRIDGED = range(12, 19)


def read_xlsb(package: Package, main_part: str, book: Book) -> None:
    links, records = package.links(main_part), list(_records(package, main_part))
    book.from_1904 = any(kind == Record.PROPERTIES and body[0] & 1 for kind, body in records)
    looks = dict(enumerate(_looks(package, package.find(links, "styles", "xl/styles.bin"))))
    items = _records(package, package.find(links, "sharedStrings", "xl/sharedStrings.bin"))
    strings = [_text(body, 1) for kind, body in items if kind == Record.STRING_ITEM]
    for body in (body for kind, body in records if kind == Record.SHEET):
        link_id = _text(body, 8)
        sheet = book.sheet(_text(body, 12 + 2 * len(link_id)), hidden=bool(body[0]))
        if links[link_id].kind == "worksheet":
            _SheetReader(sheet, looks, strings).read(_records(package, links[link_id].part))


def _records(package: Package, part: str | None) -> Iterator[tuple[int, bytes]]:
    if part is None:
        return
    with BufferedReader(cast(RawIOBase, package.open(part))) as stream:
        while stream.peek(1):
            kind, size = _varint(stream), _varint(stream)
            limits.ROW_BYTES.check(size)
            yield kind, stream.read(size)


def _varint(stream: IO[bytes]) -> int:
    """Seven bits to a byte, lowest first; the eighth says that more follow."""
    value = 0
    for shift in (0, 7, 14, 21):
        byte = stream.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value


def _text(body: bytes, offset: int) -> str:
    (length,) = struct.unpack_from("<I", body, offset)
    return body[offset + 4 : offset + 4 + 2 * length].decode("utf-16-le", "replace")


def _looks(package: Package, part: str | None) -> list[Look]:
    codes: dict[int, str] = {}
    ids: list[int] = []
    for kind, body in _records(package, part):
        if kind == Record.FORMAT:
            codes[int.from_bytes(body[:2], "little")] = _text(body, 2)
        elif kind == Record.CELL_STYLES:
            # Those so far were named styles, which cells do not point to.
            ids = []
        elif kind == Record.STYLE:
            ids.append(int.from_bytes(body[2:4], "little"))
    return [look_of(codes.get(format_id), format_id) for format_id in ids]


class _SheetReader:
    def __init__(self, sheet: Sheet, looks: dict[int, Look], strings: list[str]) -> None:
        self.sheet, self._looks, self._strings = sheet, looks, strings
        self._row = self._col = 0

    def read(self, records: Iterator[tuple[int, bytes]]) -> None:
        complete = False
        for kind, body in records:
            if kind in _ABRIDGED:
                self._cell(kind - _ABRIDGED.start + 1, self._col + 1, body)
            elif Record.ROW < kind <= Record.FORMULA_ERROR or kind == Record.RICH_TEXT:
                self._cell(kind, int.from_bytes(body[:4], "little") + 1, body[4:])
            else:
                self._layout(kind, body)
                complete |= kind == Record.END_OF_CELLS
        if not complete:
            raise EOFError("the cells of a sheet never end")

    def _cell(self, kind: int, col: int, body: bytes) -> None:
        row, self._col = self._row, col
        if kind == Record.SHARED_STRING:
            self.sheet.put(row, col, self._strings[struct.unpack_from("<I", body, 4)[0]])
        elif kind in (Record.SHORT_NUMBER, Record.NUMBER, Record.FORMULA_NUMBER):
            value = unpack_RK(body[4:8]) if kind == Record.SHORT_NUMBER else struct.unpack_from("<d", body, 4)[0]
            self.sheet.put_number(row, col, value, self._looks.get(int.from_bytes(body[:3], "little"), PLAIN))
        elif kind in (Record.TEXT, Record.FORMULA_TEXT, Record.RICH_TEXT):
            self.sheet.put(row, col, _text(body, 5 if kind == Record.RICH_TEXT else 4))
        elif kind in (Record.ERROR, Record.FORMULA_ERROR, Record.BOOLEAN, Record.FORMULA_BOOLEAN):
            self.sheet.put_code(row, col, body[4], is_error=kind in (Record.ERROR, Record.FORMULA_ERROR))

    def _layout(self, kind: int, body: bytes) -> None:
        if kind == Record.ROW:
            self._row, self._col = int.from_bytes(body[:4], "little") + 1, 0
            if body[11] & _HIDDEN_ROW:
                self.sheet.hidden_rows.append(self._row)
        elif kind == Record.COLUMN and body[16] & 1:
            first, last = struct.unpack_from("<II", body)
            self.sheet.hide_cols(first + 1, last + 1)
        elif kind == Record.MERGED:
            top, bottom, left, right = struct.unpack_from("<4I", body)
            self.sheet.merged.append((top + 1, left + 1, bottom + 1, right + 1))
