"""A table's body with the signal that settled each row, and what its columns hold."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from aiclean_dagster.domain.block import Content, Header, RowRole
from aiclean_dagster.domain.units import unit_named
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.probe import paths, wording
from aiclean_dagster.probe.area import Area, Line, Mask
from aiclean_dagster.probe.extent import Frame
from aiclean_dagster.probe.kinds import Kind
from aiclean_dagster.probe.profile import is_day
from aiclean_dagster.probe.sums import Sums

# A signal's code is its place in this list.
SIGNALS = tuple(words("signals"))
_LONGEST_RUN = 2000
_LONGEST_MEASURE = 11


class Body:
    """The rows under a frame's header. A row's index counts from the first of them."""

    def __init__(self, area: Area, frame: Frame) -> None:
        self.area, self.frame, self.profile = area, frame, frame.head.profile
        self.start, self.stop = frame.head.body, frame.stop
        self.codes = np.full(self.stop - self.start, code("body"), np.uint8)
        for titles, header, resumed in frame.breaks:
            self.codes[titles - self.start : header - self.start] = code("page_break")
            self.codes[header - self.start : resumed - self.start] = code("repeated_header")
        self.headers = self._headers()
        self.measures = self.cols_of(Content.MEASURE, Content.ROW_TOTAL)
        self.balances = [header.col for header in self.headers if wording.is_balance(header.label)]
        self.labels = self._label_cols()
        self.sums = Sums(area, self.measures, self.start, self.stop)
        # The row numbers of the rows that may be totals or data.
        self.doubts: list[int] = []

    def __len__(self) -> int:
        return len(self.codes)

    def line(self, row: int) -> Line:
        return self.area.line(self.start + row)

    def settle(self, rows: int | slice | Mask | list[int], signal: str) -> None:
        self.codes[rows] = code(signal)

    def having(self, *roles: RowRole) -> Mask:
        return _codes_of(roles)[self.codes]

    def settled_by(self, signal: str) -> Mask:
        return self.codes == code(signal)

    def signal(self, row: int) -> str:
        return SIGNALS[self.codes[row]]

    def run_above(self, row: int) -> NDArray[np.intp]:
        """The rows of data over this one, nearest first, back to the total before them."""
        codes = self.codes[max(0, row - _LONGEST_RUN) : row][::-1]
        data = _codes_of((RowRole.DATA,))[codes]
        ended = np.logical_or.accumulate(_codes_of((RowRole.TOTAL,))[codes] & np.logical_or.accumulate(data))
        return row - 1 - np.flatnonzero(data & ~ended)

    def role(self, row: int) -> RowRole:
        return role_of(self.signal(row))

    def cols_of(self, *contents: Content) -> list[int]:
        return [header.col for header in self.headers if header.content in contents]

    def kinds(self, cols: list[int]) -> NDArray[np.uint8]:
        return self.area.kinds_in(cols, self.start, self.stop)

    def has_figure(self, cols: list[int]) -> Mask:
        return self.kinds(cols).max(axis=0, initial=0) >= Kind.NUMBER

    def has_cell(self, cols: list[int]) -> Mask:
        return self.kinds(cols).any(axis=0)

    def _label_cols(self) -> list[int]:
        """The columns that say what a row is about: text and dates, and a first column of years or codes."""
        labels = self.cols_of(Content.TEXT, Content.DATE)
        if not self.headers or self.headers[0].content is not Content.CODE or not self.profile.sample:
            return labels
        stub = self.headers[0].col
        years = wording.is_period(self.area.line(self.profile.sample[0]).cells.get(stub, ""))
        return [stub, *labels] if years or not labels else labels

    def _headers(self) -> list[Header]:
        head, area = self.frame.head, self.area
        own = {col for line in head.lines for col in line.cells}
        tops = area.kinds[:, self.start : self.stop].max(axis=1, initial=0).tolist()
        cols = [col for col, top in zip(area.cols, tops, strict=True) if top or col in own]
        sample = [area.line(at) for at in self.profile.sample[:3]]
        found = []
        for col, path in paths.flatten(head.lines, cols, self.profile).items():
            content = self._content(col, path, [line for line in sample if col in line.cells])
            period = tuple(level for level in path if wording.is_period(level))
            found.append(
                Header(col=col, path=path, content=content, period=period, shared=bool(path) and col not in own)
            )
        return found

    def _content(self, col: int, path: tuple[str, ...], sample: list[Line]) -> Content:
        kind = self.profile.kinds.get(col, Kind.EMPTY)
        if (
            kind <= Kind.MARK
            or all(line.kinds[col] is Kind.CUE for line in sample[:1])
            and len(self.profile.sample) == 1
        ):
            counts = np.bincount(self.kinds([col])[0], minlength=len(Kind))
            counts[[Kind.EMPTY, Kind.MARK, Kind.CUE]] = 0
            kind = Kind(int(counts.argmax()))
        if kind is Kind.DATE or col == self.profile.date_col or sample and all(is_day(line, col) for line in sample):
            return Content.DATE
        if kind is not Kind.NUMBER:
            return Content.TEXT if kind else Content.NOTHING
        texts = [line.cells[col] for line in sample]
        long = any(len(text) >= _LONGEST_MEASURE and text.isdigit() for text in texts) and not path
        # "no." heads the row numbers at the left of a table, and a count anywhere else.
        named = bool(path) and wording.is_code(path[-1]) and (col == self.area.cols[0] or not unit_named(path[-1]))
        if long or named or self._is_stub(col, texts):
            return Content.CODE
        return Content.ROW_TOTAL if path and wording.is_word("row_total", path[-1]) else Content.MEASURE

    def _is_stub(self, col: int, texts: list[str]) -> bool:
        """Whether the first column holds years or counts the rows."""
        if col != self.profile.cols[0] if self.profile.cols else True:
            return False
        return texts in (["1", "2", "3"], ["0", "1", "2"]) or bool(texts) and all(map(wording.is_period, texts))


def code(signal: str) -> int:
    return SIGNALS.index(signal)


@cache
def role_of(signal: str) -> RowRole:
    return RowRole(words("signals")[signal]["role"])


@cache
def _codes_of(roles: tuple[RowRole, ...]) -> Mask:
    return np.array([role_of(signal) in roles for signal in SIGNALS])
