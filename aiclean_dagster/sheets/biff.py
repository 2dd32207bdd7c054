"""The records of one sheet of an Excel 95 to 2003 workbook ([MS-XLS] section 2.4).

The common cell records are decoded as arrays, which is several times as fast as xlrd's own loop.
"""

import struct
from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from aiclean_dagster.sheets.arrays import Ints, runs
from aiclean_dagster.sheets.cells import Cells
from aiclean_dagster.sheets.draft import Sheet
from aiclean_dagster.sheets.oddities import UNKNOWN_FORMULA, Oddity
from aiclean_dagster.sheets.stored import StoredCells, Workbook, short_numbers

_HEAD = struct.Struct("<HH")
_BEGIN, _END = 0x0809, 0x000A
_HIDDEN_ROW, _HIDDEN_COLUMN = 0x20, 0x01
# A formula's eight bytes hold a float, unless they end like this; their first byte then gives the kind of result.
_NOT_A_NUMBER = b"\xff\xff"
_TEXT, _BOOLEAN, _ERROR, _EMPTY = range(4)


class Record(IntEnum):
    FORMULA = 0x0006
    CONTINUE = 0x003C
    COLUMN = 0x007D
    SHORT_NUMBERS = 0x00BD
    RICH_LABEL = 0x00D6
    MERGED = 0x00E5
    SHARED_STRING = 0x00FD
    NUMBER = 0x0203
    LABEL = 0x0204
    BOOLEAN_OR_ERROR = 0x0205
    FORMULA_TEXT = 0x0207
    ROW = 0x0208
    SHORT_NUMBER = 0x027E


class Records:
    """A record is known by where its body starts. A cell's body opens with its row, column and style."""

    def __init__(self, stream: bytes, start: int, encoding: str | None) -> None:
        self._stream, self._encoding = stream, encoding
        self._bodies = np.array(_bodies(stream, start), np.intp)
        self._kinds = self._field(self._bodies, -4)

    def read(self, workbook: Workbook, sheet: Sheet) -> None:
        cells = StoredCells(workbook, sheet)
        for body in self._of(Record.LABEL, Record.RICH_LABEL).tolist():
            row, col = _HEAD.unpack_from(self._stream, body)
            sheet.put(row + 1, col + 1, self._text(body, 6))
        for body in self._of(Record.BOOLEAN_OR_ERROR).tolist():
            row, col, code, is_error = struct.unpack_from("<HH2xBB", self._stream, body)
            cells.coded(row + 1, col + 1, code, is_error)
        self._read_formulas(cells)
        shared = self._of(Record.SHARED_STRING)
        text = workbook.shared_text(self._field(shared, 6, "<u4"), sheet.book)
        cells.flush([Cells(*self._positions(shared), text), *self._numbers(workbook)])
        self._read_layout(sheet)

    def _of(self, kind: Record, other: Record | None = None) -> Ints:
        return self._bodies[(self._kinds == kind) | (self._kinds == (other or kind))]

    def _field(self, bodies: Ints, offset: int, dtype: str = "<u2") -> np.ndarray:
        count = len(self._stream) - np.dtype(dtype).itemsize + 1
        values = np.ndarray(count, dtype, self._stream, strides=(1,))[bodies + offset]
        return values if values.dtype.kind == "f" else values.astype(np.intp)

    def _positions(self, bodies: Ints) -> tuple[Ints, Ints]:
        return self._field(bodies, 0) + 1, self._field(bodies, 2) + 1

    def _numbers(self, workbook: Workbook) -> Iterator[Cells]:
        full = self._of(Record.NUMBER)
        yield from workbook.styles.render(*self._positions(full), self._field(full, 6, "<f8"), self._field(full, 4))
        # After the first position come six bytes for each cell: a style and a value.
        short = self._of(Record.SHORT_NUMBER, Record.SHORT_NUMBERS)
        record, step = runs((self._field(short, -2) - 4) // 6)
        rows, cols = self._positions(short[record])
        entries = short[record] + 4 + 6 * step
        values = short_numbers(self._field(entries, 2, "<u4"))
        yield from workbook.styles.render(rows, cols + step, values, self._field(entries, 0))

    def _read_formulas(self, cells: StoredCells) -> None:
        formulas, texts = self._of(Record.FORMULA), self._of(Record.FORMULA_TEXT)
        results = [struct.unpack_from("<HHH8s", self._stream, body) for body in formulas.tolist()]
        if cells.workbook.never_calculated and all(_is_placeholder(result) for *_, result in results):
            cells.sheet.oddities.note(Oddity.UNCALCULATED_FORMULAS, *self._positions(formulas))
            for row, col, *_ in results:
                cells.sheet.put(row + 1, col + 1, UNKNOWN_FORMULA)
            return
        for (row, col, style, result), next_text in zip(results, np.searchsorted(texts, formulas), strict=True):
            if not result.endswith(_NOT_A_NUMBER):
                cells.number(row + 1, col + 1, struct.unpack("<d", result)[0], style)
            elif result[0] == _TEXT:
                cells.sheet.put(row + 1, col + 1, self._text(int(texts[next_text]), 0))
            elif result[0] in (_BOOLEAN, _ERROR):
                cells.coded(row + 1, col + 1, result[2], is_error=result[0] == _ERROR)

    def _text(self, body: int, offset: int) -> str:
        """A text with its length before it. A long one goes on in further records, each with its own width."""
        start, end = body + offset + 2, body + _HEAD.unpack_from(self._stream, body - 4)[1]
        left = int.from_bytes(self._stream[start - 2 : start], "little")
        if self._encoding:
            return self._stream[start : start + left].decode(self._encoding)
        units = b""
        while left:
            width = 2 if self._stream[start] & 1 else 1
            part = self._stream[start + 1 : min(end, start + 1 + left * width)]
            units += part if width == 2 else part.decode("latin-1").encode("utf-16-le")
            left -= len(part) // width
            kind, size = _HEAD.unpack_from(self._stream, end)
            if left and kind != Record.CONTINUE:
                raise ValueError("a text ends early")
            start, end = end + 4, end + 4 + size
        return units.decode("utf-16-le", "replace")

    def _read_layout(self, sheet: Sheet) -> None:
        rows = self._of(Record.ROW)
        sheet.hidden_rows += (self._field(rows[self._field(rows, 12) & _HIDDEN_ROW > 0], 0) + 1).tolist()
        for body in self._of(Record.COLUMN).tolist():
            first, last, flags = struct.unpack_from("<HH4xH", self._stream, body)
            if flags & _HIDDEN_COLUMN:
                sheet.hide_cols(first + 1, last + 1)
        for body in self._of(Record.MERGED).tolist():
            _, size, count = struct.unpack_from("<HHH", self._stream, body - 4)
            ranges = struct.iter_unpack("<4H", self._stream[body + 2 : body + min(size, 2 + 8 * count)])
            sheet.merged += [(top + 1, left + 1, bottom + 1, right + 1) for top, bottom, left, right in ranges]


def _is_placeholder(result: bytes) -> bool:
    return not any(result) or (result[0] == _EMPTY and result.endswith(_NOT_A_NUMBER))


def _bodies(stream: bytes, position: int) -> list[int]:
    """Where each record of the sheet has its body. A chart on the sheet is a nested run of records, and is left out."""
    bodies: list[int] = []
    depth, head = 0, _HEAD.unpack_from
    if head(stream, position)[0] != _BEGIN:
        raise ValueError("a sheet is not where the workbook says")
    while True:
        kind, size = head(stream, position)
        position += 4
        if kind == _BEGIN:
            depth += 1
        elif kind == _END:
            if not (depth := depth - 1):
                return bodies
        elif depth == 1:
            bodies.append(position)
        position += size
