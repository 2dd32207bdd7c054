"""Holds the loaded amounts against the file's own running balance, printed totals and stated count."""

from decimal import Decimal

import numpy as np

from aiclean_dagster.domain.base import say
from aiclean_dagster.rule.cells import Array
from aiclean_dagster.rule.draft import Draft
from aiclean_dagster.rule.wording import IN, OUT
from aiclean_dagster.verify.balance import Fit
from aiclean_dagster.verify.evidence import Evidence
from aiclean_dagster.verify.stated import stated_count

MOST_FINDINGS = 20
_SIDES = {IN: say("money in", "收入"), OUT: say("money out", "支出")}


def reconcile(seen: Evidence, ways: Array) -> bool:
    """Report each disagreement. True if the file's arithmetic confirms the reading, and nothing disputes it."""
    outcomes = [_check_balance(seen, ways), _check_totals(seen, ways), _check_sum(seen, ways), _check_ends(seen, ways)]
    return True in outcomes and False not in outcomes


def _check_balance(seen: Evidence, ways: Array) -> bool | None:
    rising, falling = seen.fits(ways)
    if debt := seen.falls(ways):
        seen.draft.note(
            "balance_is_debt",
            "The balance rises with money out and falls with money in, as a debt does. If it is no debt, check the "
            "direction.",
            "余额随支出增加、随收入减少，应为欠款余额。如果不是欠款，请核对收支方向。",
        )
    fit = _from_opening(seen, falling if debt else rising)
    if seen.chain and len(fit.gaps):
        _note_gaps(seen.draft, fit, seen.chain.scale)
        return False
    return (not debt or seen.card or None) if fit.holds else None


def _from_opening(seen: Evidence, fit: Fit) -> Fit:
    """With one more gap if the first row does not start from the printed opening balance."""
    if not seen.chain or not fit.opening or not fit.held or seen.stated.opening is None:
        return fit
    (index, implied), stated = fit.opening, int(seen.stated.opening.scaleb(seen.chain.scale))
    if abs(implied) == abs(stated):
        return fit
    return fit._replace(gaps=np.append(fit.gaps, index), jumps=np.append(fit.jumps, implied - stated))


def _note_gaps(draft: Draft, fit: Fit, scale: int) -> None:
    for n in np.argsort(fit.gaps)[:MOST_FINDINGS]:
        index, jump = int(fit.gaps[n]), Decimal(f"{fit.jumps[n]}e-{scale}")
        row_no = draft.row_nos[index]
        draft.note(
            "balance_gap",
            f"row {row_no}: the balance jumps by {jump:,f}",
            f"第 {row_no} 行：余额不连续，相差 {jump:,f}",
            index,
        )
    if (more := len(fit.gaps) - MOST_FINDINGS) > 0:
        draft.note("balance_gaps", f"The balance jumps in {more:,} more rows.", f"另有 {more:,} 行余额不连续。")


def _check_totals(seen: Evidence, ways: Array) -> bool | None:
    if not seen.stated.totals:
        return None
    sums = seen.sums(ways)
    # A bank may net a reversal against its own side, where we count it on the other.
    turned = [seen.sums(np.where(seen.amounts.signs < 0, ways, 0))[way] for way in (IN, OUT)]
    if all(total == sums[way] - sum(turned) for way, total in seen.stated.totals.items()):
        return True
    off = {way: total for way, total in seen.stated.totals.items() if total != sums[way]}
    if off and all(total == sums[-way] for way, total in seen.stated.totals.items()) and seen.amounts.split:
        return None
    for way, total in off.items():
        seen.draft.note(
            "total_mismatch",
            f"The file gives {total:,f} as its total {_SIDES[way].en}, but its rows add up to {sums[way]:,f}.",
            f"文件所列{_SIDES[way].zh}合计为 {total:,f}，而各行相加为 {sums[way]:,f}。",
        )
    return False if off else all(way in seen.stated.totals or not sums[way] for way in sums) or None


def _check_sum(seen: Evidence, ways: Array) -> bool | None:
    """A lone total under a single column of amounts may be net, gross or of one side, so it can only disagree."""
    if (total := seen.stated.overall) is None:
        return None
    sums, signed = seen.sums(ways), seen.sums(seen.amounts.signs)
    net, printed = sums[IN] - sums[OUT], signed[IN] - signed[OUT]
    if abs(total) in (abs(net), abs(printed), sums[IN] + sums[OUT], *sums.values()):
        return None
    seen.draft.note(
        "total_mismatch",
        f"The file gives {total:,f} as its total, but its rows add up to {printed:,f}.",
        f"文件所列合计为 {total:,f}，而各行相加为 {printed:,f}。",
    )
    return False


def _check_ends(seen: Evidence, ways: Array) -> bool | None:
    opening, closing = seen.stated.opening, seen.stated.closing
    if opening is None or closing is None or (ways == 0).any():
        return None
    sums = seen.sums(ways)
    net = sums[IN] - sums[OUT]
    if abs(closing - opening) == abs(net):
        return closing - opening == net or seen.card or None
    seen.draft.note(
        "closing_mismatch",
        f"The balance goes from {opening:,f} to {closing:,f}, but the rows come to {net:+,f}.",
        f"期初余额 {opening:,f}，期末余额 {closing:,f}，而各行收支相抵为 {net:+,f}。",
    )
    return False


def check_count(draft: Draft) -> None:
    if (count := stated_count(draft)) is not None and count != draft.height:
        draft.note(
            "count_mismatch",
            f"The file says that it has {count:,} records, but the table has {draft.height:,}.",
            f"文件注明共 {count:,} 条记录，而表中有 {draft.height:,} 条。",
        )
