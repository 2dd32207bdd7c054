"""A rule says how a straightened block becomes a table's rows; a verdict says what came of running it."""

from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from aiclean_dagster.domain.base import Finding, Value
from aiclean_dagster.domain.binding import Binding, Constant
from aiclean_dagster.domain.decision import Answers, Question
from aiclean_dagster.domain.template import Field

if TYPE_CHECKING:
    import pyarrow as pa


class Hint(Value):
    """One step, from a closed set, in cleaning a field's value."""

    hint: str
    field: str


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


class ColumnReport(Value):
    """One loaded field, as the JSON report shows it."""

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
    rows: "pa.Table"
    rejected: "pa.Table"
