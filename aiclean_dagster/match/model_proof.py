"""What a block's values prove of a model's bindings, where the headers say nothing."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.layout import FlatTable
from aiclean_dagster.domain.template import FieldType, Template
from aiclean_dagster.match.claims import split_amount
from aiclean_dagster.match.lexicon import sense_of
from aiclean_dagster.match.replay import bindable
from aiclean_dagster.match.witness import Says, Witness

_ROWS = 200
_FEWEST_STEPS, _HOLDING_SHARE = 3, 0.9
_FIGURE = re.compile(r"\D{0,5}(\d[\d,.' ]{0,20}?)(?:[.,](\d\d?))?\D{0,5}")
_CENTS = re.compile(r"[.,]\d\d\D*$")


def money_bindings(template: Template, bindings: Sequence[Binding]) -> list[Binding]:
    """The bindings of the amount and then that of the balance; none unless there are both."""
    amount = split_amount(template)
    balances = {f.name for f in template.fields if f.type == FieldType.MONEY and "balance" in sense_of(f.label)}
    moves = [binding for binding in bindings if amount and binding.field == amount.name]
    balance = [binding for binding in bindings if binding.field in balances][:1]
    return moves + balance if moves and balance else []


def balance_holds(table: FlatTable, columns: Mapping[Role, str], balance: str) -> bool:
    """Whether the amounts move the balance, in either order of rows. A mere running total only ever rises."""
    cents = {role: _cents(table, column) for role, column in columns.items()}
    signed = Role.VALUE not in cents
    moves = [(a or 0) - (b or 0) for a, b in zip(cents[Role.IN], cents[Role.OUT], strict=True)] if signed else None
    rows = list(zip(_cents(table, balance), moves or cents[Role.VALUE], strict=True))
    for ordered in (rows, rows[::-1]):
        steps = [
            (new - old, move) for (old, _), (new, move) in pairwise(ordered) if old is not None and new is not None
        ]
        held = [step for step, move in steps if move and (step == move or (not signed and step == -move))]
        if len(held) >= max(_FEWEST_STEPS, _HOLDING_SHARE * len(steps)) and min(held) < 0 < max(held):
            return True
    return False


def shows_cents(table: FlatTable, column: str) -> bool:
    """Whole numbers could as well count cents, or goods."""
    return any(_CENTS.search(cell) for cell in table.rows[column][:_ROWS].to_pylist() if cell)


def is_sole(table: FlatTable, witness: Witness, column: str, kind: str) -> bool:
    """Whether this column, and no other, holds that kind of value."""
    return [one.name for one in bindable(table.layout) if witness.says(one.name, kind) == Says.YES] == [column]


def _cents(table: FlatTable, column: str) -> list[int | None]:
    """Good enough to test a balance by. What is loaded is read by the rule, which checks every row."""

    def read(cell: str) -> int | None:
        if not (found := _FIGURE.fullmatch(cell)):
            return None
        value = int(re.sub(r"\D", "", found[1]) + (found[2] or "").ljust(2, "0"))
        return -value if re.search(r"[-(−]", cell) else value

    return [read(cell or "") for cell in table.rows[column][:_ROWS].to_pylist()]
