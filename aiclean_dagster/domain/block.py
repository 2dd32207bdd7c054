"""What the probe concludes: the tables on a sheet, and the role of every row."""

import base64
import zlib
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache

from aiclean_dagster.domain.base import Finding, Text, Value
from aiclean_dagster.domain.decision import Question, Region
from aiclean_dagster.domain.operations import SplitCell


class RowRole(StrEnum):
    TITLE = "title"
    HEADER = "header"
    DATA = "data"
    SECTION = "section"
    TOTAL = "total"
    NOTE = "note"
    BLANK = "blank"


class Span(Value):
    """Consecutive rows of one role, with the name of the signal that settled it. Empty rows inside do not count."""

    first: int
    last: int
    role: RowRole
    signal: str = ""
    # Where thousands of subtotals or page breaks interleave with the data, each signal has a single span, and this
    # says which of its rows belong to it: a compressed byte for each, as `pack` makes it.
    packed: str = ""

    @staticmethod
    def pack(members: bytes) -> str:
        return base64.b64encode(zlib.compress(members)).decode()

    @property
    def members(self) -> bytes:
        """For a packed span, a byte for each row from the first to the last: 1 if it belongs, else 0."""
        return _unpack(self.packed)

    def holds(self, row_no: int) -> bool:
        return self.first <= row_no <= self.last and (not self.packed or bool(self.members[row_no - self.first]))


@lru_cache(maxsize=16)
def _unpack(packed: str) -> bytes:
    return zlib.decompress(base64.b64decode(packed))


class Unit(Value):
    """A printed unit, and what one of it is in its base unit: 万元 is 10000 元."""

    name: str
    base: str
    factor: Decimal = Decimal(1)


class Content(StrEnum):
    """What a column mostly holds."""

    NOTHING = "nothing"
    TEXT = "text"
    DATE = "date"
    # Numbers that name things: serial numbers, accounts, years.
    CODE = "code"
    MEASURE = "measure"
    # A measure that is headed as the total of its row.
    ROW_TOTAL = "row_total"


class Header(Value):
    """One source column's header, top row first; empty where it has none."""

    col: int
    path: tuple[str, ...] = ()
    content: Content = Content.TEXT
    # The levels of the path that name a period, such as 2023 and Q1.
    period: tuple[str, ...] = ()
    # Its header is the merged cell of the column to its left.
    shared: bool = False

    @property
    def label(self) -> str:
        return "/".join(self.path)


class Caption(Value):
    """A label and its value outside the table, such as 户名：张三 or 共 12 笔."""

    label: str
    value: str
    row_no: int


class PrintedRow(Value):
    """A total or balance line as printed: its non-empty cells by source column."""

    row_no: int
    # total, subtotal, opening or closing
    kind: str
    cells: dict[int, str]


class Signal(Value):
    """One piece of the probe's evidence, for a person to read."""

    name: str
    text: Text


class Block(Value):
    """One table on a sheet, with the titles and notes that belong to it.

    The blocks of a sheet account, between them, for every non-empty cell. A sheet that holds no table has one
    block with `skip` set and no headers.
    """

    block_no: int
    region: Region
    spans: tuple[Span, ...]
    headers: tuple[Header, ...] = ()
    title: str | None = None
    # The text of every title and note row, in order, and the pairs found in them.
    lines: tuple[str, ...] = ()
    captions: tuple[Caption, ...] = ()
    # A unit that the captions state for the whole table.
    unit: Unit | None = None
    printed: tuple[PrintedRow, ...] = ()
    signals: tuple[Signal, ...] = ()
    findings: tuple[Finding, ...] = ()
    skip: Text | None = None
    question: Question | None = None
    # The first and last column whose cells it accounts for, margins included; None for all.
    reach: tuple[int, int] | None = None
    # It lists dated records, as a statement or a call log does.
    dated: bool = False
    # Where every record takes two rows: the labels of the second, by column.
    second_line: tuple[Header, ...] = ()
    # Set when rows sat in single cells. The block's columns are then those of the split sheet.
    split: SplitCell | None = None

    def role_of(self, row_no: int) -> RowRole | None:
        return next((span.role for span in self.spans if span.holds(row_no)), None)
