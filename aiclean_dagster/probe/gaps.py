"""Tells an empty column that parts two tables, or a table and its margin, from one that is only spacing."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.abreast import names_rows
from aiclean_dagster.probe.area import Area, Line
from aiclean_dagster.probe.head import Head, labelled_cols
from aiclean_dagster.probe.header import find_head
from aiclean_dagster.probe.kinds import Kind

# Enough rows to find a header in; the rest only costs time.
_TOP_ROWS = 200


class _Side(NamedTuple):
    """The first table on one side of a gap, with a header and a body."""

    area: Area
    head: Head

    @property
    def first_row(self) -> int:
        return self.area.line(self.head.body).no

    @property
    def rows(self) -> np.ndarray:
        return self.area.row_nos[self.head.body :][self.area.widths[self.head.body :] > 1]

    def label(self, col: int) -> str:
        return next((line.cells[col] for line in reversed(self.head.lines) if col in line.cells), "")


def cut_at_gap(area: Area) -> int | None:
    """The first column after an empty one from which the cells are not the left side's."""
    cols = set(area.cols)
    for before, col in pairwise(area.cols):
        spaced = col == before + 2 and col + 1 not in cols and col != area.cols[-1]
        if col > before + 1 and not spaced and _stands_apart(area, col):
            return col
    return None


def _stands_apart(area: Area, col: int) -> bool:
    last_row = int(area.row_nos[:_TOP_ROWS][-1])
    left = _side(area.part(last_col=col - 1, last_row=last_row))
    if left is None or len(left.head.profile.cols) < 2:
        return False
    if left.head.profile.dated and col - 1 in labelled_cols(left.head.lines):
        return False
    beyond = area.part(first_col=col, last_row=last_row)
    right = _side(beyond)
    if right is None:
        return _is_margin(left, beyond)
    staggered = right.head.lines[-1].no >= left.first_row or left.head.lines[-1].no >= right.first_row
    return _has_stub(right) and (staggered or _is_own_table(left, right))


def _side(area: Area) -> _Side | None:
    head = find_head(area, 0)
    return _Side(area, head) if head and head.lines and head.body < len(area) else None


def _has_stub(side: _Side) -> bool:
    """Whether its first column names its rows: words, dates, years or row numbers."""
    cols, kinds = side.head.profile.cols, side.head.profile.kinds
    return len(cols) > 1 and (kinds[cols[0]] is not Kind.NUMBER or wording.is_code(side.label(cols[0])))


def _has_amounts(side: _Side) -> bool:
    profile = side.head.profile
    return any(profile.kinds[col] is Kind.NUMBER and not wording.is_code(side.label(col)) for col in profile.cols[1:])


def _is_own_table(left: _Side, right: _Side) -> bool:
    """Whether the right side repeats the stub's label, or has amounts and a title, a length or a stub of its own."""
    ours, theirs = left.head.profile, right.head.profile
    label = right.label(theirs.cols[0])
    if label and label == left.label(ours.cols[0]) and not wording.is_period(label):
        return True
    if not _has_amounts(right):
        return not ours.dated and _ends_apart(left, right)
    titled = left.head.top > 0 and right.head.top > 0 and not lines.is_caption(right.area.line(right.head.top - 1))
    if titled or _ends_apart(left, right) or _is_totalled_alone(left, right):
        return True
    spaced = len(left.area.cols) <= left.area.cols[-1] - left.area.cols[0]
    if spaced or not _has_amounts(left) or (ours.dated and not theirs.dated):
        return False
    return (bool(label) or not left.label(ours.cols[0])) and _is_filled_stub(right)


def _is_totalled_alone(left: _Side, right: _Side) -> bool:
    """Whether the right side ends in a total while the left goes on."""
    last = right.area.line(len(right.area) - 1)
    word = wording.total_word(last.cells[last.first])
    return bool(word and word.bare and left.area.figured[left.area.position(last.no + 1) :].any())


def _is_filled_stub(side: _Side) -> bool:
    profile = side.head.profile
    return profile.cols[0] in profile.usual and names_rows(side.area, profile, profile.cols[0])


def _ends_apart(left: _Side, right: _Side) -> bool:
    """Whether one side goes on for rows after the other, and the right one is filled all the way."""
    ours, theirs = left.rows, right.rows
    return (
        len(theirs) > 1 and abs(len(ours) - len(theirs)) > 1 and bool(np.isin(ours[ours <= theirs[-1]], theirs).all())
    )


def _is_margin(left: _Side, beyond: Area) -> bool:
    """Whether the cells beyond have no header beside the left's, fill few rows, and are not a column of figures."""
    body = beyond.position(left.first_row)
    beside, below = beyond.lines(beyond.position(left.head.lines[0].no), body), beyond.lines(body, len(beyond))
    if not all(map(_is_remark, beside)) or len(below) > max(3, len(left.rows) / 2):
        return False
    return len(below) < 2 or any(line.words for line in below)


def _is_remark(line: Line) -> bool:
    sentence = len(line.cells) == 1 and lines.is_wordy(line)
    return bool(line.figures) or sentence or (lines.is_apart(line) and not wording.is_label(line.text))
