"""Notices dated records that take two rows each, under a header row for either."""

import numpy as np
import pyarrow.compute as pc

from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.area import Area, Mask
from aiclean_dagster.probe.extent import Frame

_DAY = r"^\W*(?:\d{4}\D\d\d?\D\d|\d\d?[-/.]\d\d?[-/.]\d|(?:19|20)\d{6}\s*$)"


def second_lines(area: Area, frame: Frame) -> Mask | None:
    """The body's rows that finish the record above them; None unless nearly every record has one."""
    head = frame.head
    if head.profile.date_col is None or not _has_row_for_each(frame):
        return None
    column = area.column(head.profile.date_col, head.body, frame.stop)
    days = pc.match_substring_regex(column, _DAY).fill_null(False).to_numpy()
    seconds = np.append(False, days[:-1]) & ~days & ~(area.gaps | area.cued)[head.body : frame.stop]
    return seconds if seconds.sum() >= max(2, 0.9 * days.sum()) else None


def _has_row_for_each(frame: Frame) -> bool:
    """Whether the header is two rows of labels, and the lower neither subdivides nor translates the upper."""
    if len(frame.head.lines) != 2:
        return False
    upper, lower = frame.head.lines
    plain = not upper.spanners and lower.cells.keys() <= upper.cells.keys() and not lines.lists_units(lower)
    # 交易 over 日期 is one label, broken in two.
    whole = wording.is_word("date", upper.cells.get(frame.head.profile.date_col or 0, ""))
    return plain and whole and wording.is_chinese(upper.text) == wording.is_chinese(lower.text)
