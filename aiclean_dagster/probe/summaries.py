"""Hands a small summary, such as an account's details over its statement, to the table that it describes."""

from itertools import pairwise

from aiclean_dagster.domain.block import Content
from aiclean_dagster.probe import lines
from aiclean_dagster.probe.body import Table

# The tables that stand abreast at one height of the sheet.
Tier = list[Table]
_LONGEST_SUMMARY = 12


def without_summaries(tiers: list[Tier]) -> list[Tier]:
    """The tiers that are tables in their own right, stretched over the rows of the others."""
    if len(tiers) < 2:
        return tiers
    main = max((tier[0] for tier in tiers), key=lambda table: len(table.body.headers) ** 2 * (table.rows + 1))
    kept = [
        index
        for index, (tier, below) in enumerate(pairwise([*tiers, []]))
        if len(tier) > 1 or not _is_summary(tier[0], main, below)
    ]
    starts = [0, *(_first_taken(tiers, above, index) for above, index in pairwise(kept)), len(tiers)]
    return [
        _stretched(tiers[index], _top(tiers[start]), _bottom(tiers[stop - 1]))
        for index, (start, stop) in zip(kept, pairwise(starts), strict=True)
    ]


def _is_summary(table: Table, main: Table, below: Tier) -> bool:
    body, head = table.body, table.body.frame.head
    if table is main or table.rows > _LONGEST_SUMMARY or _is_akin(table, main):
        return False
    if not head.lines:
        return table.rows < 3 or (bool(main.body.frame.head.lines) and len(body.headers) < len(main.body.headers))
    if main.body.dated and not body.dated:
        captions = len(body.profile.usual) <= 2 and not lines.is_convincing(head.widest)
        if body.cued.sum() * 2 > len(body) or (captions and head.top < main.body.start):
            return True
    untitled = any(other.body.frame.start == other.body.frame.head.top for other in below)
    describes = main.body.dated or untitled or not main.rows or not body.cols_of(Content.TEXT)
    return table.rows == 0 or (table.rows == 1 and describes)


def _is_akin(table: Table, main: Table) -> bool:
    """Whether it has most of the main table's labels or, with no header, records like the main table's."""
    if not table.body.frame.head.lines:
        return table.body.dated and table.body.profile.date_col == main.body.profile.date_col
    labels = {header.path for header in table.body.headers}
    return sum(header.path in labels for header in main.body.headers) * 2 > len(main.body.headers)


def _first_taken(tiers: list[Tier], above: int, index: int) -> int:
    """The first of the summaries between two tables that belongs to the lower one; totals belong to the upper."""
    return next((at for at in range(above + 1, index) if not _states_totals(tiers[at][0])), index)


def _states_totals(table: Table) -> bool:
    head = table.body.frame.head
    return bool(table.body.area.cued[head.top : head.body].any())


def _top(tier: Tier) -> int:
    return min(table.box.first_row for table in tier)


def _bottom(tier: Tier) -> int:
    return max(table.box.last_row for table in tier)


def _stretched(tier: Tier, top: int, bottom: int) -> Tier:
    raised = [table.reaching(first_row=top) if table.box.first_row == _top(tier) else table for table in tier]
    return [table.reaching(last_row=bottom) if table.box.last_row == _bottom(tier) else table for table in raised]
