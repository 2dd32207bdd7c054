"""A ledger's amount, from one column or from one for each side."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np

from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.template import Field
from aiclean_dagster.rule import numbers
from aiclean_dagster.rule.cells import FAILED, READ, WITHHELD, Array, Mask
from aiclean_dagster.rule.converted import Use, uses_of
from aiclean_dagster.rule.draft import Draft
from aiclean_dagster.rule.numbers import Figures, read_numbers
from aiclean_dagster.rule.quantities import quantity
from aiclean_dagster.rule.times import main_binding
from aiclean_dagster.rule.wording import IN, OUT


class Amounts(NamedTuple):
    # Signed as printed.
    figures: Figures
    # IN or OUT where the cell's column, or a Cr or Dr beside it, gives the side; else 0.
    sides: Array
    uses: tuple[Use, ...]
    bindings: tuple[Binding, ...]
    factor: Decimal
    split: bool = False
    # Some figures are printed with a plus.
    plus: bool = False
    # The sides are plain words beside the figures, as in 5.00(支出).
    worded: bool = False
    # Rows with money on both sides.
    both: Mask | None = None

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(use.column for use in self.uses)

    @property
    def signs(self) -> Array:
        return np.sign(self.figures.units).astype(np.int8)


def read_amounts(draft: Draft, field: Field, way: dict[Role, Binding]) -> Amounts:
    sides = [_column(draft, field, way[role], side) for role, side in ((Role.IN, IN), (Role.OUT, OUT)) if role in way]
    if len(sides) == 2:
        return _joined(*sides)
    if Role.VALUE in way and not (sides and sides[0].figures.known.sum() >= _filled(draft, way[Role.VALUE])):
        return _column(draft, field, way[Role.VALUE])
    return sides[0] if sides else _column(draft, field, main_binding(way))


def _filled(draft: Draft, binding: Binding) -> int:
    return draft.height - draft.text(binding.column).null_count


def _column(draft: Draft, field: Field, binding: Binding, side: int = 0) -> Amounts:
    feed = draft.feed(field, binding)
    assert feed
    figures, factor = quantity(draft, field, feed)
    flags = draft.read(read_numbers, feed.source)["flags"]
    tags = (flags & numbers.CREDIT > 0).astype(np.int8) - (flags & numbers.DEBIT > 0)
    if not side and tags.any() and not (figures.units < 0).any() and abs(int(tags.sum())) == np.count_nonzero(tags):
        # Only one side is marked, as with the Cr on a card's repayments: the rest is the other.
        tags = np.where(tags == 0, -np.sign(tags.sum()), tags).astype(np.int8)
    sides = (np.where(tags == 0, side, tags) * figures.known).astype(np.int8)
    uses = uses_of(feed, draft.height, figures.state)
    plus, worded = (bool((flags & flag).any()) for flag in (numbers.PLUS, numbers.WORDED))
    return Amounts(figures, sides, uses, (binding,), factor, bool(side), plus, worded)


def _joined(ins: Amounts, outs: Amounts) -> Amounts:
    scale = max(ins.figures.scale, outs.figures.scale)
    received, paid = ins.figures.at(scale), outs.figures.at(scale)
    both = (received != 0) & (paid != 0)
    incoming = (received != 0) | (paid == 0) & ~outs.figures.known
    units = np.where(incoming, received, paid)
    failed = (ins.figures.state == FAILED) | (outs.figures.state == FAILED)
    # A zero beside a masked figure is filler, not the amount.
    hidden = (units == 0) & ((ins.figures.state == WITHHELD) | (outs.figures.state == WITHHELD))
    known = (ins.figures.known | outs.figures.known) & ~(both | failed | hidden)
    figures = Figures(units * known, scale, (known * READ).astype(np.uint8))
    sides = np.where(incoming, ins.sides, outs.sides) * known
    return Amounts(figures, sides, ins.uses + outs.uses, ins.bindings + outs.bindings, ins.factor, True, both=both)
