"""Notices records that take two rows each, under a header row for either."""

import numpy as np
import pyarrow.compute as pc

from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.area import Area, Line, Mask
from aiclean_dagster.probe.extent import Frame

_DAY = r"^\W*(?:\d{4}\D\d\d?\D\d|\d\d?[-/.]\d\d?[-/.]\d|(?:19|20)\d{6}\s*$)"


def second_lines(area: Area, frame: Frame) -> Mask | None:
    """The body's rows that finish the record above them; None unless nearly every record has one."""
    head = frame.head
    if len(head.lines) != 2 or not _has_row_for_each(*head.lines):
        return None
    firsts = _named_rows(area, frame) if head.profile.date_col is None else _dated_rows(area, frame)
    if firsts is None:
        return None
    seconds = np.append(False, firsts[:-1]) & ~firsts & ~(area.gaps | area.cued)[head.body : frame.stop]
    return seconds if seconds.sum() >= max(2, 0.9 * firsts.sum()) else None


def _has_row_for_each(upper: Line, lower: Line) -> bool:
    """Whether the lower row of labels neither subdivides nor translates the upper."""
    plain = not upper.spanners and lower.cells.keys() <= upper.cells.keys() and not lines.lists_units(lower)
    return plain and wording.is_chinese(upper.text) == wording.is_chinese(lower.text)


def _dated_rows(area: Area, frame: Frame) -> Mask | None:
    head, col = frame.head, frame.head.profile.date_col or 0
    # 交易 over 日期 is one label, broken in two.
    if not wording.is_word("date", head.lines[0].cells.get(col, "")):
        return None
    return pc.match_substring_regex(area.column(col, head.body, frame.stop), _DAY).fill_null(False).to_numpy()


def _named_rows(area: Area, frame: Frame) -> Mask | None:
    """The rows with a first cell, if the others have cells only under the lower labels, as in a payroll."""
    upper, lower = frame.head.lines
    labels = [text for text in lower.cells.values() if not wording.is_period(text)]
    if upper.first == lower.first or len(set(labels)) < max(2, len(lower.cells)):
        return None
    rows = slice(frame.head.body, frame.stop)
    named = area.kinds_in([col for col in upper.cells if col < lower.first], rows.start, rows.stop).max(axis=0) > 0
    # Three rows to a name are a series of some other kind.
    return None if (~named[1:] & ~named[:-1]).any() else named & area.figured[rows] & ~area.cued[rows]
