"""Finds where a table's data ends and its notes, signatures and workings begin."""

import numpy as np

from aiclean_dagster.domain.block import Content, RowRole
from aiclean_dagster.probe import lines, sections, totals
from aiclean_dagster.probe.area import Mask
from aiclean_dagster.probe.body import Body
from aiclean_dagster.probe.kinds import Kind

_MOST_WORKINGS = 20


def cut_notes(body: Body) -> None:
    """After the last row that fits, rows stay data only as long as they keep the table's shape."""
    end = next((row + 1 for row in reversed(range(len(body))) if _is_solid(body, row)), 0)
    while end < len(body) and _runs_on(body, end):
        end += 1
    rest = body.having(RowRole.DATA, RowRole.SECTION) | body.settled_by("wrapped")
    rest[:end] = False
    body.settle(rest, "below_table")


def cut_workings(body: Body) -> None:
    """Figures under a total or a gap at the table's foot are workings, such as tax due, if they lack a row's key."""
    data = body.having(RowRole.DATA)
    full = body.widths >= max(3, len(body.profile.usual))
    if body.dated:
        # Figures where the records have words, as in 预借金额 2000 应退 48, make no record however many they are.
        full &= ~body.has_figure(body.profile.text_cols) | body.has_figure(body.measures[-1:])
    end = int(np.flatnonzero(data & (full | _keyed(body))).max(initial=-1)) + 1
    if end and 0 < len(body) - end <= _MOST_WORKINGS:
        partings = body.having(RowRole.TOTAL) | body.area.gaps[body.start : body.stop]
        workings = np.logical_or.accumulate(partings[end:]) & data[end:]
        body.settle((end + np.flatnonzero(workings)).tolist(), "below_table")


def cut_afterthoughts(body: Body) -> None:
    """Under a grand total that adds up, rows that are unlike all those above it are a discount, a target or notes."""
    total = int(np.flatnonzero(body.settled_by("total_word")).max(initial=0))
    rows = np.flatnonzero(body.having(RowRole.DATA))
    above, below = rows[rows < total], rows[rows > total]
    if not len(above) or not 0 < len(below) <= _MOST_WORKINGS:
        return
    kinds = body.kinds(body.profile.cols)
    filled, figures = (kinds[:, above] > 0).all(axis=1), (kinds[:, above] >= Kind.NUMBER).all(axis=1)
    alike = (kinds[filled][:, below] > 0).all(axis=0) & ~(kinds[figures][:, below] == Kind.TEXT).any(axis=0)
    found = totals.word_in(body.line(total))
    if body.dated:
        alike |= body.has_date()[below]
    if found and found[1].bare and found[1].kind == "total" and not alike.any() and body.sums.adds_up(total, above):
        body.settle(below.tolist(), "below_table")


def _keyed(body: Body) -> Mask:
    """The rows that have what opens every row of data: a date, a row number or a label."""
    if body.dated:
        return body.has_date()
    usual = body.profile.usual
    if not usual or usual[0] in body.measures:
        return body.has_cell(body.labels) | (not body.labels)
    numbered = usual[0] in body.cols_of(Content.CODE) and usual[0] not in body.labels
    return body.kinds(usual[:1])[0] >= (Kind.NUMBER if numbered else Kind.MARK)


def _is_solid(body: Body, row: int) -> bool:
    """Whether the row is beyond doubt a part of the table."""
    line, profile = body.line(row), body.profile
    if body.role(row) is RowRole.TOTAL:
        return bool(line.figures) and not lines.is_caption(line)
    if body.role(row) is not RowRole.DATA:
        return False
    if not profile.figure_cols:
        fewest = max(min(2, len(profile.cols)), len(profile.usual) * 0.6)
        return len(line.cells) >= fewest and not profile.conflicts(line)
    return profile.fits(line) and (not profile.conflicts(line) or len(line.cells) * 2 > len(profile.usual))


def _runs_on(body: Body, row: int) -> bool:
    """Whether a row with none of the usual figures still belongs to the table that it directly follows."""
    line, profile = body.line(row), body.profile
    width = len(line.cells)
    if body.role(row) is RowRole.BLANK or body.signal(row) == "wrapped":
        return True
    if body.role(row) is not RowRole.DATA or (row and body.area.gaps[line.at]):
        return False
    if lines.is_entry(line) and not body.area.under_merge[line.at] and width < len(profile.usual):
        return False
    if width >= max(2, len(profile.usual) * 0.75) or profile.is_dated(line):
        signed = bool(line.figures) and lines.is_signature_word(line.cells[line.first]) and not profile.fits(line)
        return not ((signed or lines.alternates(line)) and profile.conflicts(line))
    if body.dated or profile.conflicts(line):
        return False
    if width > 1:
        return width * 2 >= len(profile.text_cols)
    return not (row and body.role(row - 1) is RowRole.TOTAL) and sections.is_line_item(body, line)
