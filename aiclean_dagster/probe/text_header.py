"""Finds a header that has no figures to go by: over text, over a single column, or over nothing."""

import re
from itertools import takewhile

import numpy as np

from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.area import Area, Line
from aiclean_dagster.probe.growth import grow
from aiclean_dagster.probe.head import DEEPEST, Head, labelled_cols
from aiclean_dagster.probe.profile import SAMPLE_ROWS, profile_of

# How many rows, at the start of a long run of words, may be a header.
CANDIDATES = 40
_LONGEST_FORM = 30


def head_over_text(area: Area, start: int, stop: int, alone: bool) -> Head | None:
    """The head of a table of text between the two positions. `alone` says that no table of figures follows."""
    wide = [area.line(start + at) for at in np.flatnonzero(area.widths[start:stop] > 1)[:CANDIDATES].tolist()]
    for index, line in enumerate(wide):
        if len(line.words) < 2 or lines.is_apart(line):
            continue
        below = list(takewhile(lambda row: not _opens_another(area, row), wide[index + 1 :]))
        # Long cells are a form's values, or the questions of a survey over its short answers.
        wordy = lines.is_wordy(line) and (line.at > 0 or len(below) < 3 or any(map(lines.is_wordy, below[:3])))
        if wordy or not _opens_text(area, line, below, alone):
            continue
        rows = [row.at for row in below[:SAMPLE_ROWS] if not lines.is_caption(row) or _fills(row, line)]
        profile = profile_of(area, rows[1:] or rows)
        if _is_like(line, below):
            return Head([], line.at, profile)
        found = grow(area, line, profile, start, min(stop, line.at + DEEPEST))
        return Head(found, found[-1].at + 1, profile, "labels_over_text")
    return None


def head_of_list(area: Area) -> Head | None:
    """The head of a single column: a label over short entries, or figures alone."""
    for line in area.lines(0, CANDIDATES):
        entries = area.lines(line.at + 1, line.at + 1 + SAMPLE_ROWS)
        if len(entries) < 2 or any(list(entry.cells) != [line.first] for entry in (line, *entries)):
            continue
        profile = profile_of(area, [entry.at for entry in entries])
        if line.figures and profile.figure_cols:
            return Head([], line.at, profile)
        if any(lines.is_wordy(entry) or lines.is_apart(entry) for entry in (line, *entries[:-1])):
            continue
        labelled = wording.is_label(line.text) and not wording.is_label(entries[0].text) and not area.gaps[line.at + 2]
        if labelled or (entries[0].figures and profile.figure_cols) or len(area) - line.at > CANDIDATES * 3:
            return Head([line], line.at + 1, profile, "labels_over_text")
    return None


def _fills(row: Line, header: Line) -> bool:
    return row.cells.keys() == header.cells.keys() and not lines.has_colon(row.text)


def _opens_another(area: Area, line: Line) -> bool:
    return area.is_parted(line.at) and lines.label_share(line) == 1


def _opens_text(area: Area, line: Line, below: list[Line], alone: bool) -> bool:
    """Whether the row starts a table, given the rows of several cells under it."""
    labelled = labelled_cols([line])
    plain = [row for row in below[:SAMPLE_ROWS] if not lines.is_caption(row)][:8]
    rows = [row for row in plain if len(labelled.intersection(row.cells)) * 3 > len(row.cells) * 2]
    if len(rows) * 2 <= len(plain):
        return alone and _heads_nothing(area, line, plain)
    if lines.label_share(plain[0]) > lines.label_share(line) + 0.25 and len(plain[0].cells) >= len(line.cells):
        return False
    if lines.is_convincing(line):
        blank_form = lines.is_form(rows) and min(map(lines.label_share, rows)) > 0.5
        return not blank_form and (alone or len(rows) > 1)
    return not _is_amid_its_like(area, line) and _has_enough_rows(area, line, below, alone)


def _heads_nothing(area: Area, line: Line, remarks: list[Line]) -> bool:
    """Whether the row is a header although no rows follow it, only a remark or two."""
    width = len(line.cells)
    if remarks:
        return lines.is_convincing(line) and width > 3 and all(len(row.cells) < 4 for row in remarks)
    long = width > 5 and lines.label_share(line) > 0.3 and not lines.fills_fields(line)
    return lines.is_convincing(line) or long or (width > 2 and len(area) == 1)


def _is_amid_its_like(area: Area, line: Line) -> bool:
    """Whether the row above is of the same sort, so that this one starts nothing."""
    if not line.at or area.gaps[line.at]:
        return False
    above = area.line(line.at - 1)
    if len(above.cells) > 1 and lines.alternates(above) and lines.alternates(line):
        return True
    return above.cells.keys() == line.cells.keys() and not lines.is_caption(above)


def _has_enough_rows(area: Area, line: Line, below: list[Line], alone: bool) -> bool:
    """With no header words to go by, two columns are more often captions or a key than a table."""
    if len(below) > _LONGEST_FORM:
        return True
    if lines.is_form([line, *below]):
        return False
    pairs = len(line.cells) == 2
    if _is_like(line, below):
        return len(below) > (20 if pairs else 4)
    if not alone:
        return len(below) > (10 if pairs else 2)
    return len(below) > 2 or lines.label_share(line) >= 0.5 or len(area) == len(below) + 1


def _is_like(line: Line, below: list[Line]) -> bool:
    """Whether some cell is numbered as the two under it are, like A001 over A002: then the row is no header."""
    shapes = [{(col, re.sub(r"\d", "9", text)) for col, text in row.cells.items()} for row in (line, *below[:2])]
    return bool(below) and any("9" in shape for _, shape in set.intersection(*shapes)) and not lines.is_convincing(line)
