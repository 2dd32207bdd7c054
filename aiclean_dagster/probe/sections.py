"""Tells section labels from line items that merely have no amounts."""

from itertools import pairwise

import numpy as np

from aiclean_dagster.domain.block import Content, RowRole
from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.area import Line
from aiclean_dagster.probe.body import Body
from aiclean_dagster.probe.kinds import Kind

# How many rows with figures show what a line item looks like.
_PEERS = 300


def find_sections(body: Body) -> None:
    """A label alone is a section if it is set differently from the items, or if such labels divide the table."""
    bare = [row for row in np.flatnonzero(body.settled_by("no_amounts")).tolist() if _is_label_alone(body, row)]
    if not bare:
        return
    data = np.flatnonzero(body.having(RowRole.DATA))
    items = np.setdiff1d(data, bare)
    styles = {_style(body.line(row)) for row in items[:_PEERS].tolist()}
    dividing = len(bare) > 1 and bare[0] == data[0] and all(b - a > 2 for a, b in pairwise([*bare, data[-1] + 2]))
    # Where the stub has no header, the label over its first entry is one, or a section's.
    dividing |= bare == [data[0]] and not body.headers[0].path and bool(body.measures)
    for row in bare:
        if row < data[-1] and (dividing or _is_set_apart(body, row, styles)):
            body.settle(row, "section_label")


def is_line_item(body: Body, line: Line) -> bool:
    """Whether a lone label at the foot of the table is like the items above it."""
    above = body.area.lines(max(body.start, line.at - _PEERS), line.at)
    peers = [peer for peer in above if _style(peer) == _style(line)]
    if not peers or len(line.text) > 1.5 * max(len(peer.cells[peer.first]) for peer in above) + 2:
        return False
    if line.last_col(line.first) > max(peer.last_col(peer.first) for peer in peers):
        return False
    if (
        line.figures
        or wording.enumerator(line.text)
        or any(len(peer.cells) < len(body.profile.usual) for peer in peers)
    ):
        return True
    brief = len(line.text) <= max(len(peer.cells[peer.first]) for peer in peers)
    return (
        brief
        and len(body.headers) - len(body.measures) <= 2
        and not wording.is_field(line.text)
        and not lines.has_colon(line.text)
    )


def _is_label_alone(body: Body, row: int) -> bool:
    """One label, or one with its translation or its heading, and no mark where an amount would be."""
    line = body.line(row)
    if body.area.under_merge[line.at] and line.first > body.headers[0].col:
        return False
    if len(line.cells) == 1:
        return len(body.profile.cols) > 1
    if lines.repeats_units(line) and line.first in body.measures:
        return True
    return bool(body.measures) and len(line.cells) == len(line.words) == 2 == len(body.cols_of(Content.TEXT))


def _is_set_apart(body: Body, row: int, styles: set[tuple[object, ...]]) -> bool:
    line, below = body.line(row), body.line(row + 1)
    text = line.cells[line.first]
    if wording.says("sub_item", text) or wording.says("sub_item", below.cells[below.first]):
        return False
    if (
        wording.says("section", text)
        or line.last_col(line.first) >= min(body.measures or [body.profile.cols[-1]]) > line.first
    ):
        return True
    if below.first == line.first and below.indent < line.indent and not text.endswith((":", "：")):
        return False
    # The items of a list that has no amounts at all are no sections of one another.
    return _style(line) not in styles and _style(line) != _style(below) and not _has_bare_twin(body, row)


def _has_bare_twin(body: Body, row: int) -> bool:
    return row > 0 and body.signal(row - 1) == "no_amounts" and _style(body.line(row - 1)) == _style(body.line(row))


def _style(line: Line) -> tuple[object, ...]:
    text = line.cells[line.first]
    return (
        line.first,
        line.kinds[line.first] is Kind.NUMBER,
        line.indent,
        wording.enumerator(text),
        text.endswith((":", "：")),
    )
