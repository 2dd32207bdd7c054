"""A payment abroad has two amounts, and the one column of currencies may belong to the amount that is not loaded."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from aiclean_dagster.rule.cells import filled, mentions
from aiclean_dagster.rule.converted import Converted, Use, labels
from aiclean_dagster.rule.draft import Draft, folded
from aiclean_dagster.verify.amounts import Amounts


def own_currency(draft: Draft, currency: Converted, amounts: Amounts, rivals: Sequence[Amounts]) -> Converted:
    """The currency, left empty in rows where the amount was converted from it."""
    if not currency.uses or _is_converted(currency.uses) or not _is_converted(amounts.uses):
        return currency
    foreign = np.zeros(draft.height, bool)
    for rival in (one for one in rivals if not _is_converted(one.uses)):
        scale = max(amounts.figures.scale, rival.figures.scale)
        foreign |= (rival.signs != 0) & (abs(rival.figures.at(scale)) != abs(amounts.figures.at(scale)))
    # A currency that is also booked unconverted is the account's, and then the difference is a fee or a discount.
    booked = pc.unique(currency.values.filter(~foreign & (amounts.signs != 0)))
    foreign &= filled(currency.values) & ~np.asarray(pc.is_in(currency.values, booked))
    if not foreign.any():
        return currency
    row_no, label = draft.row_nos[index := int(foreign.argmax())], labels(amounts.columns)
    draft.note(
        "currency_converted",
        f'row {row_no}: "{label}" is converted from the currency shown, which is kept only in extra '
        f"({foreign.sum():,} in all)",
        f"第 {row_no} 行：“{label}”是折算后的金额，所列币种仅保留在 extra 中（共 {foreign.sum():,} 行）",
        index,
    )
    kept = tuple(Use(use.column, kept=foreign) for use in currency.uses)
    return currency._replace(values=pc.if_else(foreign, None, currency.values), uses=currency.uses + kept)


def _is_converted(uses: Sequence[Use]) -> bool:
    return any(mentions(folded(use.column.label), "values", "headers", "converted") for use in uses)
