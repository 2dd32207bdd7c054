"""Flattens a header's rows into one path of labels for each column."""

import re
from collections.abc import Sequence
from itertools import pairwise

from aiclean_dagster.domain.units import unit_named
from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.area import Line
from aiclean_dagster.probe.profile import Profile

_BREAK_IN_HAN = re.compile(r"(?<=[\u4e00-\u9fff])\s*\n\s*(?=[\u4e00-\u9fff(（])")


def flatten(header: Sequence[Line], cols: Sequence[int], profile: Profile) -> dict[int, tuple[str, ...]]:
    """Each column's labels from the top down. A word that is broken over several rows is put together again."""
    rows = [line for line in header if not lines.is_rule(line)]
    if len(rows) > 1 and _numbers_columns(rows[-1], rows[:-1], profile):
        rows.pop()
    levels: dict[int, list[tuple[str, bool]]] = {col: [] for col in cols}
    edges: set[int] = set()
    for index, line in enumerate(rows):
        spans = _spans(line, rows[index + 1 :], cols, edges, profile)
        if index and _is_unit_of_all(line, rows[index - 1], profile):
            spans = {line.first: [col for col in cols if col >= line.first]}
        for first, covered in spans.items():
            text = " ".join(_BREAK_IN_HAN.sub("", line.cells[first]).split())
            shared = len(covered) > 1 or line.cells[first] in (line.cells.get(first - 1), line.cells.get(first + 1))
            for col in covered:
                levels[col].append((text, shared))
            edges |= {covered[0], covered[-1] + 1} if covered else set()
    return {col: _path(found) for col, found in levels.items()}


def _numbers_columns(line: Line, above: Sequence[Line], profile: Profile) -> bool:
    """Whether the row only numbers columns that have labels already, as 栏次 1 2 3 does."""
    paths = {tuple(row.cells.get(col) for row in above) for col in line.figures if any(col in r.cells for r in above)}
    return lines.counts_up(line) and len(paths) == len(line.figures) and len(profile.cols) > 2


def _is_unit_of_all(line: Line, above: Line, profile: Profile) -> bool:
    """Whether a unit stands alone under the first of a row of periods."""
    alone = list(line.cells) == profile.figure_cols[:1] and unit_named(line.text) is not None
    return alone and lines.lists_periods(above, profile.figure_cols)


def _spans(
    line: Line, below: Sequence[Line], cols: Sequence[int], edges: set[int], profile: Profile
) -> dict[int, list[int]]:
    """The columns that each cell of the row stands over, whether it is merged or only looks so."""
    spans = {first: [col for col in cols if first <= col <= line.last_col(first)] for first in line.cells}
    if not below:
        return spans
    beneath = {col for row in below for col in row.cells}
    loose = [first for first in line.cells if first not in line.merged and first in cols]
    groups = _repeating_groups(below[0], cols)
    centred = [[first for first in line.cells if first in group] for group in groups]
    if groups and all(len(firsts) == 1 and firsts[0] in loose for firsts in centred):
        return spans | {firsts[0]: group for firsts, group in zip(centred, groups, strict=True)}
    for first in loose:
        is_stub = first == cols[0] and (first not in beneath or (first in profile.text_cols and profile.figure_cols))
        if is_stub or (first not in beneath and (first not in profile.figure_cols or profile.dated)):
            continue
        for col in cols[cols.index(first) + 1 :]:
            if col in line.cells or col in edges or col not in beneath:
                break
            spans[first].append(col)
    return spans


def _repeating_groups(line: Line, cols: Sequence[int]) -> list[list[int]]:
    """The runs of columns in which the row's labels repeat: 男 女, 男 女."""
    texts = list(line.cells.values())
    opener = next((text for text in texts if texts.count(text) > 1), None)
    starts = [col for col, text in line.cells.items() if text == opener]
    stops = [2 * starts[-1] - starts[-2]] if len(starts) > 1 else []
    return [[col for col in cols if start <= col < stop] for start, stop in pairwise([*starts, *stops])]


def _path(levels: list[tuple[str, bool]]) -> tuple[str, ...]:
    path: list[str] = []
    joinable = False
    for text, shared in levels:
        if path and text == path[-1]:
            continue
        apart = bool(unit_named(text)) or wording.is_period(text) or not any(map(str.isalpha, text))
        chinese = wording.is_chinese(text)
        if joinable and not apart and not shared and chinese == wording.is_chinese(path[-1]):
            path[-1] += text if chinese else " " + text
        else:
            path.append(text)
        joinable = not apart and not shared
    return tuple(path)
