"""How Excel's own formats store a value: as a number with a style, a shared string, or a code."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from aiclean_dagster.sheets.arrays import Floats, Ints, byte_lengths, take
from aiclean_dagster.sheets.cells import Cells
from aiclean_dagster.sheets.draft import Book, Sheet
from aiclean_dagster.sheets.numbers import Styles

BOOLEANS = ("FALSE", "TRUE")
_ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}


class Workbook:
    """What all sheets share."""

    def __init__(self, styles: Styles, strings: pa.Array | None = None, never_calculated: bool = False) -> None:
        self.styles = styles
        self._strings = pa.array([], pa.string()) if strings is None else strings
        self._lengths = byte_lengths(self._strings)
        # The writer left calculating to Excel, so a formula's stored 0 may be no more than a placeholder.
        self.never_calculated = never_calculated

    def shared_text(self, numbers: Ints, book: Book) -> pa.Array:
        book.expect(len(numbers), self._lengths.take(numbers).sum())
        return take(self._strings, numbers)


class StoredCells:
    """Collects values one by one, and turns them into text together."""

    def __init__(self, workbook: Workbook, sheet: Sheet) -> None:
        self.workbook, self.sheet = workbook, sheet
        self._numbers: list[tuple[int, int, int, float]] = []

    def number(self, row: int, col: int, value: float, style: int) -> None:
        self._numbers.append((row, col, style, value))

    def coded(self, row: int, col: int, code: int, is_error: bool) -> None:
        self.sheet.put(row, col, _ERRORS.get(code, "#VALUE!") if is_error else BOOLEANS[bool(code)])

    def flush(self, others: Iterable[Cells] = ()) -> None:
        """Add to the sheet what was collected, with any other cells of the same rows."""
        numbers = np.array(self._numbers, np.float64).reshape(-1, 4)
        self._numbers.clear()
        rows, cols, styles = numbers[:, :3].astype(np.intp).T
        rendered = self.workbook.styles.render(rows, cols, numbers[:, 3], styles)
        self.sheet.add([*others, *rendered, *self.sheet.take_waiting()])


def short_numbers(packed: Ints) -> Floats:
    """Excel's 32-bit "RK" numbers: an integer or the top of a float, either of which may be in hundredths."""
    signed = packed.astype(np.int32)
    floats = ((signed & ~3).astype(np.int64) << 32).view(np.float64)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(signed & 2, signed >> 2, floats) / np.where(signed & 1, 100, 1))
