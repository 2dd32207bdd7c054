"""A rectangle of a sheet: arrays of cell kinds for looking at all its rows, and lines for a close look at one."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.probe.kinds import Kind, kinds_of

Mask = NDArray[np.bool_]
_PAGE_ROWS = 64
_KINDS = tuple(Kind)


class Box(NamedTuple):
    """Row and column numbers, inclusive."""

    first_row: int
    last_row: int
    first_col: int
    last_col: int


@dataclass(slots=True)
class Line:
    """One row's non-empty cells, by column number."""

    # Its position in the area, and its number in the sheet.
    at: int
    no: int
    cells: dict[int, str]
    kinds: dict[int, Kind]
    # Columns of text, and columns of numbers or dates.
    words: list[int]
    figures: list[int]
    # The last row and column of each merged cell that starts here.
    merged: dict[int, tuple[int, int]]
    # The white space before its first cell's text.
    indent: int

    @property
    def first(self) -> int:
        return next(iter(self.cells))

    @property
    def text(self) -> str:
        return "  ".join(self.cells.values())

    @property
    def spanners(self) -> list[int]:
        """The columns of its cells that are merged across."""
        return [col for col in self.cells if self.last_col(col) > col]

    def last_row(self, col: int) -> int:
        return self.merged.get(col, (self.no, col))[0]

    def last_col(self, col: int) -> int:
        return self.merged.get(col, (self.no, col))[1]


class Sheet:
    """A grid with the kind of every cell. Text is fetched a page at a time, and only where it is asked for."""

    def __init__(self, grid: Grid) -> None:
        self.cells = grid.cells.remove_column(0)
        self.cols = np.array(grid.cols, np.int64)
        self.row_nos = grid.cells.column(0).to_numpy().astype(np.int64)
        self.kinds = kinds_of(self.cells)
        self.merged = grid.merged[np.argsort(grid.merged[:, 0], kind="stable")].astype(np.int64)
        self._merge_tops = self.merged[:, 0].copy()
        self._pages: dict[int, list[list[str]]] = {}

    def whole(self) -> Area:
        rows, cols = self.row_nos[:1].tolist() or [1], self.cols.tolist() or [1]
        return Area(self, Box(rows[0], int(self.row_nos.max(initial=1)), cols[0], cols[-1]))

    def page_of(self, row: int) -> tuple[list[list[str]], int]:
        """The columns of the page that holds the row, and the row's place in them."""
        page, offset = divmod(row, _PAGE_ROWS)
        if page not in self._pages:
            if len(self._pages) > 16:
                self._pages.clear()
            cells = self.cells.slice(page * _PAGE_ROWS, _PAGE_ROWS)
            self._pages[page] = [column.to_pylist() for column in cells.columns]
        return self._pages[page], offset

    def merges_from(self, row_no: int) -> dict[int, tuple[int, int]]:
        if not len(self.merged):
            return {}
        start, stop = self._merge_tops.searchsorted((row_no, row_no + 1))
        return {left: (bottom, right) for _, left, bottom, right in self.merged[start:stop].tolist()}


class Area:
    """The rows and columns of a box that hold anything. A position counts those rows from 0."""

    def __init__(self, sheet: Sheet, box: Box, header_rows: Collection[int] = ()) -> None:
        top, bottom = sheet.row_nos.searchsorted((box.first_row, box.last_row + 1))
        left, right = sheet.cols.searchsorted((box.first_col, box.last_col + 1))
        kinds = sheet.kinds[left:right, top:bottom]
        rows, cols = kinds.any(axis=0), kinds.any(axis=1)
        self.sheet, self.box = sheet, box
        # Rows that were found to be header before this area was cut from a wider one.
        self.header_rows = header_rows
        self.kinds = kinds if rows.all() and cols.all() else kinds[cols].compress(rows, axis=1)
        self._rows = top + np.flatnonzero(rows)
        self._columns: list[int] = (left + np.flatnonzero(cols)).tolist()
        self.row_nos = sheet.row_nos[self._rows]
        self.cols: list[int] = sheet.cols[self._columns].tolist()
        self._index = {col: index for index, col in enumerate(self.cols)}
        self.widths = (self.kinds != 0).sum(axis=0, dtype=np.int16)
        self.figured: Mask = self.kinds.max(axis=0, initial=0) >= Kind.NUMBER
        self._lines: dict[int, Line] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def part(self, **sides: int) -> Area:
        return Area(self.sheet, self.box._replace(**sides), self.header_rows)

    def position(self, row_no: int) -> int:
        """That of the first row at or below the number."""
        return int(self.row_nos.searchsorted(row_no))

    def line(self, at: int) -> Line:
        if at not in self._lines:
            if len(self._lines) > 4096:
                self._lines.clear()
            self._lines[at] = self._read(int(at))
        return self._lines[at]

    def lines(self, start: int, stop: int) -> list[Line]:
        return [self.line(at) for at in range(start, min(stop, len(self)))]

    def kinds_in(self, cols: list[int], start: int, stop: int) -> NDArray[np.uint8]:
        return self.kinds[[self._index[col] for col in cols], start:stop]

    def column(self, col: int, start: int, stop: int) -> pa.ChunkedArray:
        return self.sheet.cells.column(self._columns[self._index[col]]).take(self._rows[start:stop])

    def equals(self, col: int, text: str, start: int, stop: int) -> Mask:
        trimmed = pc.utf8_trim_whitespace(self.column(col, start, stop))
        return pc.equal(trimmed, text).fill_null(False).to_numpy()

    def is_parted(self, at: int) -> bool:
        """Whether the row follows a gap, a title or a total."""
        titled = self.widths[at - 1] == 1 and not self.figured[at - 1]
        return bool(self.gaps[at] or titled or self.cued[at - 1])

    @cached_property
    def under_merge(self) -> Mask:
        """The rows into which a merged cell of a row above reaches down."""
        merged = self.sheet.merged
        top, _, bottom, _ = merged[(merged[:, 1] >= self.box.first_col) & (merged[:, 1] <= self.box.last_col)].T
        return np.sort(top).searchsorted(self.row_nos) > np.sort(bottom).searchsorted(self.row_nos)

    @cached_property
    def gaps(self) -> Mask:
        """The rows that follow more empty rows than is usual here, so that double spacing makes no gap."""
        steps = np.ones(len(self), np.int64)
        steps[1:] = self.row_nos[1:] - self.row_nos[:-1]
        return steps > (2 if len(self) > 3 and steps[1:].min() > 1 else 1)

    @cached_property
    def cued(self) -> Mask:
        return (self.kinds == Kind.CUE).any(axis=0)

    @cached_property
    def figure_rows(self) -> NDArray[np.intp]:
        """The positions of the rows that have a figure and some other cell."""
        return (self.figured & (self.widths > 1)).nonzero()[0]

    def _read(self, at: int) -> Line:
        page, offset = self.sheet.page_of(int(self._rows[at]))
        row_no = int(self.row_nos[at])
        line = Line(at, row_no, {}, {}, [], [], self.sheet.merges_from(row_no), 0)
        for col, index, kind in zip(self.cols, self._columns, self.kinds[:, at].tolist(), strict=True):
            if kind:
                raw = page[index][offset]
                if not line.cells:
                    line.indent = len(raw) - len(raw.lstrip())
                line.cells[col], line.kinds[col] = raw.strip(), _KINDS[kind]
                if kind != Kind.MARK:
                    (line.figures if kind >= Kind.NUMBER else line.words).append(col)
        return line
