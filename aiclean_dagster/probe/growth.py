"""Grows a header from its best row to the rows above and below that belong with it."""

from collections.abc import Sequence

from aiclean_dagster.domain.units import unit_named
from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.area import Area, Line
from aiclean_dagster.probe.profile import Profile

_DEEPEST = 12


def grow(area: Area, main: Line, profile: Profile, start: int, stop: int) -> list[Line]:
    """The header's rows, all between the two positions."""
    found = _grow_up(area, [main], profile, start)
    pending: list[Line] = []
    for line in area.lines(main.at + 1, min(stop, main.at + _DEEPEST)):
        pending.append(line)
        if _continues(area, found, line, profile):
            found, pending = found + pending, []
        elif len(line.cells) > 1 or len(pending) > 2:
            break
    return found if found[-1] is main else _grow_up(area, found, profile, start)


def _grow_up(area: Area, header: list[Line], profile: Profile, start: int) -> list[Line]:
    for at in range(header[0].at - 1, max(start, header[-1].at - _DEEPEST) - 1, -1):
        if not _precedes(area, area.line(at), header, profile):
            break
        header = [area.line(at), *header]
    return header


def labelled_cols(header: Sequence[Line]) -> set[int]:
    """The columns that lie under a cell of the header."""
    return {col for line in header for first in line.cells for col in range(first, line.last_col(first) + 1)}


def _is_complete(header: Sequence[Line], profile: Profile) -> bool:
    """Whether every column of figures already has a label that tells it from the others."""
    cols = profile.figure_cols or profile.cols
    paths = {tuple(line.cells.get(col) for line in header) for col in cols if any(col in line.cells for line in header)}
    # A record list may well have one blank or doubled header.
    return len(paths) >= len(cols) - (profile.date_col is not None and len(cols) > 3 and not _spans(header[-1]))


def _spans(line: Line) -> bool:
    return any(line.last_col(col) > col for col in line.cells)


def _reaches(header: Sequence[Line], line: Line) -> bool:
    return any(bottom >= line.no for above in header for bottom, _ in above.merged.values())


def _continues(area: Area, header: list[Line], line: Line, profile: Profile) -> bool:
    """Whether the row under the header so far is more of the header."""
    if lines.is_rule(line) or line.cells == header[0].cells or lines.is_caption(line) and line.first <= header[0].first:
        return False
    if _reaches(header, line):
        return True
    complete = _is_complete(header, profile)
    stub = [text for col, text in line.cells.items() if col in profile.text_cols]
    if line.figures:
        if (
            line.figures == profile.cols[:1]
            or line.first in line.figures
            and [line.first] == profile.cols[:1]
            and complete
        ):
            return False
        numbered = all(wording.says("column_numbers", text) for text in stub)
        if lines.lists_periods(line, line.figures) and len({line.cells[col] for col in line.figures}) > 1:
            return numbered or all(map(wording.is_label, stub)) and profile.date_col is None or not complete
        return numbered and (lines.counts_up(line) or not complete) or not complete and lines.label_share(line) > 0.5
    over = [col for col in line.words if col in profile.figure_cols]
    if not over:
        return _fills_holes(header, line) or _translates(header, line) and lines.label_share(line) >= 0.5
    if len(line.cells) == 1:
        return not _is_centred_section(area, line) and not lines.is_note(line) and line.first != profile.cols[0]
    if all(text[0] in "(（[" for text in line.cells.values()):
        return True
    if not complete or not stub and profile.date_col is None or lines.label_share(line) >= 0.5:
        return True
    if _translates(header, line) and lines.label_share(line) >= 0.2:
        return True
    distinct = len({line.cells[col] for col in over})
    return profile.date_col is None and distinct > 1 and len(over) == len(profile.figure_cols)


def _fills_holes(header: list[Line], line: Line) -> bool:
    """Whether its labels stand only where the header has none, or under the cells that span."""
    own = {col for above in header for col, text in above.cells.items() if not text.endswith((":", "："))}
    holes = [col for col in line.cells if col not in own]
    if len(holes) == len(line.cells):
        return lines.label_share(line) > 0.5 and not wording.is_period(line.text) and not lines.has_colon(line.text)
    return bool(holes) and header[0].first < line.first and lines.label_share(line) >= 0.5


def _translates(header: list[Line], line: Line) -> bool:
    chinese = wording.HAN.search(line.text) is not None
    return len(line.cells) > 1 and (wording.HAN.search(header[-1].text) is not None) != chinese


def _is_centred_section(area: Area, line: Line) -> bool:
    """Whether a lone label over the figures spans them, or has a fellow further down."""
    if line.last_col(line.first) > line.first + 1:
        return True
    start = line.at + _DEEPEST // 4
    alone = (area.widths[start : start + 200] == 1) & (area.kinds_in([line.first], start, start + 200)[0] != 0)
    fellows = (area.line(start + offset) for offset in alone.nonzero()[0].tolist())
    return any(
        fellow.at + 1 < len(area) and area.figured[fellow.at - 1 : fellow.at + 2 : 2].all() for fellow in fellows
    )


def _precedes(area: Area, line: Line, header: list[Line], profile: Profile) -> bool:
    """Whether the row over the header so far is more of the header."""
    if line.no in area.header_rows:
        return True
    if any(line.last_row(col) >= header[0].no for col in line.cells) and not _is_banner(line, profile):
        return True
    if lines.is_rule(line) or lines.is_caption(line) or lines.is_note(line) or lines.states_unit(line):
        return False
    if line.figures and not lines.lists_periods(line, line.figures) and not lines.counts_up(line):
        return False
    if len(line.cells) == 1:
        return not area.gaps[header[0].at] and _heads_alone(line, header, profile)
    complete = _is_complete(header, profile)
    if complete and (area.gaps[header[0].at] or lines.alternates(line)):
        return False
    spanners = [col for col in line.cells if line.last_col(col) > col or wording.is_period(line.cells[col])]
    if profile.date_col is not None or not profile.figure_cols:
        widest = max(len(below.cells) for below in header)
        labelled = lines.label_share(line) >= 0.5 or len(spanners) == len(line.cells) or len(line.cells) >= widest
        return not complete and _aligns(line, header) or labelled and (len(spanners) > 1 or _is_full(line, header))
    over = sum(col in profile.figure_cols for col in labelled_cols([line]))
    return (over > 0 or lines.label_share(line) > 0.5) and not _is_title_pair(line, header, complete)


def _is_banner(line: Line, profile: Profile) -> bool:
    return bool(profile.cols) and line.first <= profile.cols[0] < profile.cols[-1] <= line.last_col(line.first)


def _aligns(line: Line, header: list[Line]) -> bool:
    return not any(map(lines.has_colon, line.cells.values())) and (lines.label_share(line) >= 0.3 or _spans(line))


def _is_full(line: Line, header: list[Line]) -> bool:
    """Whether it has a cell over nearly every label, or in a column that has none."""
    own = {col for below in header for col in below.cells}
    return len(own.intersection(line.cells)) >= 0.8 * len(own) or line.first < min(own) and len(line.cells) > 2


def _is_title_pair(line: Line, header: list[Line], complete: bool) -> bool:
    """Whether it is a title or a caption with a unit, a date or a code off to the right."""
    texts = list(line.cells.values())
    if line.first > min(below.first for below in header) or _is_full(line, header):
        return False
    titled = len(texts[0]) > wording.LABEL_LENGTH / 2 or any(map(lines.has_colon, texts))
    return titled or complete and not wording.is_label(texts[0]) and not all(line.last_col(c) > c for c in line.cells)


def _heads_alone(line: Line, header: list[Line], profile: Profile) -> bool:
    """Whether a lone cell is the stub's label or spans some columns, and is not a title."""
    col, text = line.first, line.text
    if _is_banner(line, profile) or not profile.cols:
        return False
    if col not in profile.figure_cols or col == profile.cols[0]:
        if col not in labelled_cols(header) and col in profile.cols:
            return wording.is_label(text) and len(wording.stem(text)) <= 8
        return col > profile.cols[0] and 0 < line.last_col(col) - col < len(profile.cols) / 2
    if col not in labelled_cols(header):
        return True
    if line.last_col(col) > col:
        return not wording.is_period(text) or profile.date_col is None and line.at > 0
    measures = [col for col in profile.figure_cols if lines.lists_periods(header[0], [col])] or profile.figure_cols
    spans_all = col == measures[0] and not unit_named(text)
    return profile.date_col is None and (spans_all or not _is_complete(header, profile) and not unit_named(text))
