"""A table's body with the signal that settled each row."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from aiclean_dagster.domain.block import Content, RowRole
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.probe import wording
from aiclean_dagster.probe.area import Area, Box, Line, Mask
from aiclean_dagster.probe.columns import describe_columns
from aiclean_dagster.probe.extent import Frame
from aiclean_dagster.probe.kinds import Kind
from aiclean_dagster.probe.sums import Sums
from aiclean_dagster.probe.two_lines import second_lines

# A signal's code is its place in this list.
SIGNALS = tuple(words("signals"))
_LONGEST_RUN = 2000


class Body:
    """The rows under a frame's header. A row's index counts from the first of them."""

    def __init__(self, area: Area, frame: Frame) -> None:
        self.area, self.frame, self.profile = area, frame, frame.head.profile
        self.start, self.stop = frame.head.body, frame.stop
        self.codes = np.full(self.stop - self.start, code("body"), np.uint8)
        for titles, header, resumed in frame.breaks:
            self.codes[titles - self.start : header - self.start] = code("page_break")
            self.codes[header - self.start : resumed - self.start] = code("repeated_header")
        self.widths, self.cued = area.widths[self.start : self.stop], area.cued[self.start : self.stop]
        # The rows that finish a record of two rows. Their header row is no part of the columns' own labels.
        self.seconds = second_lines(area, frame)
        own = frame if self.seconds is None else replace(frame, head=replace(frame.head, lines=frame.head.lines[:1]))
        self.headers = describe_columns(area, own)
        self.dated = self._lists_events()
        self.measures = self.cols_of(Content.MEASURE, Content.ROW_TOTAL)
        self.balances = [header.col for header in self.headers if wording.is_balance(header.label)]
        self.labels = self._label_cols()
        self.sums = Sums(area, self.measures, self.start, self.stop)
        # The row numbers of the rows that may be totals or data.
        self.doubts: list[int] = []

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def sample(self) -> list[Line]:
        return [self.area.line(at) for at in self.profile.sample]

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

    def has_date(self) -> Mask:
        """The rows whose cell in the date column is of the kind that dates are there."""
        cols = [col for col in self.profile.cols if col == self.profile.date_col]
        return (self.kinds(cols) == [[self.profile.kinds[col]] for col in cols]).any(axis=0)

    def has_cell(self, cols: list[int]) -> Mask:
        return self.kinds(cols).max(axis=0, initial=0) > Kind.EMPTY

    def _lists_events(self) -> bool:
        """Whether the rows are dated records, and the date is not, say, a birthday."""
        labels = (header.label for header in self.headers if header.col == self.profile.date_col)
        return self.profile.dated and not wording.says("attribute_date", next(labels, ""))

    def _label_cols(self) -> list[int]:
        """The columns that say what a row is about: text and dates, and a first column of years or codes."""
        labels = self.cols_of(Content.TEXT, Content.DATE)
        if not self.headers or self.headers[0].content is not Content.CODE or not self.profile.sample:
            return labels
        stub = self.headers[0].col
        years = wording.is_period(self.area.line(self.profile.sample[0]).cells.get(stub, ""))
        return [stub, *labels] if years or not labels else labels


@dataclass(frozen=True)
class Table:
    body: Body
    # The cells that it accounts for, titles, notes and margins included.
    box: Box
    # Titles that it shares with a table beside it.
    shared: list[Line] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return int(self.body.having(RowRole.DATA).sum())

    def reaching(self, **sides: int) -> Table:
        return replace(self, box=self.box._replace(**sides))


def code(signal: str) -> int:
    return SIGNALS.index(signal)


@cache
def role_of(signal: str) -> RowRole:
    return RowRole(words("signals")[signal]["role"])


@cache
def _codes_of(roles: tuple[RowRole, ...]) -> Mask:
    return np.array([role_of(signal) in roles for signal in SIGNALS])
