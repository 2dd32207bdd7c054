"""Direction from the amount itself: from its sign or, failing that, the way the balance moved."""

import numpy as np

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.decision import Answers
from aiclean_dagster.domain.rule import PosNeg
from aiclean_dagster.rule import wording
from aiclean_dagster.rule.cells import Array, Mask, mentions
from aiclean_dagster.rule.date_order import places
from aiclean_dagster.rule.wording import IN, OUT, UNKNOWN, WAYS, turned
from aiclean_dagster.verify.balance import BEYOND_CHANCE
from aiclean_dagster.verify.codes import NAMES
from aiclean_dagster.verify.evidence import Evidence

_LABELS = {IN: say("Money in", "收入"), OUT: say("Money out", "支出")}


def from_signs(seen: Evidence) -> Array:
    """One signed column: which way is positive?"""
    signs = seen.amounts.signs
    positive = settle_positive(seen, _sign_verdict(seen, signs), signs > 0)
    return np.where(signs == 0, positive if seen.amounts.plus else OUT, signs * positive).astype(np.int8)


def _sign_verdict(seen: Evidence, signs: Array) -> int:
    verdict = seen.by_all(signs)
    shown = seen.by_descriptions(signs) if seen.card else verdict == IN or seen.by_balance(signs)
    if shown or seen.by_totals(signs):
        return verdict
    custom = _customary(seen, signs)
    if verdict == OUT and not seen.card:
        # Wages and interest can go either way, so only spending shows that an account prints it as positive.
        shops, repaid = seen.count(signs, IN, wording.SHOP), seen.count(signs, OUT, wording.REPAYMENT)
        spending = seen.count(signs, IN, wording.SPENDING) or shops > (0 if repaid else 1)
        return OUT if spending and custom != IN else 0
    if not custom or seen.draft.remembered.positive or seen.draft.task.decided.positive:
        return 0
    way = _LABELS[custom]
    seen.draft.note(
        "sign_inferred",
        f"Positive amounts were read as {way.en.lower()}, as is usual for this kind of account. Nothing else in the "
        "file settles it.",
        f"已按此类账户的惯例将正数视为{way.zh}，文件中没有其他依据。",
    )
    return custom


def _customary(seen: Evidence, signs: Array) -> int:
    """The way of a positive amount in the kind of account that the captions or headers show; 0 if they show none."""
    draft, label, surplus = seen.draft, seen.amounts.columns[0].label, int(signs.sum())
    if seen.card:
        return seen.by_all(signs) or (OUT if draft.chinese and surplus > 0 and not seen.described.any() else 0)
    if seen.says("deposit") or ("收" in label and "支" in label):
        return IN
    # A card that prints spending as positive has few minuses, and no plus signs.
    european = places(draft) == ["dmy"] or mentions(draft.headers, "values", "places", "continental")
    return IN if not draft.chinese and surplus <= 0 and (european or seen.amounts.plus) else 0


def from_balance(seen: Evidence) -> Array:
    """Unsigned amounts with nothing beside them: each row goes as its balance went, or as its own words say."""
    moving, steps = seen.amounts.signs != 0, seen.steps
    worded = seen.described * (seen.kinds != wording.SHOP)
    unsettled = moving & (steps == 0)
    mixed = _both_ways(steps if steps.any() else seen.described) or _both_ways(np.where(steps, steps, worded))
    # A balance that only falls says nothing of the first row, which may be the deposit that all the rest drew on.
    # Nor do a few rises.
    telling = (steps == OUT).any() or (0 < np.count_nonzero(steps) < BEYOND_CHANCE and seen.by_all(steps) == 1)
    first_open = telling and unsettled.sum() == 1 and not seen.card and not seen.described[unsettled].any()
    if not mixed and not first_open:
        return _all_one_way(seen)
    ways = np.where(steps == 0, UNKNOWN, steps).astype(np.int8)
    ways = turned(ways, seen.by_all(ways) or (OUT if seen.card else IN))
    if unsettled.sum() == 1 and seen.chain and (way := _first_way(seen, ways, int(unsettled.argmax()))):
        ways[unsettled] = way
    elif unsettled.any():
        ways = np.where(unsettled & (worded != 0), worded, ways)
        if (unsettled := unsettled & (worded == 0)).any():
            ways[unsettled] = _ask_unsettled(seen, unsettled)
    return np.where(moving, ways, OUT).astype(np.int8)


def _both_ways(ways: Array) -> bool:
    return bool((ways == IN).any() and (ways == OUT).any())


def _all_one_way(seen: Evidence) -> Array:
    """Except on a card, a few rows cannot speak for the rest: the balance or their own words must show each."""
    signs = seen.amounts.signs
    balanced = any(fit.holds for fit in seen.fits(signs))
    sure = balanced or seen.card or seen.by_totals(signs) or seen.described[signs != 0].all()
    return np.full(len(signs), settle_positive(seen, seen.beyond_doubt(signs) if sure else 0, signs > 0), np.int8)


def _first_way(seen: Evidence, ways: Array, index: int) -> int:
    """The first row has no balance before it, except an opening balance; or the totals may tell."""
    assert seen.chain
    size = int(abs(seen.amounts.figures.at(seen.chain.scale)[index]))
    if seen.stated.opening is not None and not seen.card:
        change = int(seen.chain.units[index]) - seen.stated.opening.scaleb(seen.chain.scale)
        if abs(change) == size:
            return IN if change > 0 else OUT
    for way in (IN, OUT):
        if seen.by_totals(np.where(np.arange(len(ways)) == index, way, ways)) == 1:
            return way
    return 0


def _ask_unsettled(seen: Evidence, unsettled: Mask) -> int:
    draft = seen.draft
    if draft.task.decided.positive:
        return WAYS[draft.task.decided.positive]
    address, text = draft.cell(seen.amounts.columns[0], int(unsettled.argmax()))
    count = int(unsettled.sum())
    draft.ask(
        "direction",
        f"Is {text} in cell {address} money in or out? The amounts have no sign, and the file leaves {count} of "
        "them open. If a column gives the direction, bind it.",
        f"单元格 {address} 的 {text} 是收入还是支出？金额没有正负号，有 {count} 笔无法判断。"
        "如有表示方向的列，请绑定该列。",
        [(say("In", "收入"), Answers(positive="in")), (say("Out", "支出"), Answers(positive="out"))] * (count == 1),
    )
    return OUT


def settle_positive(seen: Evidence, verdict: int, examples: Mask, likeliest: int = 0) -> int:
    """A person's word, else the evidence, else an earlier answer; else ask, with one of the example rows."""
    draft = seen.draft
    name = draft.task.decided.positive or (NAMES[verdict] if verdict else draft.remembered.positive)
    if name is None:
        proposed = [hint.positive for hint in draft.hints if isinstance(hint, PosNeg)]
        name = proposed[0] if proposed else NAMES[likeliest or (OUT if seen.card else IN)]
        if seen.amounts.signs.any():
            _ask_positive(seen, examples, name)
    draft.answers["positive"] = name
    return WAYS[name]


def _ask_positive(seen: Evidence, examples: Mask, likeliest: str) -> None:
    """With no row that is positive, the question is about one that is not."""
    shown = 1 if examples.any() else -1
    index = int((examples if examples.any() else seen.amounts.signs != 0).argmax())
    column = seen.amounts.columns[0 if shown == 1 else -1]
    address, text = seen.draft.cell(column, index)
    ways = (WAYS[likeliest], -WAYS[likeliest])
    seen.draft.ask(
        "sign",
        f"Is {text} in cell {address} money in or money out? Banks differ, and the file does not settle it.",
        f"单元格 {address} 的 {text} 是收入还是支出？各银行的记法不同，文件本身无法判断。",
        [(_LABELS[way * shown], Answers.model_validate({"positive": NAMES[way]})) for way in ways],
    )
