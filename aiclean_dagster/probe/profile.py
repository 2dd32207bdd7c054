"""What a table's columns hold, judged from its first rows with figures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.area import Area, Line, Mask
from aiclean_dagster.probe.kinds import Kind

SAMPLE_ROWS = 24
# Days that look like numbers or text: 20240131, 01/31, 31 Jan.
_DAY = re.compile(
    r"'?(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d{6}|\.0)?|[0-3]\d[-/][0-3]\d|[0-3]?\d[ -]?[A-Z][A-Za-z]{2}"
    r"|[A-Z][a-z]{2} [0-3]?\d"
)
_TIME = re.compile(r"\d\d?[:：]")


@dataclass(frozen=True)
class Profile:
    # The positions of the rows that it was judged from.
    sample: list[int]
    # Every column in use; those mostly of numbers or dates; those mostly of text; those nearly always filled.
    cols: list[int]
    figure_cols: list[int]
    text_cols: list[int]
    usual: list[int]
    # The commonest kind in each column.
    kinds: dict[int, Kind]
    # The column that dates each record, if the table lists records.
    date_col: int | None
    dated_by_header: bool = False

    @property
    def dated(self) -> bool:
        return self.date_col is not None

    def conflicts(self, line: Line) -> int:
        """How many of the row's cells are not what their column holds."""
        misplaced = sum(self.kinds.get(col) is not line.kinds[col] for col in line.figures)
        return misplaced + sum(col not in self.text_cols for col in line.words)

    def is_dated(self, line: Line) -> bool:
        if self.date_col not in line.cells:
            return False
        if self.dated_by_header:
            return line.kinds[self.date_col] is self.kinds[self.date_col] and _may_be_day(line.cells[self.date_col])
        return is_day(line, self.date_col)

    def under(self, header: Line, first: Line) -> Profile:
        """The profile, dated by a column that the header calls the date, however its days are written."""
        for col in () if self.dated else self.usual:
            day = first.cells.get(col, "")
            if wording.is_word("date", header.cells.get(col, "")) and _may_be_day(day) and not wording.is_period(day):
                return replace(self, date_col=col, dated_by_header=True)
        return self

    def fits(self, line: Line) -> bool:
        """Whether the row has figures where the table has them, and little that is out of place."""
        if len(line.cells) < min(2, len(self.cols)):
            return False
        conflicts = self.conflicts(line)
        odd = conflicts > 0 or len(line.cells) < len(self.usual)
        if self.is_dated(line):
            return not (odd and lines.is_caption(line))
        placed = any(col in self.figure_cols and col not in line.words for col in line.cells)
        if not placed or conflicts * 2 > len(line.cells) or lines.is_rule(line):
            return False
        paired = lines.has_colon(line.text) and lines.alternates(line)
        return not ((odd or paired) and (lines.is_caption(line) or lines.is_note(line)))


def _may_be_day(text: str) -> bool:
    return sum(map(str.isdigit, text)) > 2


def is_day(line: Line, col: int) -> bool:
    if line.kinds.get(col) is Kind.DATE:
        return not _TIME.match(line.cells[col])
    return _DAY.fullmatch(line.cells.get(col, "")) is not None


def profile_at(area: Area, first: int) -> Profile:
    """The profile of the table whose first row with figures is at that position."""
    stop = min(len(area), first + 4 * SAMPLE_ROWS)
    sample = [first]
    figures = area.kinds[:, first] >= Kind.NUMBER
    rows = zip(range(first, stop), area.figured[first:stop].tolist(), area.widths[first:stop].tolist(), strict=True)
    for at, figured, width in islice(rows, 1, None):
        if len(sample) == SAMPLE_ROWS or (not figured and width > 1 and _may_head_another(area, at, figures)):
            break
        # Numbered footnotes may follow.
        if width == 1 and area.gaps[at] and len(sample) > 2 and lines.is_note(area.line(at)):
            break
        if figured and (width > lines.CAPTION_CELLS or (width > 1 and not lines.is_caption(area.line(at)))):
            sample.append(at)
    return profile_of(area, _typical(area, sample))


def profile_of(area: Area, sample: Sequence[int]) -> Profile:
    block = area.kinds[:, sample]
    counts = (block[:, :, None] == np.arange(len(Kind), dtype=np.uint8)).sum(axis=1).tolist()
    kinds, usual = {}, []
    for col, (empty, marks, text, cues, numbers, dates) in zip(area.cols, counts, strict=True):
        if text + cues > numbers + dates:
            kinds[col] = Kind.TEXT
        elif marks + numbers + dates:
            kinds[col] = Kind.DATE if dates > numbers else Kind.NUMBER if numbers else Kind.MARK
        if col in kinds and empty * 10 <= len(sample):
            usual.append(col)
    figure_cols = [col for col, kind in kinds.items() if kind >= Kind.NUMBER]
    text_cols = [col for col, kind in kinds.items() if kind is Kind.TEXT]
    date_col = _date_col([area.line(at) for at in sample[:5]], list(kinds))
    return Profile(list(sample), list(kinds), figure_cols, text_cols, usual, kinds, date_col)


def _may_head_another(area: Area, at: int, figures: Mask) -> bool:
    line = area.line(at)
    over = (area.kinds[figures, at] >= Kind.TEXT).sum()
    return len(line.words) > 1 and bool(over * 2 > figures.sum() or lines.label_share(line) >= 0.6)


def _typical(area: Area, sample: list[int]) -> list[int]:
    """The sample without totals, and without workings that a total or a gap parts from rows with a first cell."""
    plain = [at for at in sample if not area.cued[at]] or sample
    filled = (area.kinds[area.kinds[:, plain[0]].nonzero()[0][0], plain] != 0).tolist()
    if all(filled):
        return plain
    end = filled.index(False)
    parted = area.gaps[plain[end]] or area.cued[plain[end] - 1]
    return plain[:end] if parted and end > 1 and not any(filled[end:]) else plain


def _date_col(first_lines: list[Line], cols: list[int]) -> int | None:
    """The leftmost column in which the rows have days. A ledger may write each day only once."""
    for col in cols:
        filled = [line for line in first_lines if col in line.cells]
        days = sum(is_day(line, col) for line in filled)
        if days * 2 > len(filled) and (days * 2 > len(first_lines) or col in cols[:2]):
            return col
    return None
