"""What the probe concludes: the tables on a sheet, and the role of every row."""

from decimal import Decimal
from enum import StrEnum

from aiclean_dagster.domain.base import Finding, Text, Value
from aiclean_dagster.domain.decision import Question, Region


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


class Unit(Value):
    """A printed unit, and what one of it is in its base unit: 万元 is 10000 元."""

    name: str
    base: str
    factor: Decimal = Decimal(1)


class Header(Value):
    """One source column's header, top row first; empty where it has none."""

    col: int
    path: tuple[str, ...] = ()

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
