"""Finds subtotals that have no word for one: rows that are not of their neighbours' kind, and add them up."""

import re
from collections.abc import Iterator
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from aiclean_dagster.domain.base import Finding, say
from aiclean_dagster.domain.block import Content, RowRole
from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.body import Body
from aiclean_dagster.probe.kinds import Kind
from aiclean_dagster.probe.sums import CONVINCING
from aiclean_dagster.probe.totals import LONGEST_SEARCHED

Rows = NDArray[np.intp]


def find_group_sums(body: Body) -> None:
    """Where the rows that lack a name or a date divide the table, and each sums its group, they are no data."""
    for col, odd, plain in _divisions(body):
        if odd[-1] > plain[-1] and odd[0] > plain[0] and (evidence := _evidence(body, odd, plain)):
            if evidence < CONVINCING:
                body.doubts += body.area.row_nos[body.start + odd].tolist()
            else:
                body.settle(odd.tolist(), "group_sum")
            return
        if odd[-1] < plain[0] and len(odd) == 1 and body.sums.evidence(odd[0], plain) >= CONVINCING:
            body.settle(odd.tolist(), "adds_up")
            return
        if odd[0] < plain[0] and _head_groups(body, col, odd, plain):
            body.settle(odd.tolist(), "section_label")
            return


def find_counted_sums(body: Body) -> None:
    """Find rows such as 3人 or 3 employees that sum just so many rows over them."""
    for row in np.flatnonzero(body.settled_by("body")).tolist() if len(body) <= LONGEST_SEARCHED else ():
        line = body.line(row)
        if any(
            wording.says("count_of", line.cells[col]) and _counts_and_sums(body, row, col) for col in line.words[:2]
        ):
            body.settle(row, "group_sum")


def _counts_and_sums(body: Body, row: int, col: int) -> bool:
    """Not so among the sizes of households, where the row above is called 2人."""
    run = body.run_above(row)
    if re.findall(r"\d+", wording.fold(body.line(row).cells[col])) != [str(len(run))]:
        return False
    return body.sums.adds_up(row, run) and not wording.says("count_of", body.line(run[0]).cells.get(col, ""))


def find_period_sums(body: Body) -> None:
    """Find a quarter that sums the months over it, or a year its quarters."""
    stub = [col for col in body.labels if body.sample and lines.lists_periods(body.sample[0], [col])]
    if len(body) > LONGEST_SEARCHED or not stub:
        return
    rows = np.flatnonzero(body.having(RowRole.DATA))
    grains = np.array([wording.grain(body.line(row).cells.get(stub[-1], "")) for row in rows.tolist()], int)
    finest = grains[grains > 0].min(initial=np.iinfo(int).max)
    for row in rows[grains > finest].tolist():
        if body.sums.closes(row, rows[(grains == finest) & (rows < row)][::-1], strict=False):
            body.settle(row, "group_sum")


def parents_finding(body: Body) -> tuple[Finding, ...]:
    """A parent account or a region is an item, and is loaded; whoever adds up its column must know."""
    rows = np.flatnonzero(body.having(RowRole.DATA))
    if body.dated or not body.measures or not body.labels or not 2 < len(rows) <= LONGEST_SEARCHED:
        return ()
    row_nos = body.area.row_nos[body.start + rows[body.sums.sum_of_neighbours(rows)]].tolist()
    if not row_nos:
        return ()
    listed = ", ".join(map(str, row_nos[:10])) + " …" * (len(row_nos) > 10)
    text = say(
        f"Row {listed} equals the sum of the rows next to it. It is loaded as an item, so adding up a column "
        "counts those figures twice.",
        f"第 {listed} 行等于相邻各行之和。已作为明细项载入，直接对整列求和会重复计算。",
    )
    return (Finding(code="parent_rows", text=text, row_no=row_nos[0]),)


def _divisions(body: Body) -> Iterator[tuple[int, Rows, Rows]]:
    """Each column that says what a row is, with the few rows of figures that lack it, and those that have it."""
    if body.dated:
        marks = {body.profile.date_col or 0: body.has_date()}
    else:
        cols = body.cols_of(Content.TEXT, Content.CODE, Content.DATE)
        marks = dict(zip(cols, body.kinds(cols) > Kind.MARK, strict=True))
    figured = body.having(RowRole.DATA) & body.has_figure(body.measures)
    for col, marked in marks.items():
        if 0 < (figured & ~marked).sum() <= (figured & marked).sum():
            yield col, np.flatnonzero(figured & ~marked), np.flatnonzero(figured & marked)


def _evidence(body: Body, odd: Rows, plain: Rows) -> int:
    """How unlikely it is that chance made each odd row the sum of the groups just above it; 0 if one is not."""
    bounds, evidence = [0, *plain.searchsorted(odd).tolist()], 0
    for count, (row, end) in enumerate(zip(odd.tolist(), bounds[1:], strict=True)):
        if not _says_little(body, row):
            return 0
        # The first settles nearly every table, which then need not be parsed to its end.
        sums = body.sums if count else body.sums.before(row + 1)
        groups = (plain[bounds[first] : end] for first in range(count, -1, -1) if bounds[first] < end)
        if _is_statistic(body, row):
            evidence += CONVINCING
        elif (parts := next((group for group in groups if sums.equals(row, group)), None)) is None:
            return 0
        elif len(parts) > 1:
            displaces_date = body.dated and body.profile.date_col in body.line(row).cells
            evidence += CONVINCING if displaces_date else sums.evidence(row, parts)
    return evidence


def _says_little(body: Body, row: int) -> bool:
    """The credit line of a voucher sums its debit lines too, but it names an account and a side."""
    line, above = body.line(row), body.line(row - 1)
    return sum(line.cells[col] != above.cells.get(col) for col in line.words) <= 1


def _is_statistic(body: Body, row: int) -> bool:
    line = body.line(row)
    return any(wording.says("group_statistic", line.cells[col]) for col in line.words[:2])


def _head_groups(body: Body, lacked: int, odd: Rows, plain: Rows) -> bool:
    """Whether each odd row is a label over the rows that it sums. An indented stub is no such thing."""
    if len(odd) < 2 or not all(_is_heading(body, body.line(row).words, lacked) for row in odd.tolist()):
        return False
    groups = list(zip(odd.tolist(), np.split(plain, plain.searchsorted(odd))[1:], strict=True))
    return all(starmap(body.sums.equals, groups)) and sum(starmap(body.sums.evidence, groups)) >= CONVINCING


def _is_heading(body: Body, words: list[int], lacked: int) -> bool:
    paths = {header.col: header.path for header in body.headers}
    if words != [body.headers[0].col]:
        return False
    return body.dated or (words[0] < lacked and paths[lacked] not in ((), paths[words[0]]))
