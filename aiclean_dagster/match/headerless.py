"""Names the columns of a statement from its values alone, when its running balance proves what they are."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise, permutations
from typing import NamedTuple

from aiclean_dagster.domain.layout import Column, FlatTable
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.witness import Says, Witness, fits, is_blank

Figures = list[Decimal | None]

_ROWS = 40
_MOST_FIGURE_COLUMNS = 7
_FEWEST_STEPS, _HOLDING_SHARE = 2, 0.8
# Capitals, or the initials of Chinese syllables, which are never i, u or v and seldom a or o.
_CODE = re.compile(r"[A-Z][A-Z_]+\d*|[b-hj-np-tw-z_]{2,}\d*")
_MONEY = re.compile(r"[.,]\d\d\b|[$£€¥￥]")
_SYMBOL = r"[^\w\s.,+()-]"
_FIGURE = re.compile(
    rf"([-+(]?)(?:{_SYMBOL}|[A-Z]{{3}})? ?([-+]?)(\d[\d,.' ]{{0,18}}?)(?:[.,](\d{{1,2}}))? ?{_SYMBOL}?([-)]?)"
)


class Proof(NamedTuple):
    steps: int
    # Column names, by what they are.
    parts: dict[str, str]


def infer_labels(table: FlatTable, columns: Sequence[Column], witness: Witness) -> dict[str, str]:
    """A header for each column that the values identify; none at all without a date, text and proven amounts."""
    dates = [column.name for column in columns if witness.says(column.name, "sure_date") == Says.YES]
    if not dates:
        return {}
    figures = _figure_columns(table, [column for column in columns if column.name not in dates], witness)
    others = [column.name for column in columns if column.name not in (*dates, *figures)]
    texts = [name for name in others if witness.says(name, "words") == Says.YES]
    if not texts or len(figures) > _MOST_FIGURE_COLUMNS:
        return {}
    proofs = sorted(_proofs(figures), key=lambda proof: -proof.steps)
    if not proofs or any(proof.steps == proofs[0].steps and proof.parts != proofs[0].parts for proof in proofs):
        return {}
    parts = proofs[0].parts | {"date": dates[0]}
    if len(texts) == 1:
        parts["summary"] = texts[0]
    if clocks := [name for name in others if witness.says(name, "plain_clock") == Says.YES]:
        parts["time"] = clocks[0]
    return {name: words("witnesses")["inferred"][part] for part, name in parts.items()}


def may_be_a_book(unread: Sequence[Column], inferred: Mapping[str, str], witness: Witness) -> bool:
    """A ledger keeps a balance too. It shows by its vouchers and account titles, or hides behind codes like JFJE."""
    codes = [bool(_CODE.fullmatch(column.label)) for column in unread if column.name in inferred]
    return 2 * sum(codes) > len(codes) or any(_is_booked(witness.sample(column.name)) for column in unread)


def _is_booked(cells: set[str]) -> bool:
    return 2 * sum(fits("booked", cell) for cell in cells) > len(cells)


def _figure_columns(table: FlatTable, columns: Sequence[Column], witness: Witness) -> dict[str, Figures]:
    """The first rows of each column of numbers; none unless some look like money, since stock also keeps a balance."""
    found, money = {}, False
    for column in columns:
        first = [None if not cell or is_blank(cell) else cell for cell in table.rows[column.name][:_ROWS].to_pylist()]
        cells = witness.sample(column.name).union(filter(None, first))
        if cells and all(map(_FIGURE.fullmatch, cells)):
            found[column.name] = [_figure(cell) if cell else None for cell in first]
            money = money or any(map(_MONEY.search, cells))
    return found if money else {}


def _figure(cell: str) -> Decimal:
    found = _FIGURE.fullmatch(cell)
    assert found
    before, sign, whole, cents, after = found.groups()
    value = Decimal(re.sub(r"\D", "", whole) + "." + (cents or "0"))
    return -value if {before, sign, after} & {"-", "("} else value


def _proofs(figures: Mapping[str, Figures]) -> Iterator[Proof]:
    """Every reading under which the balance moves by the amounts: one column of them, or one for each side."""
    for balance, amount in permutations(figures, 2):
        moves = [figure for figure in figures[amount] if figure is not None]
        if len(moves) == len(figures[amount]) and (steps := _steps_of_one(figures[balance], moves)):
            yield Proof(steps, {"balance": balance, "amount": amount})
    for balance, money_in, money_out in permutations(figures, 3):
        sides = list(zip(figures[money_in], figures[money_out], strict=True))
        if not any(one and other for one, other in sides):
            moves = [abs(one or Decimal(0)) - abs(other or Decimal(0)) for one, other in sides]
            if steps := _steps(figures[balance], moves, operator.eq):
                yield Proof(steps, {"balance": balance, "in": money_in, "out": money_out})


def _steps_of_one(balances: Figures, moves: Sequence[Decimal]) -> int:
    """Amounts have signs, or the balance both rises and falls by them; otherwise it is only a running total."""
    if min(moves) < 0:
        return _steps(balances, moves, operator.eq)
    known = [balance for balance in balances if balance is not None]
    wanders = known not in (sorted(known), sorted(known, reverse=True))
    return _steps(balances, moves, lambda change, move: abs(change) == move) if wanders and all(moves) else 0


def _steps(balances: Figures, moves: Sequence[Decimal], explains: Callable[[Decimal, Decimal], bool]) -> int:
    """How many steps of the balance the moves explain, oldest or newest first; 0 unless that is nearly all."""
    rows = list(zip(balances, moves, strict=True))
    best = 0
    for ordered in (rows, rows[::-1]):
        steps = [(b - a, move) for (a, _), (b, move) in pairwise(ordered) if a is not None and b is not None]
        holding = sum(bool(move) and explains(change, move) for change, move in steps)
        if holding >= max(_FEWEST_STEPS, _HOLDING_SHARE * len(steps)):
            best = max(best, holding)
    return best
