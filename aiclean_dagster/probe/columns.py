"""Describes a table's columns: the path of each through the header, and what it holds."""

import numpy as np

from aiclean_dagster.domain.block import Content, Header
from aiclean_dagster.domain.units import unit_named
from aiclean_dagster.probe import paths, wording
from aiclean_dagster.probe.area import Area, Line
from aiclean_dagster.probe.extent import Frame
from aiclean_dagster.probe.kinds import Kind
from aiclean_dagster.probe.profile import is_day

# An unlabelled whole number this long is an account or a phone.
_CODE_DIGITS = 11


def describe_columns(area: Area, frame: Frame) -> list[Header]:
    """One for each column that has a header cell, or any cell under the header."""
    head = frame.head
    own = {col for line in head.lines for col in line.cells}
    filled = area.kinds[:, head.body : frame.stop].max(axis=1, initial=0).tolist()
    cols = [col for col, used in zip(area.cols, filled, strict=True) if used or col in own]
    sample = [area.line(at) for at in head.profile.sample[:3]]
    return [
        Header(
            col=col,
            path=path,
            content=_content(area, frame, col, path, [line for line in sample if col in line.cells]),
            period=tuple(filter(wording.is_period, path)),
            shared=bool(path) and col not in own,
        )
        for col, path in paths.flatten(head.lines, cols, head.profile).items()
    ]


def _content(area: Area, frame: Frame, col: int, path: tuple[str, ...], sample: list[Line]) -> Content:
    profile = frame.head.profile
    kind = _kind(area, frame, col, sample)
    if kind is Kind.DATE or col == profile.date_col or (sample and all(_is_date(line, col, path) for line in sample)):
        return Content.DATE
    if kind is not Kind.NUMBER:
        return Content.TEXT if kind else Content.NOTHING
    if _is_code(path, [line.cells[col] for line in sample], first=[col] == profile.cols[:1]):
        return Content.CODE
    return Content.ROW_TOTAL if path and wording.is_word("row_total", path[-1]) else Content.MEASURE


def _kind(area: Area, frame: Frame, col: int, sample: list[Line]) -> Kind:
    """The profile's kind, unless that saw only marks or a total word there: then that of the whole column."""
    kind = frame.head.profile.kinds.get(col, Kind.EMPTY)
    if kind > Kind.MARK and not (len(sample) == 1 and sample[0].kinds[col] is Kind.CUE):
        return kind
    counts = np.bincount(area.kinds_in([col], frame.head.body, frame.stop)[0], minlength=len(Kind))
    counts[[Kind.EMPTY, Kind.MARK, Kind.CUE]] = 0
    return Kind(int(counts.argmax()))


def _is_date(line: Line, col: int, path: tuple[str, ...]) -> bool:
    return is_day(line, col) and (not path or wording.is_code(path[-1]))


def _is_code(path: tuple[str, ...], texts: list[str], first: bool) -> bool:
    """Whether its numbers name things: by its header, or as years or a count of the rows at the left."""
    if first and texts and (texts in (["1", "2", "3"], ["0", "1", "2"]) or all(map(wording.is_period, texts))):
        return True
    if not path:
        return any(len(text) >= _CODE_DIGITS and text.isdigit() for text in texts)
    # "no." heads the row numbers at the left of a table, and a count anywhere else.
    return wording.is_code(path[-1]) and (first or not unit_named(path[-1]))
