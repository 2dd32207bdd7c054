"""Gives every row of a body its role. This is the one place where the signals are combined, in order of strength."""

import numpy as np

from aiclean_dagster.domain.block import Content, RowRole
from aiclean_dagster.probe import lines, records, sections, totals, wording
from aiclean_dagster.probe.area import Line, Mask
from aiclean_dagster.probe.body import Body
from aiclean_dagster.probe.kinds import Kind

_LONGEST_FOOT = 20


def assign_roles(body: Body) -> None:
    """A row is data unless a signal says otherwise, and only rows that differ from the rest are looked at."""
    dated = records.is_record_list(body)
    if dated:
        body.settle(records.wrapped_rows(body), "wrapped")
    for row in np.flatnonzero(_unusual(body, dated) & body.having(RowRole.DATA)).tolist():
        body.settle(row, _signal(body, row, dated))
    _cut_trailer(body, dated)
    _cut_detached(body, dated)
    if not dated:
        totals.spare_indicators(body)
        totals.find_wholes(body)
        totals.find_derived(body)
        sections.find_sections(body)


def _unusual(body: Body, dated: bool) -> Mask:
    """Rows that have a total word, or lack the figures, the date or the label that the others have."""
    area, profile = body.area, body.profile
    widths = area.widths[body.start : body.stop]
    unusual = area.cued[body.start : body.stop] | (widths < min(2, len(profile.cols)))
    if dated and profile.date_col is not None:
        undated = body.kinds([profile.date_col])[0] != profile.kinds[profile.date_col]
        return (
            unusual
            | undated & (widths < len(profile.usual))
            | (widths < min(3, len(profile.usual)))
            | undated & ~_has_text(body)
        )
    if figure_cols := [col for col in profile.figure_cols if col in profile.usual] or profile.figure_cols:
        unusual |= ~body.has_figure(figure_cols)
    else:
        unusual |= widths < len(profile.usual)
    if body.labels:
        unlabelled = ~body.has_cell(body.labels)
        # Where labels are mostly left blank, as under a merged one, a blank label says nothing.
        unusual |= unlabelled if unlabelled.sum() < max(100, len(body) / 3) else False
    return unusual | (widths <= 4) & (widths < len(profile.usual))


def _has_text(body: Body) -> Mask:
    return (body.kinds(body.cols_of(Content.TEXT)) >= Kind.TEXT).any(axis=0)


def _signal(body: Body, row: int, dated: bool) -> str:
    line = body.line(row)
    if _is_filler(body, row, line):
        return "filler"
    if total := records.total_signal(body, row) if dated else totals.total_signal(body, row):
        return total
    if body.profile.fits(line):
        return "body"
    if _is_remark(body, line):
        return "remark"
    if dated:
        return records.stray_signal(body, row)
    return (
        "irregular"
        if any(col in body.profile.figure_cols for col in line.figures) and len(line.cells) > 1
        else "no_amounts"
    )


def _is_filler(body: Body, row: int, line: Line) -> bool:
    """A rule, or a template's unused row: its number, zeros, and a balance that stands still."""
    if line.words or not body.cols_of(Content.TEXT, Content.DATE, Content.NOTHING):
        return lines.is_rule(line) and min(map(len, line.cells.values())) > 2 and body.measures != body.profile.cols
    above = body.line(row - 1).cells if row else {}
    serial = body.headers[0].col if body.headers[0].content is Content.CODE else None
    return all(
        col == serial
        and len(text) < 7
        and not wording.is_period(text)
        or not text.strip("0.,¥￥$%- ")
        or text == above.get(col)
        and col in body.balances
        for col in line.figures
        for text in [line.cells[col]]
    )


def _is_remark(body: Body, line: Line) -> bool:
    if line.first not in line.words:
        return False
    text = line.cells[line.first]
    if len(line.cells) * 4 > len(body.profile.usual) * 3 and not body.profile.conflicts(line) and len(line.cells) > 1:
        return False
    paired = lines.is_caption(line) and (len(line.cells) > 1 or wording.is_field(text.replace("：", ":").split(":")[0]))
    return lines.is_note(line) or lines.states_unit(line) or paired or _is_sentence(body, line)


def _is_sentence(body: Body, line: Line) -> bool:
    """Whether a lone cell is far longer than the labels in its column."""
    if len(line.cells) > 1 or len(line.text) < wording.LABEL_LENGTH / 2 or not body.measures:
        return False
    longest = max(len(body.area.line(at).cells.get(line.first, "")) for at in body.profile.sample or [line.at])
    return len(line.text) > max(2 * longest, wording.LABEL_LENGTH * line.text.isascii() * 2) or line.text.endswith("。")


def _cut_trailer(body: Body, dated: bool) -> None:
    """After the last row that fits, rows stay data only as long as they keep the table's shape."""
    last = len(body) - 1
    while last >= 0 and not _is_solid(body, last):
        last -= 1
    row = last + 1
    while row < len(body) and _runs_on(body, row, dated):
        row += 1
    rest = body.having(RowRole.DATA, RowRole.SECTION) | body.settled_by("wrapped")
    rest[:row] = False
    body.settle(rest, "below_table")


def _cut_detached(body: Body, dated: bool) -> None:
    """Figures under a total or a gap at the table's foot are workings, such as tax due, if they lack a row's key."""
    usual = body.profile.usual
    key = body.profile.date_col if dated else usual[0] if usual and usual[0] not in body.measures else None
    if key is None:
        return
    kinds, data = body.kinds([key])[0], body.having(RowRole.DATA)
    numbered = dated or key in body.cols_of(Content.CODE) and key not in body.labels
    keyed = kinds == body.profile.kinds[key] if numbered else kinds != Kind.EMPTY
    keyed |= body.area.widths[body.start : body.stop] >= max(3, len(usual))
    tail = int(np.flatnonzero(keyed & data).max(initial=-1)) + 1
    if tail and len(body) - tail <= _LONGEST_FOOT:
        parted = (body.having(RowRole.TOTAL) | body.area.gaps[body.start : body.stop])[tail:].cumsum() > 0
        body.settle((tail + np.flatnonzero(parted & data[tail:])).tolist(), "below_table")


def _is_solid(body: Body, row: int) -> bool:
    line, profile = body.line(row), body.profile
    if body.role(row) is RowRole.TOTAL:
        return bool(line.figures) and not lines.is_caption(line) or profile.fits(line)
    if body.role(row) is not RowRole.DATA:
        return False
    if not profile.figure_cols:
        return len(line.cells) >= max(min(2, len(profile.cols)), len(profile.usual) * 0.6) and not profile.conflicts(
            line
        )
    return profile.fits(line) and (not profile.conflicts(line) or len(line.cells) * 2 > len(profile.usual))


def _runs_on(body: Body, row: int, dated: bool) -> bool:
    """Whether a row with none of the usual figures still belongs to the table that it directly follows."""
    line, profile = body.line(row), body.profile
    if body.role(row) is RowRole.BLANK or body.signal(row) == "wrapped":
        return True
    if body.role(row) is not RowRole.DATA or body.area.gaps[line.at] and row:
        return False
    if len(line.cells) > 1 and len(line.cells) >= len(profile.usual) * 0.75 or profile.is_dated(line):
        return not lines.alternates(line) or not profile.conflicts(line)
    if dated or profile.conflicts(line) or row and body.role(row - 1) is RowRole.TOTAL and len(line.cells) == 1:
        return False
    if len(line.cells) > 1:
        return len(line.cells) * 2 >= len(profile.text_cols)
    return sections.is_line_item(body, line)
