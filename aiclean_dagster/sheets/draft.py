"""A workbook while it is being read. Every format's reader fills one in, and it makes the grids."""

import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xlrd import error_text_from_code

from aiclean_dagster.domain import limits
from aiclean_dagster.domain.grid import Grid, SheetFacts
from aiclean_dagster.sheets.arrays import joined
from aiclean_dagster.sheets.cells import Band, Cells, distinct, lay_out, stack
from aiclean_dagster.sheets.looks import Look
from aiclean_dagster.sheets.merges import drop_copies
from aiclean_dagster.sheets.numbers import rendered
from aiclean_dagster.sheets.oddities import HIDDEN_SHEET, Oddities, Oddity

ONLY_SHEET = "Sheet1"
LAST_COLUMN = 16_384
BOOLEANS = ("FALSE", "TRUE")
_BATCH_CELLS = 50_000
# ="0012" keeps Excel from reading a code as a number.
_TEXT_GUARD = r'^\s*="([^"]*)"\s*$'


class Book:
    """The sheets of one file, held together to the limits of a file."""

    def __init__(self) -> None:
        self.from_1904 = False
        self._sheets: list[Sheet] = []
        self._cells = self._text_bytes = 0
        self._lock = threading.Lock()

    def sheet(self, name: str = ONLY_SHEET, hidden: bool = False) -> Sheet:
        limits.SHEETS.check(len(self._sheets) + 1)
        # Weakly, since a cycle would hold every file's cells until the collector came by, and it counts no bytes.
        self._sheets.append(Sheet(weakref.proxy(self), name, hidden))
        return self._sheets[-1]

    def spend(self, cells: int, text_bytes: int) -> None:
        with self._lock:
            self._cells += cells
            self._text_bytes += text_bytes
        self.expect(0, 0)

    def expect(self, cells: int, text_bytes: int) -> None:
        """Refuse now what would pass a limit once made: a few bytes can ask for a long text a million times."""
        limits.CELLS.check(self._cells + cells)
        limits.TEXT_BYTES.check(self._text_bytes + text_bytes)

    def grids(self) -> list[Grid]:
        return [sheet.grid() for sheet in self._sheets]


class Sheet:
    """One sheet's cells so far. Several threads may `add` at once."""

    def __init__(self, book: Book, name: str, hidden: bool) -> None:
        self.book, self.name, self.hidden = book, name, hidden
        self.oddities = Oddities()
        # First row, first column, last row, last column.
        self.merged: list[tuple[int, int, int, int]] = []
        self.hidden_rows: list[int] = []
        self._hidden_cols = np.zeros(LAST_COLUMN + 1, bool)
        self._numeric_cols: set[int] = set()
        self._bands: list[Band] = []
        # Cells that came one by one: texts by whether they are numeric, and numbers by their look.
        self._texts: dict[bool, list[tuple[int, int, str]]] = defaultdict(list)
        self._numbers: dict[Look, list[tuple[int, int, float]]] = defaultdict(list)
        self._waiting = self._last_row = 0

    def hide_cols(self, first: int, last: int) -> None:
        self._hidden_cols[first : last + 1] = True

    def put(self, row: int, col: int, text: str, numeric: bool = False) -> None:
        """Add one cell, for the formats that are read cell by cell."""
        self._make_room(row)
        self._texts[numeric].append((row, col, text))

    def put_number(self, row: int, col: int, value: float, look: Look) -> None:
        self._make_room(row)
        self._numbers[look].append((row, col, value))

    def put_code(self, row: int, col: int, code: int, is_error: bool) -> None:
        """Add an error or a boolean, which the binary formats store as a byte."""
        self.put(row, col, error_text_from_code.get(code, "#VALUE!") if is_error else BOOLEANS[bool(code)])

    def _make_room(self, row: int) -> None:
        if self._waiting >= _BATCH_CELLS and row != self._last_row:
            self.add(self._take_waiting())
        self._waiting += 1
        self._last_row = row

    def _take_waiting(self) -> Iterator[Cells]:
        self._waiting = 0
        while self._texts:
            numeric, texts = self._texts.popitem()
            rows, cols, text = zip(*texts, strict=True)
            self.book.expect(len(text), sum(map(len, text)))
            yield Cells(np.array(rows), np.array(cols), pa.array(text, pa.string()), numeric)
        while self._numbers:
            look, numbers = self._numbers.popitem()
            rows, cols, values = zip(*numbers, strict=True)
            yield from rendered(np.array(rows), np.array(cols), np.array(values, float), look, self.book.from_1904)

    def add(self, parts: Iterable[Cells]) -> None:
        """Add many cells. It is fastest when each call brings whole rows."""
        if not (groups := [group for group in parts if len(group.rows)]):
            return
        for group in groups:
            if group.numeric:
                self._numeric_cols.update(distinct(group.cols)[0].tolist())
                self.oddities.search_numbers(group)
        cells = groups[0] if len(groups) == 1 else _together(groups)
        content = joined(cells.text)
        if b'"' in content and b'="' in content:
            cells = cells._replace(text=pc.replace_substring_regex(cells.text, _TEXT_GUARD, r"\1"))
        self.oddities.search_text(cells, content)
        band = lay_out(cells)
        self.book.spend(len(band.rows) * len(band.columns), len(content))
        self._bands.append(band)

    def grid(self) -> Grid:
        self.add(self._take_waiting())
        table = stack(self._bands)
        merged = self._ranges()
        if len(merged) and len(table):
            table = drop_copies(table, merged, self.oddities)
        cols = [int(name[1:]) for name in table.column_names[1:]]
        self._note_hidden(table, np.array(cols, int))
        findings = [HIDDEN_SHEET] * self.hidden + self.oddities.findings()
        numeric = tuple(col for col in cols if col in self._numeric_cols)
        facts = SheetFacts(name=self.name, hidden=self.hidden, numeric_cols=numeric, findings=tuple(findings))
        return Grid(facts, table, merged)

    def _ranges(self) -> np.ndarray:
        corners = np.sort(np.array(self.merged, np.int32).reshape(-1, 2, 2), axis=1)
        return corners[(corners[:, 0] != corners[:, 1]).any(axis=1)].reshape(-1, 4)

    def _note_hidden(self, table: pa.Table, cols: np.ndarray) -> None:
        """Report the hidden rows and columns that hold anything."""
        if self.hidden_rows:
            self.oddities.note(Oddity.HIDDEN_ROWS, rows=np.intersect1d(self.hidden_rows, table.column(0).to_numpy()))
        self.oddities.note(Oddity.HIDDEN_COLUMNS, cols=cols[self._hidden_cols.take(cols, mode="clip")])


def _together(groups: list[Cells]) -> Cells:
    rows, cols, text, _ = zip(*groups, strict=True)
    return Cells(np.concatenate(rows), np.concatenate(cols), pa.concat_arrays(text))
