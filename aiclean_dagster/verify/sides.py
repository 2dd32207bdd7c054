"""Direction from the side that an amount is printed on, and how far the words for a side may be trusted."""

import numpy as np

from aiclean_dagster.domain.binding import Role
from aiclean_dagster.rule import wording
from aiclean_dagster.rule.cells import Array
from aiclean_dagster.rule.wording import IN, OUT, UNKNOWN, meaning_within, turned
from aiclean_dagster.verify.evidence import Evidence
from aiclean_dagster.verify.reversals import with_minus
from aiclean_dagster.verify.signs import settle_positive


def from_sides(seen: Evidence) -> Array:
    """A column for each side, or Cr and Dr beside the figures."""
    draft, amounts = seen.draft, seen.amounts
    sides = np.where(amounts.sides == 0, np.where(amounts.signs == 0, UNKNOWN, amounts.signs), amounts.sides)
    ways = with_minus(seen, sides.astype(np.int8), amounts.sides != 0)
    if amounts.split:
        verdict = _columns_verdict(seen, ways)
    else:
        verdict = plain_verdict(seen, ways) if amounts.worded else book_verdict(seen, ways)
    if verdict == -1 and not draft.task.decided.positive and any(column.label for column in amounts.columns):
        note_turned(seen)
    return turned(ways, settle_positive(seen, verdict, (amounts.sides == IN) & (amounts.signs != 0), IN))


def _columns_verdict(seen: Evidence, ways: Array) -> int:
    """Whether the columns are bound the right way round. The less their headers say, the more the file must."""
    bound = [
        (seen.draft.columns[one.column].label, IN if one.role == Role.IN else OUT) for one in seen.amounts.bindings
    ]
    headed = [(meaning, side) for label, side in bound if (meaning := meaning_within(label))]
    book = all(meaning.book for meaning, _ in headed)
    if any(meaning.way != side for meaning, side in headed):
        # Bound against its header: only a bookkeeping word allows that, and only the balance can bear it out.
        return int(book and not seen.card and seen.by_balance(ways) == seen.by_all(ways) == 1)
    if headed:
        return (book_verdict if book else plain_verdict)(seen, ways)
    if any(label for label, _ in bound):
        return int(seen.by_all(ways) == 1 or -1 not in (seen.by_balance(ways), seen.by_descriptions(ways)))
    return seen.by_all(ways)


def plain_verdict(seen: Evidence, ways: Array) -> int:
    """Plain words stand, unless the balance and the descriptions both say otherwise."""
    return 0 if seen.by_balance(ways) == -1 and seen.by_firm_descriptions(ways) == -1 else 1


def book_verdict(seen: Evidence, ways: Array) -> int:
    """A debit is money out at a bank, and money in in a company's own books."""
    balance = seen.by_balance(ways)
    if balance == 1 or seen.card:
        return 1
    descriptions = seen.by_descriptions(ways)
    if balance == -1 and descriptions == 1:
        return _debt_or_books(seen, ways)
    if balance == -1:
        return descriptions or (0 if seen.count(ways, IN, wording.REPAYMENT) else -seen.draft.chinese)
    opposed = descriptions == -1 and seen.count(ways, IN, wording.SPENDING) > 1
    if seen.falls(ways) and not seen.count(ways, OUT, wording.SPENDING):
        return 0
    return 0 if opposed or (seen.says("journal") and descriptions != 1) else 1


def _debt_or_books(seen: Evidence, ways: Array) -> int:
    """The balance rises with debits. Spending among them shows a debt; wages among the credits show nothing."""
    shops = seen.count(ways, OUT, wording.SHOP)
    if shops > 1 or seen.count(ways, OUT, wording.SPENDING, wording.TAX):
        return 1
    return 0 if shops or seen.count(ways, IN, wording.INCOME, wording.REPAYMENT) else -seen.draft.chinese


def note_turned(seen: Evidence) -> None:
    seen.draft.note(
        "debit_is_in",
        "The balance rises with debits, as in a company's own books, so debits are loaded as money in.",
        "余额随借方增加（企业账簿的记法），因此借方按收入载入。",
    )
