"""Grows a header from its best row to the rows above and below that belong with it."""

from collections.abc import Sequence

from aiclean_dagster.domain.units import unit_named
from aiclean_dagster.probe import lines, wording
from aiclean_dagster.probe.area import Area, Line
from aiclean_dagster.probe.head import DEEPEST, labelled_cols, merged_down_to
from aiclean_dagster.probe.profile import Profile

_SECTION_ROWS = 200


def grow(area: Area, main: Line, profile: Profile, start: int, stop: int) -> list[Line]:
    """The header's rows, all between the two positions."""
    header = _grow_up(area, [main], profile, start)
    pending: list[Line] = []
    for line in area.lines(main.at + 1, min(stop, main.at + DEEPEST)):
        # A lone word, such as the stub's label, is header if more of the header follows it.
        pending.append(line)
        if _is_banner(line, profile) and not lines.is_apart(line):
            break
        if _continues(area, header, line, profile):
            header, pending = header + pending, []
        elif len(line.cells) > 1 or len(pending) > 2:
            break
    return header if header[-1] is main else _grow_up(area, header, profile, start)


def _grow_up(area: Area, header: list[Line], profile: Profile, start: int) -> list[Line]:
    for at in range(header[0].at - 1, max(start, header[-1].at - DEEPEST) - 1, -1):
        if not _precedes(area, area.line(at), header, profile):
            break
        header = [area.line(at), *header]
    return header


def _is_complete(header: Sequence[Line], profile: Profile) -> bool:
    """Whether every column of figures already has a label that tells it from the others."""
    cols = profile.figure_cols or profile.cols
    paths = {tuple(line.cells.get(col) for line in header) for col in cols} - {(None,) * len(header)}
    # A list of records may well have one blank or doubled header.
    spared = profile.dated and len(cols) > 3 and not header[-1].spanners
    return len(paths) >= len(cols) - spared


def _continues(area: Area, header: list[Line], line: Line, profile: Profile) -> bool:
    """Whether the row under the header so far is more of the header."""
    if (
        lines.is_rule(line)
        or line.cells == header[0].cells
        or (lines.is_caption(line) and line.first <= header[0].first)
    ):
        return False
    if _is_under_merged_label(area, header, line, profile) or lines.lists_units(line):
        return True
    if _labels_stub(header, line, profile):
        return True
    if is_merged_into_data(area, line, profile):
        return False
    if line.figures:
        return _figures_continue(header, line, profile)
    if not any(col in profile.figure_cols for col in line.words):
        return _fills_holes(header, line) or (_translates(header, line) and lines.label_share(line) >= 0.5)
    if len(line.cells) == 1:
        return line.first != profile.cols[0] and not lines.is_note(line) and not _is_centred_section(area, line)
    return not _is_complete(header, profile) or _adds_labels(header, line, profile)


def _labels_stub(header: list[Line], line: Line, profile: Profile) -> bool:
    """Whether the row only names the stub, as GEO (Labels) does under a row of years."""
    if line.at != header[-1].at + 1 or not any(lines.lists_periods(row, list(row.cells)[-1:]) for row in header):
        return False
    return all(col in profile.text_cols and wording.says("stub_label", text) for col, text in line.cells.items())


def _is_under_merged_label(area: Area, header: list[Line], line: Line, profile: Profile) -> bool:
    """A label that is merged on down the side of the data, as on a form, makes no row a part of the header."""
    data = area.line(profile.sample[0]).no if profile.sample else area.box.last_row
    return any(line.no <= above.last_row(col) <= data for above in header for col in above.cells)


def is_merged_into_data(area: Area, line: Line, profile: Profile) -> bool:
    """Whether a cell of the row is merged down past the first row of figures."""
    return bool(profile.sample) and merged_down_to([line]) > area.line(profile.sample[0]).no


def _figures_continue(header: list[Line], line: Line, profile: Profile) -> bool:
    """Whether the row's figures are years or column numbers."""
    complete = _is_complete(header, profile)
    if line.figures[:1] == profile.cols[:1] and (complete or len(line.figures) == 1):
        return False
    stub = [text for col, text in line.cells.items() if col in profile.text_cols]
    stubless = all(wording.says("column_numbers", text) for text in stub)
    if lines.lists_periods(line, line.figures) and len({line.cells[col] for col in line.figures}) > 1:
        names_stub = line.first not in labelled_cols(header) and all(map(wording.is_label, stub))
        return stubless or not complete or names_stub
    if complete:
        return stubless and lines.counts_up(line)
    return stubless or lines.label_share(line) > 0.5


def _adds_labels(header: list[Line], line: Line, profile: Profile) -> bool:
    """Whether words over the figures, under a header that is complete without them, are no damaged record."""
    share = lines.label_share(line)
    if share * len(line.cells) >= max(2, len(line.cells) / 2) or all(text[0] in "(（[" for text in line.cells.values()):
        return True
    if _translates(header, line) and share >= 0.2:
        return True
    over = [line.cells[col] for col in line.words if col in profile.figure_cols]
    stubless = not any(col in profile.text_cols for col in line.cells)
    # A second entry in the stub starts a row of data: 品牌 under 参数.
    codes = line.first not in labelled_cols(header) or line.text.isascii()
    return not profile.dated and (stubless or (codes and len(set(over)) > 1 and len(over) == len(profile.figure_cols)))


def _fills_holes(header: list[Line], line: Line) -> bool:
    """Whether its labels stand only where the header has none, or under the cells that span."""
    own = {col for above in header for col, text in above.cells.items() if not text.endswith((":", "："))}
    holes = [col for col in line.cells if col not in own]
    if len(holes) == len(line.cells):
        return lines.label_share(line) > 0.5 and not wording.is_period(line.text) and not lines.has_colon(line.text)
    return bool(holes) and header[0].first < line.first and lines.label_share(line) >= 0.5


def _translates(header: list[Line], line: Line) -> bool:
    return len(line.cells) > 1 and wording.is_chinese(header[-1].text) != wording.is_chinese(line.text)


def _is_centred_section(area: Area, line: Line) -> bool:
    """Whether a lone label over the figures spans them, or has a fellow between rows of figures further down."""
    if line.last_col(line.first) > line.first + 1:
        return True
    start, stop = line.at + 1, min(len(area), line.at + _SECTION_ROWS)
    lone = (area.widths[start:stop] == 1) & (area.kinds_in([line.first], start, stop)[0] != 0)
    figured = area.figured[start:stop]
    return bool((lone[1:-1] & figured[:-2] & figured[2:]).any())


def _precedes(area: Area, line: Line, header: list[Line], profile: Profile) -> bool:
    """Whether the row over the header so far is more of the header."""
    if line.no in area.header_rows or (merged_down_to([line]) >= header[0].no and not _is_banner(line, profile)):
        return True
    if lines.is_apart(line) or (
        line.figures and not (lines.lists_periods(line, line.figures) or lines.counts_up(line))
    ):
        return False
    if len(line.cells) == 1:
        return not area.gaps[header[0].at] and not _is_banner(line, profile) and _heads_alone(line, header, profile)
    complete = _is_complete(header, profile)
    if complete and (area.gaps[header[0].at] or lines.alternates(line) or lines.has_two_fields(line)):
        return False
    if profile.dated or not profile.figure_cols:
        return _groups_columns(line, header, complete)
    over_figures = not labelled_cols([line]).isdisjoint(profile.figure_cols)
    return (over_figures or lines.label_share(line) > 0.5) and not _is_title_pair(line, header, complete, profile)


def _groups_columns(line: Line, header: list[Line], complete: bool) -> bool:
    """Over records or text, a row is likelier a caption, so it must span columns or label them all."""
    share = lines.label_share(line)
    if not complete and (share >= 0.3 or line.spanners) and not any(map(lines.has_colon, line.cells.values())):
        return True
    spanners = [col for col in line.cells if col in line.spanners or wording.is_period(line.cells[col])]
    as_good = len(line.cells) >= len(header[0].cells) and share >= lines.label_share(header[0]) / 2
    labelled = share > 0.5 or len(spanners) == len(line.cells) or as_good
    return labelled and (len(spanners) > 1 or _is_full(line, header))


def _is_banner(line: Line, profile: Profile) -> bool:
    return bool(profile.cols) and line.first <= profile.cols[0] < profile.cols[-1] <= line.last_col(line.first)


def _is_full(line: Line, header: list[Line]) -> bool:
    """Whether it has a cell over nearly every label, or several and one for a stub that has none."""
    own = {col for below in header for col in below.cells}
    return len(own.intersection(line.cells)) >= 0.8 * len(own) or (line.first < min(own) and len(line.cells) > 2)


def _is_title_pair(line: Line, header: list[Line], complete: bool, profile: Profile) -> bool:
    """Whether it is a title or a caption with a unit, a date or a code off to the right."""
    if line.first > min(below.first for below in header) or _is_full(line, header):
        return False
    text = line.cells[line.first]
    if len(text) > wording.LABEL_LENGTH / 2 or any(map(lines.has_colon, line.cells.values())):
        return True
    at_stub = line.first <= profile.cols[0] or line.first not in profile.figure_cols
    return complete and at_stub and not wording.is_label(text) and len(line.spanners) < len(line.cells)


def _heads_alone(line: Line, header: list[Line], profile: Profile) -> bool:
    """Whether a lone cell is the stub's label or spans some columns, and is not a title."""
    col, text = line.first, line.text
    unlabelled = col in profile.cols and col not in labelled_cols(header)
    if col not in profile.figure_cols or col == profile.cols[0]:
        if unlabelled:
            return wording.is_label(text) and len(wording.stem(text)) <= 8 and not unit_named(text)
        return col in profile.cols[1:] and 0 < line.last_col(col) - col < len(profile.cols) / 2
    if unlabelled:
        return True
    if line.spanners:
        return not wording.is_period(text) or (not profile.dated and line.at > 0)
    measures = [col for col in profile.figure_cols if lines.lists_periods(header[0], [col])] or profile.figure_cols
    return not profile.dated and not unit_named(text) and (col == measures[0] or not _is_complete(header, profile))
