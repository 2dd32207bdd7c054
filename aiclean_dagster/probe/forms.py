"""Knows the forms that have a table's shape: lists of names with their values, and grids of prose."""

from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.area import Line
from aiclean_dagster.probe.body import Body
from aiclean_dagster.probe.kinds import Kind

_LONGEST = 40


def is_form(body: Body) -> bool:
    """Whether it is a grid of prose, or pairs whose values are words, numbers and dates all at once."""
    kinds = {line.kinds[line.figures[0]] for line in _mixed_pairs(body) if line.figures}
    return kinds == {Kind.NUMBER, Kind.DATE} or _is_prose_grid(body)


def may_be_form(body: Body) -> bool:
    """Whether it is pairs of mixed values, so that what was taken for its header may be only the first pair."""
    return bool(body.frame.head.lines and _mixed_pairs(body))


def _mixed_pairs(body: Body) -> list[Line]:
    """The rows of a short list of names beside both figures and unlike words, with no header word over them."""
    header = body.frame.head.lines
    if len(body.profile.cols) != 2 or len(body) > _LONGEST or len(header) > 1:
        return []
    names, values = body.profile.cols
    if any(values not in line.words or wording.is_label(line.cells[values]) for line in header):
        return []
    rows = [line for line in (*header, *_rows(body)) if list(line.cells) == [names, values]]
    if any(names not in line.words for line in rows) or len({line.cells[names] for line in rows}) < len(rows):
        return []
    words = {line.cells[values] for line in rows if values in line.words}
    mixed = len(words) >= max(2, len(rows) / 3) and sum(bool(line.figures) for line in rows) > 1
    return rows if mixed else []


def _is_prose_grid(body: Body) -> bool:
    """Whether headings such as Strengths and Weaknesses have more of their kind further down, as a SWOT sheet has."""
    header = body.frame.head.lines
    if len(body) > _LONGEST or body.measures or not any(map(_heads_quadrants, header)):
        return False
    return any(map(_heads_quadrants, _rows(body)))


def _heads_quadrants(line: Line) -> bool:
    return sum(wording.is_word("quadrant", text) for text in line.cells.values()) == 2 and not lines.is_wordy(line)


def _rows(body: Body) -> list[Line]:
    return body.area.lines(body.start, body.stop)
