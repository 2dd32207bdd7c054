"""A minus on money that already has a direction: a reversal (冲正), or only the way that side is printed."""

import numpy as np

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.decision import Answers
from aiclean_dagster.rule import wording
from aiclean_dagster.rule.cells import Array, Mask
from aiclean_dagster.rule.wording import IN, OUT, turned
from aiclean_dagster.verify.evidence import Evidence

# A side is printed with a minus if so many of its rows have one for each that has not.
_USUAL = 5


def with_minus(seen: Evidence, ways: Array, among: Mask) -> Array:
    """The directions with each reversal turned. Where a side is printed with a minus, a reversal has none."""
    signs, settled = seen.amounts.signs * among, ways
    for way in (IN, OUT):
        minus, plus = (ways == way) & (signs < 0), (ways == way) & (signs > 0)
        if minus.any():
            settled = turned(settled, np.where(minus if _reverses(seen, settled, minus, plus) else plus, -1, 1))
    return settled


def _reverses(seen: Evidence, ways: Array, minus: Mask, plus: Mask) -> bool:
    """Whether the rows with a minus are the reversals of their side, rather than those without."""
    draft = seen.draft
    if 2 * minus.sum() <= plus.sum():
        return True
    if draft.task.decided.minus:
        return draft.task.decided.minus == "reverses"
    if (seen.kinds[minus] == wording.REVERSAL).all():
        return True
    fits = [seen.fits(turned(ways, np.where(rows, -1, 1))) for rows in (minus, plus)]
    held = [(max(rising.held, falling.held), 0 if seen.card else rising.held) for rising, falling in fits]
    if held[0] != held[1]:
        return held[0] > held[1]
    undoing = [np.isin(seen.kinds[rows], (wording.REVERSAL, wording.INCOME)).all() for rows in (minus, plus)]
    if not plus.any():
        return _undoes_credits(seen, ways, minus)
    if minus.sum() == plus.sum() or undoing[0] != undoing[1]:
        return bool(undoing[0] or not undoing[1])
    if answer := draft.remembered.minus or (minus.sum() >= _USUAL * plus.sum() and "repeats"):
        return answer == "reverses"
    _ask_minus(seen, minus)
    return True


def _undoes_credits(seen: Evidence, ways: Array, minus: Mask) -> bool:
    """Only a card prints its column of money in with a minus, so in another Chinese statement that is a reversal."""
    credits = seen.amounts.split and seen.draft.chinese and (ways[minus] == IN).all()
    return bool(credits and not seen.card and not (seen.kinds[minus] > wording.REVERSAL).any())


def _ask_minus(seen: Evidence, minus: Mask) -> None:
    index = int(minus.argmax())
    address, text = max((seen.draft.cell(column, index) for column in seen.amounts.columns), key=lambda x: len(x[1]))
    seen.draft.ask(
        "minus",
        f"Does the minus of {text} in cell {address} undo a transaction, or only repeat its direction?",
        f"单元格 {address} 的 {text} 带负号，是表示冲正，还是仅表示方向？",
        [
            (say("It is a reversal", "表示冲正"), Answers(minus="reverses")),
            (say("It repeats the direction", "仅表示方向"), Answers(minus="repeats")),
        ],
    )
