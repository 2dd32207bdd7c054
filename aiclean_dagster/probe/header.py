"""Finds the next header in an area: its best row first, then the rows above and below that belong with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from aiclean_dagster.probe import growth, lines, wording
from aiclean_dagster.probe.area import Area, Line
from aiclean_dagster.probe.kinds import Kind
from aiclean_dagster.probe.profile import SAMPLE_ROWS, Profile, profile_at, profile_of

# How many rows of words, at either end of a long run of them, may be a header.
_CANDIDATES = 40
_DEEPEST = 12


@dataclass(frozen=True)
class Head:
    """The header's rows, none if the table has no header, and the position at which the body starts."""

    lines: list[Line]
    body: int
    profile: Profile
    signal: str = "labels_over_figures"
    # The lines are an earlier table's, which this one continues under new captions.
    borrowed: bool = False

    @property
    def top(self) -> int:
        return self.lines[0].at if self.lines and not self.borrowed else self.body

    @property
    def widest(self) -> Line:
        return max(self.lines, key=lambda line: len(line.cells))


def find_head(area: Area, start: int) -> Head | None:
    """The first table's head at or after the position."""
    while start < len(area):
        first = next_figures(area, start)
        head = head_over_figures(area, start, first) or _headless(area, first)
        if found := head_over_text(area, start, head.top if head else first, alone=head is None) or head:
            return found
        start = first + 1
    return None


def next_figures(area: Area, start: int) -> int:
    """The position of the next row whose figures are data, not a caption's values or a header's years."""
    rows = area.figure_rows
    for index in range(int(rows.searchsorted(start)), len(rows)):
        line = area.line(rows[index])
        below = area.line(rows[index + 1]) if index + 1 < len(rows) else None
        if not lines.is_caption(line) and not lines.may_head(line, below):
            return line.at
    return len(area)


def head_over_figures(area: Area, start: int, first: int) -> Head | None:
    """The header among the rows from `start` that stands over the figures which begin at `first`."""
    if not start < first < len(area):
        return None
    profile = profile_at(area, first)
    candidates = [line for line in _worded(area, start, first) if _may_be_main(line, profile)]
    if not candidates:
        return None
    main = max(candidates, key=lambda line: _merit(line, profile))
    found = growth.grow(area, main, profile, start, first)
    head = _with_metadata(area, Head(found, found[-1].at + 1, profile))
    return head if _covers(head) and not _is_form(area, head) else None


def head_over_text(area: Area, start: int, stop: int, alone: bool) -> Head | None:
    """The header of a table with no figures, or with no rows at all, between the two positions."""
    wide = [area.line(start + at) for at in np.flatnonzero(area.widths[start:stop] > 1)[:_CANDIDATES].tolist()]
    for index, line in enumerate(wide):
        if lines.is_caption(line) or lines.is_note(line) or len(line.words) < 2 or _is_wordy(line):
            continue
        below = list(takewhile(lambda row: not _opens_another(area, row), wide[index + 1 : index + SAMPLE_ROWS]))
        above = wide[index - 1] if index and wide[index - 1].at == line.at - 1 and not area.gaps[line.at] else None
        if _opens_text(area, line, above, below, alone):
            rows = [row.at for row in below if not lines.is_caption(row)]
            profile = profile_of(area, rows[1:] or rows)
            if _is_like(line, below):
                return Head([], line.at, profile)
            found = growth.grow(area, line, profile, start, min(stop, line.at + _DEEPEST))
            return Head(found, found[-1].at + 1, profile, "labels_over_text")
    return None


def head_of_list(area: Area) -> Head | None:
    """The head of a single column: a label over short entries, or figures alone."""
    for line in area.lines(0, _CANDIDATES):
        entries = area.lines(line.at + 1, line.at + 1 + SAMPLE_ROWS)
        if len(entries) < 2 or any(list(entry.cells) != [line.first] for entry in (line, *entries)):
            continue
        profile = profile_of(area, [entry.at for entry in entries])
        if line.figures and profile.figure_cols:
            return Head([], line.at, profile)
        brief = not any(_is_wordy(entry) or lines.is_caption(entry) for entry in (line, *entries[:-1]))
        labelled = wording.is_label(line.text) and not wording.is_label(entries[0].text) and not lines.is_note(line)
        if brief and (entries[0].figures and profile.figure_cols or labelled and not area.gaps[line.at + 2]):
            return Head([line], line.at + 1, profile, "labels_over_text")
    return None


def _worded(area: Area, start: int, stop: int) -> Iterator[Line]:
    if stop - start <= 2 * _CANDIDATES:
        return iter(area.lines(start, stop))
    wide = (start + np.flatnonzero(area.widths[start:stop] > 1)).tolist()
    return map(area.line, sorted({*wide[:_CANDIDATES], *wide[-_CANDIDATES:]}))


def _may_be_main(line: Line, profile: Profile) -> bool:
    if lines.is_rule(line) or lines.is_caption(line) or lines.is_note(line) or lines.states_unit(line):
        return False
    return len(line.cells) > 1 or profile.figure_cols == [line.first] and line.first != profile.cols[0]


def _merit(line: Line, profile: Profile) -> float:
    """Labels count, and more so over figures and when they are common header words."""
    over = sum(col in profile.figure_cols for col in line.words)
    filled = sum(col in profile.kinds for col in line.cells if line.kinds[col] is not Kind.MARK)
    return filled + over + lines.label_share(line) * len(line.cells)


def _covers(head: Head) -> bool:
    """Whether the header labels enough of the columns in use."""
    labelled = growth.labelled_cols(head.lines)
    profile = head.profile
    over = sum(col in labelled for col in profile.figure_cols) / max(1, len(profile.figure_cols))
    share = sum(col in labelled for col in profile.cols) / len(profile.cols)
    return over >= 0.5 and (over == 1 or share >= (0.5 if lines.label_share(head.widest) >= 0.3 else 0.7))


def _is_form(area: Area, head: Head) -> bool:
    """Whether the supposed header is only the first line of a form or of a list of captions."""
    if len(head.profile.figure_cols) > 3:
        return False
    main = head.widest
    below = area.lines(head.body, min(head.profile.sample[-1] + 1, head.body + SAMPLE_ROWS))
    wide = [line for line in below if len(line.cells) > 1]
    if _is_convincing(main):
        return False
    regular = sum(map(head.profile.fits, wide)) * 2 > len(wide) or lines.label_share(main) >= 0.5
    return not regular or lines.is_form([main, *wide]) or _is_wordy(main) and len(wide) < 3


def _is_convincing(line: Line) -> bool:
    """Whether header words stand side by side in it, with no room between them for a form's values."""
    side_by_side = sum(line.last_col(col) + 1 in line.cells for col in line.cells) * 2 >= len(line.cells) - 1
    return lines.label_share(line) >= 0.6 and not lines.alternates(line) and side_by_side


def _is_wordy(line: Line) -> bool:
    lengths = [len(text) + len(wording.HAN.findall(text)) for text in line.cells.values()]
    return sum(length > wording.LABEL_LENGTH for length in lengths) * 2 >= len(lengths)


def _opens_another(area: Area, line: Line) -> bool:
    return bool(area.gaps[line.at] or area.widths[line.at - 1] == 1) and lines.label_share(line) == 1


def _opens_text(area: Area, line: Line, above: Line | None, below: list[Line], alone: bool) -> bool:
    """Whether the row starts a table of text, given the rows of several cells next to it."""
    share, convincing = lines.label_share(line), _is_convincing(line)
    spanned = growth.labelled_cols([line])
    plain = [row for row in below if not lines.is_caption(row)][:8]
    rows = [row for row in plain if len(spanned.intersection(row.cells)) * 3 > len(row.cells) * 2]
    if not plain:
        ample = len(line.cells) > 5 and share > 0.3 or len(line.cells) > 2 and len(area) == 1
        return alone and (convincing or ample)
    if len(rows) * 2 <= len(plain):
        return alone and convincing and len(line.cells) > 3 and all(len(row.cells) < 4 for row in plain)
    if lines.label_share(plain[0]) > share + 0.25 and len(plain[0].cells) >= len(line.cells):
        return False
    if convincing:
        blank_form = lines.is_form(rows) and min(map(lines.label_share, rows)) > 0.5
        return not blank_form and (alone or len(rows) > 1)
    if above and (
        above.cells.keys() == line.cells.keys()
        and not lines.is_caption(above)
        or lines.alternates(above)
        and lines.alternates(line)
    ):
        return False
    if _is_like(line, below):
        return len(below) > (4 if len(line.cells) > 2 else 20)
    enough = len(rows) > 2 or alone and (share >= 0.5 or line.at == 0 and len(area) == len(rows) + 1)
    return enough and not lines.is_form([line, *below])


def _is_like(line: Line, below: list[Line]) -> bool:
    """Whether some cell is numbered as the two under it are, like A001 over A002: then the row is no header."""
    shapes = [{(col, re.sub(r"\d", "9", text)) for col, text in row.cells.items()} for row in (line, *below[:2])]
    return bool(below) and any("9" in shape for _, shape in set.intersection(*shapes)) and not _is_convincing(line)


def _headless(area: Area, first: int) -> Head | None:
    """A head with no lines, where rows of like shape start at the position."""
    if first == len(area):
        return None
    profile = profile_at(area, first)
    sample = [area.line(at) for at in profile.sample[:8]]
    alike = [line for line in sample if not profile.conflicts(line) and len(line.cells) * 2 > len(profile.cols)]
    if not profile.figure_cols or lines.is_form(sample) or len(alike) * 2 <= len(sample):
        return None
    if profile.date_col is not None and len(profile.figure_cols) > 1:
        needed = 1 if len(profile.cols) > 2 else 2
    else:
        needed = 2 if len(profile.figure_cols) > 1 else 3 if profile.figure_cols != profile.cols[:1] else 8
    return Head([], first, profile) if len(alike) >= needed else None


def _with_metadata(area: Area, head: Head) -> Head:
    """Take in the rows of a time series that give each column's dates and codes before the first period."""
    stub = head.profile.cols[0]
    if stub not in head.profile.text_cols and stub in area.line(head.profile.sample[0]).figures:
        return head
    below = area.lines(head.body, head.top + _DEEPEST + 3)
    periods = [lines.lists_periods(line, [stub]) and bool(line.figures) for line in below]
    depth = periods.index(True) if True in periods else 0
    rows = below[:depth]
    if len(rows) < 2 or periods[depth : depth + 3] != [True] * 3 or any(area.gaps[row.at] for row in rows):
        return head
    if not any(Kind.DATE in row.kinds.values() for row in rows) or lines.label_share(rows[-1]) == 1 < len(
        rows[-1].cells
    ):
        return head
    body = rows[-1].at + 1
    return replace(head, lines=[*head.lines, *rows], body=body, profile=profile_at(area, body))
