"""Tells section labels from line items that merely have no amounts."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from aiclean_dagster.domain.block import Content, RowRole
from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.area import Line
from aiclean_dagster.probe.body import Body
from aiclean_dagster.probe.kinds import Kind

# How many rows with figures show what a line item looks like.
_PEERS = 300


class _Style(NamedTuple):
    """How a row's label is set."""

    col: int
    numeric: bool
    indent: int
    enumerator: str
    colon: bool


def find_sections(body: Body) -> None:
    """A label alone is a section if it is set differently from the items, or if such labels divide the table."""
    bare = [row for row in np.flatnonzero(body.settled_by("no_amounts")).tolist() if _is_label_alone(body, row)]
    if not bare:
        return
    data = np.flatnonzero(body.having(RowRole.DATA))
    styles = {_style(body.line(row)) for row in np.setdiff1d(data, bare)[:_PEERS].tolist()}
    dividing = bare[0] == data[0] and _divide(body, bare, int(data[-1]), styles)
    sections = [row for row in bare if row < data[-1] and (dividing or _is_set_apart(body, row, styles))]
    body.settle(sections, "section_label")


def is_line_item(body: Body, line: Line) -> bool:
    """Whether a lone label at the foot of the table is like the items above it."""
    peers = [
        peer for peer in body.area.lines(max(body.start, line.at - _PEERS), line.at) if _style(peer) == _style(line)
    ]
    if not peers or line.last_col(line.first) > max(peer.last_col(peer.first) for peer in peers):
        return False
    longest = max(len(peer.cells[peer.first]) for peer in peers)
    others_bare = any(len(peer.cells) < len(body.profile.usual) for peer in peers)
    if line.figures or wording.enumerator(line.text) or others_bare:
        return len(line.text) <= 2 * longest + 2
    accounts = len(body.headers) - len(body.measures) <= 2
    return accounts and len(line.text) <= longest and not wording.is_field(line.text) and not lines.has_colon(line.text)


def is_among_periods(body: Body, line: Line) -> bool:
    """Whether it opens with words in a stub that lists years or months."""
    if not body.sample or line.first != body.profile.cols[0] or any(map(str.isdigit, line.cells[line.first])):
        return False
    periods = sum(lines.lists_periods(other, [line.first]) for other in body.sample) * 2 > len(body.sample)
    return periods and line.first in line.words and not wording.is_period(line.cells[line.first])


def _divide(body: Body, bare: list[int], last: int, styles: set[_Style]) -> bool:
    """Whether lone labels, the first at the top, each head a run of items that do not share their numbering."""
    first = _style(body.line(bare[0]))
    if first.enumerator and first in styles:
        return False
    if len(bare) == 1:
        # Where the stub has no header, the label over its first entry is one, or a section's.
        return not body.headers[0].path and bool(body.measures)
    return all(below - above > 2 or _is_across(body, body.line(above)) for above, below in pairwise([*bare, last + 2]))


def _is_across(body: Body, line: Line) -> bool:
    """Whether its label is merged over the figures."""
    return line.first < min(body.measures or body.profile.cols[-1:]) <= line.last_col(line.first)


def _is_label_alone(body: Body, row: int) -> bool:
    """One label, or one with its translation or its heading, and no mark where an amount would be."""
    line = body.line(row)
    if body.area.under_merge[line.at] and line.first > body.headers[0].col:
        return False
    if len(line.cells) == 1:
        return len(body.profile.cols) > (1 if line.first <= body.headers[0].col else 2)
    if lines.repeats_units(line) and line.first in body.measures:
        return True
    return bool(body.measures) and len(line.cells) == len(line.words) == 2 == len(body.cols_of(Content.TEXT))


def _is_set_apart(body: Body, row: int, styles: set[_Style]) -> bool:
    line, below = body.line(row), body.line(row + 1)
    text, style = line.cells[line.first], _style(line)
    if wording.says("sub_item", text) or wording.says("sub_item", below.cells[below.first]):
        return False
    if _is_across(body, line) or is_among_periods(body, line) or wording.says("section", text):
        return True
    if below.first == line.first and below.indent < line.indent and not style.colon:
        return False
    # Items of one list that all lack amounts are no sections of one another.
    twin = row > 0 and body.signal(row - 1) == "no_amounts" and _style(body.line(row - 1)) == style
    return style not in styles and style != _style(below) and not twin


def _style(line: Line) -> _Style:
    text = line.cells[line.first]
    numeric = line.kinds[line.first] is Kind.NUMBER
    return _Style(line.first, numeric, line.indent, wording.enumerator(text), text.endswith((":", "：")))
