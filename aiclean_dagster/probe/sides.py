"""Finds where tables stand side by side, across empty columns or touching, and what is only a margin."""

from itertools import pairwise

import numpy as np

from aiclean_dagster.probe import lines, paths, wording
from aiclean_dagster.probe.area import Area, Line
from aiclean_dagster.probe.extent import Frame
from aiclean_dagster.probe.growth import labelled_cols
from aiclean_dagster.probe.header import Head, find_head
from aiclean_dagster.probe.kinds import Kind
from aiclean_dagster.probe.profile import is_day

# Enough rows to find a header in; the rest only costs time.
_TOP_ROWS = 200


def cut_at_gap(area: Area) -> int | None:
    """The first column after an empty one from which the cells are not the left side's."""
    cols = set(area.cols)
    for before, col in pairwise(area.cols):
        lone = col + 1 not in cols and col != area.cols[-1] and col == before + 2
        if col > before + 1 and not lone and _stands_apart(area, col):
            return col
    return None


def cut_at_repeat(area: Area, frame: Frame) -> int | None:
    """The first column at which the header starts over, with a stub of its own."""
    head, profile = frame.head, frame.head.profile
    if not head.lines or len(profile.cols) < 4 or not (_has_twins(head) or area.cued[head.body : frame.stop].any()):
        return None
    cols = sorted({*profile.cols, *head.widest.cells})
    flat = paths.flatten(head.lines, cols, profile)
    labels = {col: wording.fold(path[-1]) if path else "" for col, path in flat.items()}
    for index in range(2, len(cols) - 1):
        left, right = cols[:index], cols[index:]
        if (
            len(flat[right[0]]) > 1
            and flat[right[0]][:-1] == flat[left[-1]][:-1]
            and labels[right[0]] != labels[left[0]]
        ):
            continue
        if _starts_over(area, frame, labels, left, right) or _has_own_totals(area, frame, left, right):
            return cols[index]
    return None


def _stands_apart(area: Area, col: int) -> bool:
    last_row = int(area.row_nos[min(len(area), _TOP_ROWS) - 1])
    left, right = area.part(last_col=col - 1, last_row=last_row), area.part(first_col=col, last_row=last_row)
    ours, theirs = find_head(left, 0), find_head(right, 0)
    if ours is None or not ours.lines or len(ours.profile.cols) < 2 or ours.body >= len(left):
        return False
    if ours.lines[-1].last_col(max(ours.lines[-1].cells)) >= col - 1 and ours.profile.date_col is not None:
        return False
    if theirs is None or not theirs.lines or theirs.body >= len(right):
        body = left.line(ours.body).no
        return _is_margin(left, right, right.lines(right.position(ours.lines[0].no), right.position(body)), body)
    return _has_stub(theirs) and (_is_staggered(left, ours, right, theirs) or _is_own_table(left, ours, right, theirs))


def _is_staggered(left: Area, ours: Head, right: Area, theirs: Head) -> bool:
    """Whether one side's header stands beside the other's data."""
    return theirs.lines[-1].no >= left.line(ours.body).no or ours.lines[-1].no >= right.line(theirs.body).no


def _is_own_table(left: Area, ours: Head, right: Area, theirs: Head) -> bool:
    """Whether the right side repeats the stub's label, or has amounts and a title, a length or a stub of its own."""
    label = theirs.widest.cells.get(theirs.profile.cols[0], "")
    if label == ours.widest.cells[ours.widest.first] and not wording.is_period(label):
        return True
    if not _has_amounts(theirs):
        return _ends_apart(left, right, theirs) and ours.profile.date_col is None
    titled = theirs.top > 0 and ours.top > 0 and not lines.is_caption(right.line(theirs.top - 1))
    if titled or _ends_apart(left, right, theirs):
        return True
    spaced = len(left.cols) <= left.cols[-1] - left.cols[0]
    named = theirs.profile.cols[0] in labelled_cols(theirs.lines) and _is_keyed(right, theirs, theirs.profile.cols[0])
    return (
        named
        and not spaced
        and _has_amounts(ours)
        and (ours.profile.date_col is None or theirs.profile.date_col is not None)
    )


def _has_amounts(head: Head) -> bool:
    numbers = [col for col in head.profile.cols[1:] if head.profile.kinds[col] is Kind.NUMBER]
    return any(not wording.is_code(head.lines[-1].cells.get(col, "")) for col in numbers)


def _has_stub(head: Head) -> bool:
    """Whether its first column names its rows: words, dates, years or row numbers."""
    if len(head.profile.cols) < 2:
        return False
    first = head.profile.cols[0]
    label = next((line.cells[first] for line in reversed(head.lines) if first in line.cells), "")
    return head.profile.kinds[first] is not Kind.NUMBER or wording.is_code(label)


def _ends_apart(left: Area, right: Area, theirs: Head) -> bool:
    """Whether one side goes on for rows after the other, and the right one is filled all the way."""
    ours, own = left.row_nos[left.widths > 1], right.row_nos[right.widths > 1]
    start = right.line(theirs.body).no
    full = np.isin(ours[(ours >= start) & (ours <= own[-1])], own).all() and (own >= start).sum() > 1
    return bool(full and abs(int((ours >= start).sum()) - int((own >= start).sum())) > 1)


def _is_margin(left: Area, right: Area, beside: list[Line], body: int) -> bool:
    """Whether the right side has no header beside the left's, and cells in few of its rows."""
    labelled = any(not (line.figures or lines.is_caption(line) or _is_sentence(line)) for line in beside)
    rows = len(left) - left.position(body)
    return not labelled and len(right) - right.position(body) <= max(3, rows / 2) and not _lists_figures(right, body)


def _lists_figures(right: Area, body: int) -> bool:
    below = right.lines(right.position(body), len(right))
    return bool(below) and all(line.figures and not line.words for line in below) and len(below) > 1


def _is_sentence(line: Line) -> bool:
    return (
        lines.is_note(line)
        and len(line.text) > 2
        or len(line.cells) == 1
        and len(line.text) > 15
        and not line.text.isascii()
    )


def _has_twins(head: Head) -> bool:
    return any(len(set(line.cells.values())) < len(line.cells) for line in head.lines)


def _starts_over(area: Area, frame: Frame, labels: dict[int, str], left: list[int], right: list[int]) -> bool:
    profile = frame.head.profile
    stub, ours = right[0], [labels[col] for col in left]
    if not labels[stub] or wording.is_period(labels[stub]) or not _is_keyed(area, frame.head, stub):
        return False
    if labels[stub] == ours[0]:
        follows = labels[right[1]] in ours[1:] or any(col in profile.figure_cols for col in right[1:])
        return follows and (profile.date_col is None or len(right) * 2 > len(left))
    if profile.kinds.get(stub) is Kind.NUMBER or labels[stub] in ours:
        return False
    measures = [labels[col] for col in left[1:] if profile.kinds.get(col) is not Kind.TEXT]
    if profile.date_col is not None:
        repeats = any(labels[col] in measures for col in right[1:] if profile.kinds.get(col) is Kind.NUMBER)
        return repeats and _names_time(area.line(profile.sample[0]), stub) and profile.kinds[stub] is Kind.TEXT
    return (
        bool(labels[right[1]])
        and labels[right[1]] in measures
        and not wording.is_period(labels[right[1]])
        or ([labels[col] for col in right[1 : len(left)]] == ours[1:] and all(ours[1:]))
    )


def _names_time(line: Line, col: int) -> bool:
    return is_day(line, col) or lines.lists_periods(line, [col])


def _is_keyed(area: Area, head: Head, col: int) -> bool:
    """Whether the column names rows, as a stub does; a column of flags or units repeats a few values."""
    texts = [line.cells[col] for at in head.profile.sample if col in (line := area.line(at)).cells]
    return len(set(texts)) * 2 > len(texts) or head.profile.kinds.get(col) is Kind.DATE


def _has_own_totals(area: Area, frame: Frame, left: list[int], right: list[int]) -> bool:
    """Whether a column of labels after the figures has a total word in a row where the left side has one too."""
    profile = frame.head.profile
    if right[0] not in profile.text_cols or left[-1] not in profile.figure_cols or right[1] not in profile.figure_cols:
        return False
    cued = area.kinds_in([*left, right[0]], frame.head.body, frame.stop) == Kind.CUE
    return (
        profile.date_col is None
        and bool(cued[:-1].any() and cued[-1].any())
        and not _is_translation(area, profile.sample[0], left[0], right[0])
    )


def _is_translation(area: Area, at: int, first: int, second: int) -> bool:
    cells = area.line(at).cells
    return bool(wording.HAN.search(cells.get(first, ""))) and cells.get(second, "汉").isascii()
