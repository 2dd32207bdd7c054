"""xlsb workbooks: the parts of an xlsx, with binary records in place of XML ([MS-XLSB] section 2.4)."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from io import BufferedReader
from typing import IO

import numpy as np
import pyarrow as pa

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets.cells import Cells
from aiclean_dagster.sheets.draft import Book, Sheet
from aiclean_dagster.sheets.looks import Look, look_of
from aiclean_dagster.sheets.numbers import Styles
from aiclean_dagster.sheets.package import Package
from aiclean_dagster.sheets.stored import StoredCells, Workbook, short_numbers

_HIDDEN_ROW = 0x10
_BATCH_CELLS = 50_000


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
    from_1904 = any(kind == Record.PROPERTIES and body[0] & 1 for kind, body in records)
    styles = Styles(_looks(package, package.find(links, "styles", "xl/styles.bin")), from_1904)
    items = _records(package, package.find(links, "sharedStrings", "xl/sharedStrings.bin"))
    strings = pa.array([_text(body, 1) for kind, body in items if kind == Record.STRING_ITEM], pa.string())
    workbook = Workbook(styles, strings)
    for body in (body for kind, body in records if kind == Record.SHEET):
        link_id = _text(body, 8)
        sheet = book.sheet(_text(body, 12 + 2 * len(link_id)), hidden=bool(body[0]))
        if links[link_id].kind == "worksheet":
            _SheetReader(workbook, sheet).read(_records(package, links[link_id].part))


def _records(package: Package, part: str | None) -> Iterator[tuple[int, bytes]]:
    if part is None:
        return
    with BufferedReader(package.open(part)) as stream:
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


class _SheetReader(StoredCells):
    def __init__(self, workbook: Workbook, sheet: Sheet) -> None:
        super().__init__(workbook, sheet)
        self._row = self._col = 0
        # Row, column, style and four bytes of value, for the two kinds of cell that are decoded as arrays.
        self._packed: dict[int, list[tuple[int, int, int, int]]] = {Record.SHORT_NUMBER: [], Record.SHARED_STRING: []}

    def read(self, records: Iterator[tuple[int, bytes]]) -> None:
        complete = False
        for count, (kind, body) in enumerate(records, 1):
            if kind in _ABRIDGED:
                self._cell(kind - _ABRIDGED.start + 1, self._col + 1, body)
            elif Record.ROW < kind <= Record.FORMULA_ERROR or kind == Record.RICH_TEXT:
                self._cell(kind, int.from_bytes(body[:4], "little") + 1, body[4:])
            else:
                self._layout(kind, body)
                complete |= kind == Record.END_OF_CELLS
            if count % _BATCH_CELLS == 0:
                self.flush(self._unpacked())
        if not complete:
            raise EOFError("the cells of a sheet never end")
        self.flush(self._unpacked())

    def _cell(self, kind: int, col: int, body: bytes) -> None:
        row, self._col, style = self._row, col, int.from_bytes(body[:3], "little")
        if kind in self._packed:
            self._packed[kind].append((row, col, style, struct.unpack_from("<I", body, 4)[0]))
        elif kind in (Record.NUMBER, Record.FORMULA_NUMBER):
            self.number(row, col, struct.unpack_from("<d", body, 4)[0], style)
        elif kind in (Record.TEXT, Record.FORMULA_TEXT, Record.RICH_TEXT):
            self.sheet.put(row, col, _text(body, 5 if kind == Record.RICH_TEXT else 4))
        elif kind in (Record.ERROR, Record.FORMULA_ERROR, Record.BOOLEAN, Record.FORMULA_BOOLEAN):
            self.coded(row, col, body[4], is_error=kind in (Record.ERROR, Record.FORMULA_ERROR))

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

    def _unpacked(self) -> Iterator[Cells]:
        for kind, cells in self._packed.items():
            rows, cols, styles, values = np.array(cells, np.intp).reshape(-1, 4).T
            cells.clear()
            if kind == Record.SHARED_STRING:
                yield Cells(rows, cols, self.workbook.shared_text(values, self.sheet.book))
            else:
                yield from self.workbook.styles.render(rows, cols, short_numbers(values), styles)
