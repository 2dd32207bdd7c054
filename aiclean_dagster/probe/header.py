"""Finds the next header in an area, chiefly by the figures that it stands over."""

from dataclasses import replace

import numpy as np

from aiclean_dagster.probe import lines
from aiclean_dagster.probe.area import Area, Line
from aiclean_dagster.probe.growth import grow, is_merged_into_data
from aiclean_dagster.probe.head import DEEPEST, Head, labelled_cols, merged_down_to
from aiclean_dagster.probe.kinds import Kind
from aiclean_dagster.probe.profile import SAMPLE_ROWS, Profile, profile_at
from aiclean_dagster.probe.text_header import CANDIDATES, head_over_text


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
    candidates = [line for line in _candidates(area, start, first) if _may_be_main(line, profile)]
    candidates = [
        line for line in candidates if not (is_merged_into_data(area, line, profile) and area.under_merge[line.at])
    ]
    if not candidates and _labels_with_colons(area.line(first - 1), profile):
        candidates = [area.line(first - 1)]
    if not candidates:
        return None
    main = max(candidates, key=lambda line: _merit(line, profile))
    found = grow(area, main, profile, start, first)
    head = Head(found, found[-1].at + 1, profile.under(main, area.line(first)))
    head = _deepened(area, head, _under_its_merges(area, head) or _rates(area, head) or _series_metadata(area, head))
    return head if _covers(head) and not _is_form(area, head, start) else None


def _candidates(area: Area, start: int, stop: int) -> list[Line]:
    if stop - start <= 2 * CANDIDATES:
        return area.lines(start, stop)
    wide = (start + np.flatnonzero(area.widths[start:stop] > 1)).tolist()
    return [area.line(at) for at in sorted({*wide[:CANDIDATES], *wide[-CANDIDATES:]})]


def _may_be_main(line: Line, profile: Profile) -> bool:
    over_sole_figures = profile.figure_cols == [line.first] != profile.cols[:1]
    return (len(line.cells) > 1 or over_sole_figures) and not lines.is_apart(line)


def _labels_with_colons(line: Line, profile: Profile) -> bool:
    """Whether a row that reads like captions has a label for each column, and so is the header after all."""
    filled = sum(lines.has_colon(text) and not text.endswith((":", "：")) for text in line.cells.values())
    return line.words == profile.cols and len(line.words) > max(2, filled * 2 - 1) and not lines.has_two_fields(line)


def _merit(line: Line, profile: Profile) -> float:
    """Labels count, and more so over figures and when they are common header words."""
    over = sum(col in profile.figure_cols for col in line.words)
    filled = sum(col in profile.kinds for col in (*line.words, *line.figures))
    merit = filled + over + lines.label_share(line) * len(line.cells)
    return merit / 2 if lines.fills_fields(line) else merit


def _covers(head: Head) -> bool:
    """Whether the header labels enough of the columns in use. Known header words need cover fewer."""
    labelled, profile = labelled_cols(head.lines), head.profile
    of_figures = len(labelled.intersection(profile.figure_cols)) / max(1, len(profile.figure_cols))
    of_all = len(labelled.intersection(profile.cols)) / len(profile.cols)
    needed = 0.5 if lines.label_share(head.widest) >= 0.3 else 0.7
    return of_figures == 1 or (of_figures >= 0.5 and of_all >= needed)


def _is_form(area: Area, head: Head, start: int) -> bool:
    """Whether the supposed header is only a line of a form or of a list of captions."""
    main, profile = head.widest, head.profile
    if len(profile.figure_cols) > 3 or lines.is_convincing(main):
        return False
    below = _wide(area.lines(head.body, min(profile.sample[-1] + 1, head.body + SAMPLE_ROWS)))
    fitting = sum(profile.fits(line) and not area.cued[line.at] for line in below)
    matched = any(row.cells.keys() == main.cells.keys() for row in below)
    if lines.fills_fields(main) and len(profile.figure_cols) == 1 and not matched:
        return True
    # A key to symbols, then numbered footnotes.
    if len(profile.cols) == 2 and any(map(lines.is_note, area.lines(head.body, profile.sample[0]))):
        return True
    if fitting * 3 < len(below) and lines.label_share(main) < 0.5:
        return True
    if fitting < 2 and not (profile.dated and len(profile.cols) > 2):
        above = _wide(area.lines(max(0, min(start, head.top - 4)), head.top)[-4:])
        return lines.is_wordy(main) or lines.is_form([*above, main, *below])
    return lines.is_form([main, *below])


def _wide(rows: list[Line]) -> list[Line]:
    return [line for line in rows if len(line.cells) > 1]


def _headless(area: Area, first: int) -> Head | None:
    """A head with no lines, where rows of like shape start at the position."""
    if first == len(area):
        return None
    profile = profile_at(area, first)
    sample = [area.line(at) for at in profile.sample[:8]]
    alike = sum(not profile.conflicts(line) and len(line.cells) * 2 > len(profile.cols) for line in sample)
    if not profile.figure_cols or lines.is_form(sample) or alike * 2 <= len(sample):
        return None
    return Head([], first, profile) if alike >= _fewest_rows(profile) else None


def _fewest_rows(profile: Profile) -> int:
    """How many like rows make a table without a header: one dated record does, but numbered notes do not."""
    if len(profile.figure_cols) > 1:
        return 1 if profile.date_col is not None and len(profile.cols) > 2 else 2
    return 8 if profile.figure_cols == profile.cols[:1] else 3


def _deepened(area: Area, head: Head, rows: list[Line]) -> Head:
    if not rows:
        return head
    body = rows[-1].at + 1
    return replace(head, lines=[*head.lines, *rows], body=body, profile=profile_at(area, next_figures(area, body)))


def _under_its_merges(area: Area, head: Head) -> list[Line]:
    """A row of figures beside the lower part of the stub's merged label belongs to the header."""
    below = area.lines(head.body, head.body + 2)
    if len(below) < 2 or merged_down_to(head.lines) != below[0].no or below[0].first <= below[1].first:
        return []
    return below[:1] if next_figures(area, below[1].at) < len(area) and not area.cued[head.body] else []


def _rates(area: Area, head: Head) -> list[Line]:
    """An unlabelled row of rates, over labelled rows of amounts, belongs to the header."""
    below = [area.line(at) for at in head.profile.sample if at > head.body]
    if head.profile.dated or not below or head.body != head.profile.sample[0]:
        return []
    line = area.line(head.body)
    if not lines.lists_rates(line) or any(row.first >= line.first for row in below[:3]):
        return []
    if any(col in head.profile.text_cols for col in line.cells) or next_figures(area, line.at + 1) == len(area):
        return []
    under = [row.cells[col] for row in below for col in line.figures if col in row.figures]
    return [line] if sum(map(lines.is_rate, under)) * 4 < len(under) else []


def _series_metadata(area: Area, head: Head) -> list[Line]:
    """The rows of a time series that give each column's dates and codes before the first period."""
    stub = head.profile.cols[0]
    if stub in area.line(head.profile.sample[0]).figures:
        return []
    below = area.lines(head.body, head.top + DEEPEST + 3)
    periods = [lines.lists_periods(line, [stub]) and bool(line.figures) for line in below]
    rows = below[: periods.index(True)] if True in periods else []
    if len(rows) < 2 or periods[len(rows) : len(rows) + 3] != [True] * 3:
        return []
    if not rows[-1].figures and lines.is_convincing(rows[-1]):
        return []
    dates = any(Kind.DATE in row.kinds.values() for row in rows)
    followed = next_figures(area, rows[-1].at + 1) < len(area)
    return rows if dates and followed and not any(area.gaps[row.at] for row in rows) else []
