"""Catches an amount that is bound to the wrong column, whoever bound it, and offers the right one."""

from collections.abc import Iterator

import numpy as np

from aiclean_dagster.domain.base import Text, say
from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.block import Content
from aiclean_dagster.domain.decision import Decision
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.template import Field
from aiclean_dagster.rule.cells import Array, mentions
from aiclean_dagster.rule.draft import folded
from aiclean_dagster.rule.numbers import Figures, figures, read_numbers
from aiclean_dagster.rule.quantities import power_of
from aiclean_dagster.rule.wording import IN, meaning_within
from aiclean_dagster.verify.balance import Chain
from aiclean_dagster.verify.evidence import Evidence


def check_amount_column(seen: Evidence, ways: Array, field: Field, balance: Column | None) -> None:
    draft, own = seen.draft, seen.amounts.columns[0]
    if not draft.height or any(fit.held > len(fit.gaps) for fit in seen.fits(ways)):
        return
    label = folded(own.label)
    if other := _other_side(seen, field):
        name = draft.columns[other.column].label
        why = say(f'its other side, "{name}", is not bound', f"另一方的“{name}”尚未绑定")
        _ask(seen, why, name, (*draft.bindings, other))
    elif better := _better_column(seen, balance):
        rest = [one for one in draft.bindings if one.field != field.name and one.column != better.name]
        rest += [Binding(field="balance", column=own.name)] * (better == balance)
        why = say(f'the balance moves by "{better.label}"', f"余额随“{better.label}”变动")
        _ask(seen, why, better.label, (*rest, Binding(field=field.name, column=better.name)))
    elif balance == own or mentions(label, "values", "headers", "balance") > mentions(
        label, "values", "headers", "change"
    ):
        _ask(seen, say("it is a balance", "它是余额"))


def _ask(seen: Evidence, why: Text, offered: str = "", bindings: tuple[Binding, ...] = ()) -> None:
    label = seen.amounts.columns[0].label
    seen.draft.ask(
        "amount_column",
        f'"{label}" cannot be the amount: {why.en}. Bind the amount again.',
        f"“{label}”不能作为交易金额：{why.zh}。请重新绑定金额。",
        [(say(f'Bind "{offered}"', f"绑定“{offered}”"), Decision(bindings=bindings))] if bindings else [],
    )


def _other_figures(seen: Evidence) -> Iterator[tuple[Column, Figures]]:
    draft, amounts = seen.draft, seen.amounts
    wordy = draft.holding(Content.TEXT, Content.DATE)
    for name, column in draft.columns.items():
        if name not in wordy and column not in amounts.columns:
            power = power_of(column.unit) if column.unit else amounts.factor.adjusted()
            yield (
                column,
                figures(draft.read(read_numbers, name), draft.answers.get("decimal_mark", "."), plain_power=power),
            )


def _other_side(seen: Evidence, field: Field) -> Binding | None:
    """An unbound column, headed as the opposite side, that has money just where the amount has none."""
    own = meaning_within(seen.amounts.columns[0].label)
    idle = seen.amounts.signs == 0
    for column, read in _other_figures(seen) if own and len(seen.amounts.bindings) == 1 and idle.any() else ():
        meaning = meaning_within(column.label)
        if own and meaning and meaning.way == -own.way and read.units[idle].any():
            return Binding(field=field.name, column=column.name, role=Role.IN if meaning.way == IN else Role.OUT)
    return None


def _better_column(seen: Evidence, balance: Column | None) -> Column | None:
    """A column that explains most of the balance where the amount does not; the balance itself, if they are swapped."""
    chain = seen.chain
    links = int(chain.known.sum()) - 1 if chain else 0
    if not chain or links < 2 or 2 * (explained := int(np.count_nonzero(seen.steps))) >= links:
        return None
    for column, read in _other_figures(seen):
        witness = Chain(seen.amounts.figures, read.scale, None, [None]) if column == balance else chain
        if read.scale <= witness.scale and np.count_nonzero(witness.steps(read)) > max(links // 2, 2 * explained):
            return column
    return None
