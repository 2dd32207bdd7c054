"""Signals for lists of dated records. Here no row is taken from the data for a word alone, or for a sum alone."""

import re

import numpy as np

from aiclean_dagster.domain.block import Content, RowRole
from aiclean_dagster.probe import lines, totals, wording
from aiclean_dagster.probe.area import Line, Mask
from aiclean_dagster.probe.body import Body
from aiclean_dagster.probe.kinds import Kind


def is_record_list(body: Body) -> bool:
    """Whether the rows are events: the date is not, say, a birthday far to the right of a name."""
    date_col = body.profile.date_col
    if date_col is None:
        return False
    label = next((header.label for header in body.headers if header.col == date_col), "")
    return not wording.says("attribute_date", label)


def wrapped_rows(body: Body) -> Mask:
    """Rows that hold only the overflow of the record above: a little text, in the columns where text runs long."""
    widths = body.area.widths[body.start : body.stop]
    slight = (widths <= 2) & (widths * 2 <= len(body.profile.usual) + 1) & ~body.area.cued[body.start : body.stop]
    if not body.measures or not slight.any():
        return np.zeros(len(body), bool)
    free = _free_text_cols(body)
    fixed = [header.col for header in body.headers if header.col not in free]
    overflow = slight & ~body.has_cell(fixed) & ~body.area.gaps[body.start : body.stop] & body.having(RowRole.DATA)
    # Each run of overflow must hang from a record.
    parent = np.maximum.accumulate(np.where(overflow, 0, np.arange(len(body))))
    record = body.has_figure(body.measures) & body.having(RowRole.DATA) & body.has_cell(body.cols_of(Content.DATE))
    overflow &= record[parent]
    for row in np.flatnonzero(overflow)[-2:].tolist():
        overflow[row] = not lines.is_note(body.line(row)) and not (row + 2 >= len(body) and _is_signed(body.line(row)))
    return overflow


def total_signal(body: Body, row: int) -> str | None:
    """A total or a balance needs two witnesses among its word, its sum and its lack of what records have."""
    line = body.line(row)
    found = totals.word_in(line)
    if found is None:
        return "adds_up" if _is_bare_sum(body, row, line) else None
    col, word = found
    lacking = [usual for usual in body.profile.usual if usual not in line.cells and usual not in body.measures]
    if not body.profile.is_dated(line):
        displaced = col not in body.profile.text_cols or col == body.profile.date_col
        return totals.signal_for(word) if displaced or word.bare or len(lacking) > 1 or _sums(body, row) else None
    if not word.bare:
        return None
    if word.kind in ("opening", "closing"):
        moves = [col for col in body.measures if col in line.figures and line.cells[col].strip("0.")]
        still = len(moves) <= 1 and (len(body.measures) > 1 or bool(lacking))
        return "balance_line" if still or lacking and not body.balances else None
    return _dated_total(body, row, word, len(lacking))


def stray_signal(body: Body, row: int) -> str:
    """What a row is that neither fits nor reads as a note. A damaged record stays data, to be rejected aloud."""
    line = body.line(row)
    if row and body.role(row - 1) is RowRole.DATA and _is_second_line(body, line):
        return "wrapped"
    if len(line.cells) == 1 and line.words and not re.search(r"\d[.,]\d|\d{6}", line.text):
        return "section_label" if len(line.text) <= wording.LABEL_LENGTH else "remark"
    return "irregular"


def _dated_total(body: Body, row: int, word: wording.TotalWord, lacking: int) -> str | None:
    line = body.line(row)
    other_words = len(line.words) - 1
    # 本月合计 is nobody's name, and a ledger dates such lines.
    if lacking > 1 or word.kind == "subtotal" and (lacking or not other_words) and len(wording.stem(line.text)) > 2:
        return "total_word"
    summed = _sums(body, row)
    if lacking and (
        summed
        or not any(
            body.profile.is_dated(below) and not body.area.cued[below.at]
            for below in body.area.lines(line.at + 1, min(body.stop, line.at + 4))
        )
    ):
        return "total_word"
    if summed and not other_words:
        body.doubts.append(line.no)
    return None


def _is_bare_sum(body: Body, row: int, line: Line) -> bool:
    """Whether the row has amounts and nothing that a record has, and they add up."""
    if not line.figures or any(col not in body.measures for col in line.figures):
        return False
    if line.words:
        return len(line.words) == 1 and totals.is_aggregate(line) and not body.profile.is_dated(line)
    return _sums(body, row)


def _sums(body: Body, row: int) -> bool:
    if body.sums.adds_up(row, body.run_above(row)):
        return True
    return len(body) - row < 12 and body.sums.adds_up(row, np.flatnonzero(body.having(RowRole.DATA)[:row]))


def _is_second_line(body: Body, line: Line) -> bool:
    """Whether it holds the time under a record's date, perhaps with more of its text."""
    date_col = body.profile.date_col or 0
    timed = line.kinds.get(date_col) is Kind.DATE and not body.profile.is_dated(line)
    above = body.area.line(line.at - 1).cells.get(date_col, ":")
    return timed and ":" not in above and not any(col in line.cells for col in body.measures)


def _is_signed(line: Line) -> bool:
    return lines.is_caption(line) and wording.is_field(re.split("[:：]", line.text)[0])


def _free_text_cols(body: Body) -> list[int]:
    """Columns of text or long numbers that are neither the first nor a handful of short codes."""
    sample = [body.area.line(at) for at in body.profile.sample]
    free = []
    for col in body.cols_of(Content.TEXT, Content.CODE):
        texts = [line.cells[col] for line in sample if col in line.cells]
        coded = len(texts) > 3 and len(set(texts)) * 2 <= len(texts) and max(map(len, texts)) <= 3
        if not coded and col != body.headers[0].col:
            free.append(col)
    return free
