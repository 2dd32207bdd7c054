"""Direction from the amount itself: from its column, its sign or, failing those, the way the balance moved."""

import numpy as np

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.binding import Role
from aiclean_dagster.domain.decision import Answers
from aiclean_dagster.domain.rule import PosNeg
from aiclean_dagster.rule import wording
from aiclean_dagster.rule.cells import Array, Mask
from aiclean_dagster.rule.date_order import places
from aiclean_dagster.rule.wording import IN, OUT, UNKNOWN, WAYS, meaning_within, turned
from aiclean_dagster.verify.codes import NAMES
from aiclean_dagster.verify.evidence import Evidence, lead
from aiclean_dagster.verify.reversals import with_minus

# So many minuses, far outnumbering the other rows, are not a card's refunds and repayments.
_MANY = 5


def from_signs(seen: Evidence) -> Array:
    """One signed column: which way is positive?"""
    signs = seen.amounts.signs
    positive = settle_positive(seen, _sign_verdict(seen, signs), signs > 0)
    return np.where(signs == 0, positive if seen.amounts.plus else OUT, signs * positive).astype(np.int8)


def _sign_verdict(seen: Evidence, signs: Array) -> int:
    verdict = seen.by_all(signs)
    if verdict == IN or seen.card or seen.by_balance(signs) or seen.by_totals(signs):
        return verdict
    if verdict == OUT:
        # Wages and interest can go either way, so only spending shows that an account prints it as positive.
        spending = seen.count(signs, IN, wording.SPENDING) or seen.count(signs, IN, wording.SHOP) > 1
        return OUT if spending and not _minus_is_out(seen, signs) else 0
    return IN if _minus_is_out(seen, signs) and not seen.draft.remembered.positive else 0


def _minus_is_out(seen: Evidence, signs: Array) -> bool:
    """Whether the file is of a kind that prints money out with a minus. Cards that do not have few minuses."""
    label, minuses, pluses = seen.amounts.columns[0].label, int((signs < 0).sum()), int((signs > 0).sum())
    if seen.amounts.plus or seen.says("deposit") or ("收" in label and "支" in label):
        return True
    return (minuses >= _MANY and lead(minuses, pluses) == 1) or (minuses >= pluses and places(seen.draft) == ["dmy"])


def from_balance(seen: Evidence) -> Array:
    """Unsigned amounts with nothing beside them: each row goes as its balance went, or as its own words say."""
    moving, steps = seen.amounts.signs != 0, seen.steps
    worded = seen.described * (seen.kinds != wording.SHOP)
    if not _both_ways(steps if steps.any() else seen.described) and not _both_ways(np.where(steps, steps, worded)):
        return _all_one_way(seen)
    ways = np.where(steps == 0, UNKNOWN, steps).astype(np.int8)
    ways = turned(ways, seen.by_all(ways) or (OUT if seen.card else IN))
    unsettled = moving & (steps == 0)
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
    return np.full(len(signs), settle_positive(seen, seen.by_all(signs) if sure else 0, signs > 0), np.int8)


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
    labels = {IN: say("Money in", "收入"), OUT: say("Money out", "支出")}
    ways = (WAYS[likeliest], -WAYS[likeliest])
    seen.draft.ask(
        "sign",
        f"Is {text} in cell {address} money in or money out? Banks differ, and the file does not settle it.",
        f"单元格 {address} 的 {text} 是收入还是支出？各银行的记法不同，文件本身无法判断。",
        [(labels[way * shown], Answers.model_validate({"positive": NAMES[way]})) for way in ways],
    )


def from_sides(seen: Evidence) -> Array:
    """A column for each side, or Cr and Dr beside the figures."""
    draft, amounts = seen.draft, seen.amounts
    sides = np.where(amounts.sides == 0, np.where(amounts.signs == 0, UNKNOWN, amounts.signs), amounts.sides)
    ways = with_minus(seen, sides.astype(np.int8), amounts.sides != 0)
    meanings = [meaning_within(column.label) for column in amounts.columns]
    roles = [IN if binding.role == Role.IN else OUT for binding in amounts.bindings]
    if not amounts.split:
        verdict = book_verdict(seen, ways)
    elif any(meaning and meaning.way != role for meaning, role in zip(meanings, roles, strict=False)):
        # Bound against its header: only the arithmetic of a bookkeeping word can bear that out.
        verdict = int(
            all(m.book for m in meanings if m) and not seen.card and seen.by_balance(ways) == 1 == seen.by_all(ways)
        )
    elif any(meaning and not meaning.book for meaning in meanings):
        verdict = plain_verdict(seen, ways)
    elif any(meanings):
        verdict = book_verdict(seen, ways)
    elif any(column.label for column in amounts.columns):
        verdict = int(seen.by_all(ways) == 1 or (seen.by_balance(ways) >= 0 and seen.by_descriptions(ways) >= 0))
    else:
        verdict = seen.by_all(ways)
    turn = settle_positive(seen, verdict, (amounts.sides == IN) & (amounts.signs != 0), IN)
    if turn == -1 and not draft.task.decided.positive and not draft.questions and any(meanings):
        note_turned(seen)
    return turned(ways, turn)


def plain_verdict(seen: Evidence, ways: Array) -> int:
    """Plain words stand, unless the balance and the descriptions both say otherwise."""
    return 0 if seen.by_balance(ways) == -1 and seen.by_descriptions(ways) == -1 else 1


def book_verdict(seen: Evidence, ways: Array) -> int:
    """A debit is money out at a bank, and money in in a company's own books."""
    balance = seen.by_balance(ways)
    if balance == 1 or seen.card:
        return 1
    descriptions = seen.by_descriptions(ways)
    if balance == -1:
        return descriptions or -seen.draft.chinese
    opposed = descriptions == -1 and seen.count(ways, IN, wording.SPENDING) > 1
    return 0 if opposed or (seen.says("journal") and descriptions != 1) else 1


def note_turned(seen: Evidence) -> None:
    seen.draft.note(
        "debit_is_in",
        "The balance rises with debits, as in a company's own books, so debits are loaded as money in.",
        "余额随借方增加（企业账簿的记法），因此借方按收入载入。",
    )
