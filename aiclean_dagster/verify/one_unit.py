"""A header may give the unit of one column of money, and mean it for those beside it too."""

from collections.abc import Iterable

import numpy as np

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.decision import Answers
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.rule.converted import Converted
from aiclean_dagster.rule.draft import Draft
from aiclean_dagster.rule.fields import typed_figures
from aiclean_dagster.rule.numbers import Figures
from aiclean_dagster.rule.quantities import MAIN_UNIT, power_of
from aiclean_dagster.verify.amounts import Amounts
from aiclean_dagster.verify.balance import Chain


def check_sides(draft: Draft, amounts: Amounts) -> None:
    units = [column.unit for column in amounts.columns]
    if amounts.split and None in units and any(map(power_of, units)) and not draft.task.decided.unit:
        _ask(draft, amounts.columns)


def in_unit_of(draft: Draft, amounts: Amounts, balance: Converted) -> Converted:
    """The balance in the amount's unit, if it states none and only adds up so. In the reverse case, ask."""
    if not balance.figures or not balance.uses or amounts.factor == balance.factor:
        return balance
    column, power = balance.uses[0].column, (amounts.factor / balance.factor).adjusted()
    shifted = balance.figures._replace(scale=balance.figures.scale - power)
    scale = max(shifted.scale, draft.fields[balance.field.name].scale)
    shifted = shifted._replace(units=shifted.at(scale), scale=scale)
    if _explained(shifted, amounts) <= _explained(balance.figures, amounts):
        return balance
    if column.unit:
        _ask(draft, (*amounts.columns, column))
        return balance
    draft.note(
        "balance_unit",
        f'"{column.label}" states no unit, and adds up in that of the amount, so it was scaled alike.',
        f"“{column.label}”未注明单位，按交易金额的单位才能对上，已同样换算。",
    )
    field, values = typed_figures(balance.field, shifted)
    return balance._replace(field=field, values=values, factor=amounts.factor, figures=shifted)


def _explained(balance: Figures, amounts: Amounts) -> int:
    return int(np.count_nonzero(Chain(balance, amounts.figures.scale, None, [None]).steps(amounts.figures)))


def _ask(draft: Draft, columns: Iterable[Column]) -> None:
    units = {column.label: column.unit.name if column.unit else MAIN_UNIT for column in columns}
    en, zh = ", ".join(f'"{label}"' for label in units), "".join(f"“{label}”" for label in units)
    draft.ask(
        "unit",
        f"{en} seem to share a unit, but their headers do not agree on it. Which is it?",
        f"{zh}的单位似乎相同，但表头的标注不一致。它们的单位是什么？",
        [(say(name, name), Answers(unit=name)) for name in dict.fromkeys(units.values())],
    )
