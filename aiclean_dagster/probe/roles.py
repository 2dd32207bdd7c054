"""Gives every row of a body its role. This is the one place where the signals are combined, in order of strength."""

import numpy as np

from aiclean_dagster.domain.block import Content, RowRole
from aiclean_dagster.probe import foot, guides, lines, records, sections, subtotals, totals, wording
from aiclean_dagster.probe.area import Line, Mask
from aiclean_dagster.probe.body import Body
from aiclean_dagster.probe.kinds import Kind


def assign_roles(body: Body) -> None:
    """A row is data unless a signal says otherwise, and only rows that differ from the rest are looked at."""
    if body.seconds is not None:
        body.settle(body.seconds & body.having(RowRole.DATA), "wrapped")
    elif body.dated:
        body.settle(records.wrapped_rows(body), "wrapped")
    unusual = body.cued | (_unlike_records(body) if body.dated else _unlike_items(body))
    for row in np.flatnonzero(unusual & body.having(RowRole.DATA)).tolist():
        body.settle(row, _signal(body, row))
    guides.cut_guides(body)
    foot.cut_notes(body)
    foot.cut_workings(body)
    foot.cut_afterthoughts(body)
    if body.dated:
        subtotals.find_group_sums(body)
    else:
        totals.spare_indicators(body)
        totals.extend_totals(body)
        subtotals.find_group_sums(body)
        subtotals.find_counted_sums(body)
        subtotals.find_period_sums(body)
        totals.find_wholes(body)
        totals.find_named_sums(body)
        totals.find_derived(body)
        sections.find_sections(body)
    records.release_orphans(body)


def _signal(body: Body, row: int) -> str:
    line = body.line(row)
    if _is_filler(body, row):
        return "filler"
    if total := records.total_signal(body, row) if body.dated else totals.total_signal(body, row):
        return total
    if len(line.cells) > 1 and _precedes_series(body, line):
        return "remark"
    if body.profile.fits(line) and not lines.lists_units(line):
        return "body"
    if _is_remark(body, line):
        return "remark"
    if body.dated:
        return records.stray_signal(body, row)
    amounts = len(line.cells) > 1 and any(col in body.profile.figure_cols for col in line.figures)
    return "irregular" if amounts and not lines.lists_units(line) else "no_amounts"


def _unlike_records(body: Body) -> Mask:
    """Rows with hardly a cell, and rows that lack the date and something else that records have."""
    usual = len(body.profile.usual)
    wordless = ~(body.kinds(body.cols_of(Content.TEXT)) >= Kind.TEXT).any(axis=0)
    captioned = body.widths <= lines.CAPTION_CELLS
    return (body.widths < min(3, usual)) | (~body.has_date() & ((body.widths < usual) | wordless | captioned))


def _unlike_items(body: Body) -> Mask:
    """Rows that lack the figures or the label that the others have."""
    profile = body.profile
    merged = body.area.under_merge[body.start : body.stop]
    short = body.widths < len(profile.usual)
    figure_cols = [col for col in profile.figure_cols if col in profile.usual] or profile.figure_cols
    captioned = short & (body.widths <= lines.CAPTION_CELLS) & ~merged
    unusual = ~body.has_figure(figure_cols) | captioned if figure_cols else short
    unusual[: profile.sample[0] - body.start if profile.sample else 0] = True
    unlabelled = ~body.has_cell(body.labels)
    # Where labels are often left blank, as under a merged one, a blank label says nothing.
    if body.labels and unlabelled.sum() < max(100, len(body) / 3):
        return unusual | unlabelled
    return unusual


def _is_filler(body: Body, row: int) -> bool:
    """A rule, or a template's unused row: its number, zeros, and a balance that stands still."""
    line = body.line(row)
    if line.words or not body.cols_of(Content.TEXT, Content.DATE, Content.NOTHING):
        return False
    above = body.line(row - 1).cells if row else {}
    return all(_is_idle(body, col, line.cells[col], above.get(col)) for col in line.figures)


def _is_idle(body: Body, col: int, text: str, above: str | None) -> bool:
    first = body.headers[0]
    if col == first.col and first.content is Content.CODE:
        return len(text) < 5 and not wording.is_period(text)
    return not text.strip("0.,¥￥$%- ") or (text == above and col in body.balances)


def _precedes_series(body: Body, line: Line) -> bool:
    """Whether a fact about a time series, such as its release date, stands before the first period."""
    return not body.dated and sections.is_among_periods(body, line) and line.at < body.sample[0].at


def _is_remark(body: Body, line: Line) -> bool:
    if line.first not in line.words:
        return False
    if len(line.cells) == 1:
        return lines.is_note(line) or lines.states_unit(line) or lines.is_field_line(line) or _is_sentence(body, line)
    fills_a_row = len(line.cells) * 4 > len(body.profile.usual) * 3 and not body.profile.conflicts(line)
    return not fills_a_row and lines.is_apart(line) and not _is_named_like_a_note(body, line)


def _is_named_like_a_note(body: Body, line: Line) -> bool:
    """Whether an item is merely called 负责人 or 备注: it has amounts where the others do, or fills every column."""
    name, *values = line.cells.values()
    if body.dated or line.first not in body.labels or not lines.is_signature_word(name):
        return False
    if any(lines.has_colon(text) or lines.is_signature_word(text) for text in values):
        return False
    if line.figures and not body.profile.conflicts(line):
        return any(col in body.measures for col in line.figures)
    lacking = set(body.profile.usual).difference(line.cells, body.cols_of(Content.ROW_TOTAL))
    if len(values) < 2 or lacking or body.area.gaps[line.at]:
        return False
    followed = any(map(body.profile.fits, body.area.lines(line.at + 1, min(body.stop, line.at + 4))))
    return followed or not (line.figures or body.area.cued[line.at - 1] or lines.is_wordy(line))


def _is_sentence(body: Body, line: Line) -> bool:
    """Whether a lone cell has a full stop, or is far longer than the labels in its column."""
    if not body.measures or len(line.text) < wording.LABEL_LENGTH * (2 if line.text.isascii() else 0.5):
        return False
    longest = max((len(other.cells.get(line.first, "")) for other in body.sample), default=0)
    return len(line.text) > 2 * longest or line.text.endswith("。")
