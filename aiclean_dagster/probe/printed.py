"""The totals and balances that a table prints, kept so that its rows can be reconciled with them."""

import numpy as np

from aiclean_dagster.domain.block import PrintedRow, RowRole
from aiclean_dagster.probe import totals
from aiclean_dagster.probe.area import Line
from aiclean_dagster.probe.body import Body

# With more than this, only those at either end are kept, and no subtotal.
_MOST_TOTALS = 1000
_AT_EITHER_END = 8


def printed_totals(body: Body) -> tuple[list[PrintedRow], list[Line]]:
    """The totals that stand under the table's columns, and those that are spelled out as captions are."""
    rows = np.flatnonzero(
        body.having(RowRole.TOTAL) & ~body.settled_by("derived") & ~body.settled_by("group_sum")
    ).tolist()
    if len(rows) > _MOST_TOTALS:
        ends = (*rows[:_AT_EITHER_END], *rows[-_AT_EITHER_END:])
        rows = [row for row in ends if _kind(body, row) != "subtotal"]
    found = [(row, body.line(row)) for row in rows]
    printed = [
        PrintedRow(row_no=line.no, kind=_kind(body, row), cells=line.cells)
        for row, line in found
        if _is_under_columns(body, line)
    ]
    return printed, [line for _, line in found if not _is_under_columns(body, line)]


def _kind(body: Body, row: int) -> str:
    if found := totals.word_in(body.line(row)):
        return found[1].kind
    if body.signal(row) == "balance_line":
        return "closing" if row else "opening"
    data = body.having(RowRole.DATA)
    return "subtotal" if data[row:].any() and body.sums.closes(row, body.run_above(row)) else "total"


def _is_under_columns(body: Body, line: Line) -> bool:
    """Not so 收入合计 100 支出合计 80, where each figure follows a label of its own."""
    labelled = len(line.words) > 1 and any(col in body.measures for col in line.words)
    return not labelled and any(col in body.measures for col in line.figures)
