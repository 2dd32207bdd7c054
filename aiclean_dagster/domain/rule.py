"""A rule says how a straightened block becomes a table's rows; a verdict says what came of running it."""

from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import pydantic

from aiclean_dagster.domain.base import Finding, Value
from aiclean_dagster.domain.binding import Binding, Constant
from aiclean_dagster.domain.decision import Answers, Question
from aiclean_dagster.domain.template import Field

if TYPE_CHECKING:
    import pyarrow as pa

_Short = Annotated[str, pydantic.Field(max_length=40)]


class _Step(Value):
    """One step, from a closed set, in cleaning a field's value. Other columns are named by their headers."""

    field: str


class Trim(_Step):
    """Remove these characters from both ends."""

    hint: Literal["TRIM"] = "TRIM"
    characters: _Short = " "


class RemoveSpace(_Step):
    hint: Literal["REMOVE_SPACE"] = "REMOVE_SPACE"


class StrReplace(_Step):
    """Replace text as it stands; `old` is not a pattern."""

    hint: Literal["STR_REPLACE"] = "STR_REPLACE"
    old: _Short
    new: _Short = ""


class SplitName(_Step):
    """Take one part of a cell that holds a name and an account, or a currency and a figure."""

    hint: Literal["SPLIT_NAME"] = "SPLIT_NAME"
    part: Literal["name", "account", "currency"]


class MergeCol(_Step):
    """Append the cells under these headers."""

    hint: Literal["MERGE_COL"] = "MERGE_COL"
    headers: tuple[str, ...]
    separator: _Short = " "


class Const(_Step):
    """The value of a field that nothing else fills. It counts only in files whose captions or headers print it."""

    hint: Literal["CONST"] = "CONST"
    value: str


class PosNeg(_Step):
    """Read a direction from signs. `positive` is a proposal: the file, or a person, must bear it out."""

    hint: Literal["POS_NEG"] = "POS_NEG"
    positive: Literal["in", "out"] = "in"


class ScaleUnit(_Step):
    """Money is printed in this unit. Where the file states none, a person must confirm it."""

    hint: Literal["UNIT_SCALE"] = "UNIT_SCALE"
    unit: _Short


class ExtractN(_Step):
    """Take the n-th number in the cell, counting from 1."""

    hint: Literal["EXTRACT_N"] = "EXTRACT_N"
    n: Annotated[int, pydantic.Field(ge=1, le=20)] = 1


class Hex(_Step):
    """Turn a hexadecimal code into a decimal one."""

    hint: Literal["HEX"] = "HEX"


class TimeSpan(_Step):
    """The seconds from the time under one header to the time under another."""

    hint: Literal["TIME_SPAN"] = "TIME_SPAN"
    start: str
    end: str


Hint = Annotated[
    Trim | RemoveSpace | StrReplace | SplitName | MergeCol | Const | PosNeg | ScaleUnit | ExtractN | Hex | TimeSpan,
    pydantic.Field(discriminator="hint"),
]


class Rule(Value):
    # The target's fields, with the type and scale that this block needs.
    fields: tuple[Field, ...]
    bindings: tuple[Binding, ...]
    constants: tuple[Constant, ...] = ()
    hints: tuple[Hint, ...] = ()
    # How ambiguous values are read in this block, whoever settled it.
    answers: Answers = Answers()
    # Whose file it is (the account, else the title): a person's answers are remembered under it.
    source: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class ColumnReport:
    """One loaded field, as the JSON report shows it. Every job of a batch has many, so it is kept small."""

    field: str
    label: str
    source_cols: tuple[int, ...]
    scale: Decimal = Decimal(1)
    filled: int = 0
    errors: int = 0


class Gate(Value):
    name: str
    field: str | None = None
    value: float
    limit: float
    passed: bool


class Verdict(Value):
    """A block may load if and only if `question` is None."""

    # As applied, after arithmetic has had its say.
    rule: Rule
    columns: tuple[ColumnReport, ...]
    gates: tuple[Gate, ...] = ()
    findings: tuple[Finding, ...] = ()
    # The file's own balance or totals confirm amount and direction.
    proven: bool = False
    question: Question | None = None


class Verified(NamedTuple):
    """`rows` has `row_no`, `col_no` if unpivoted, `extra` (JSON text or null), and a typed column per filled field.

    `rejected` has `row_no`, `reason` and `cells` (a JSON object of the raw cells, by header).
    """

    verdict: Verdict
    rows: pa.Table
    rejected: pa.Table
