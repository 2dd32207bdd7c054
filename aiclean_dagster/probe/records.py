"""Signals for lists of dated records. Here no row is taken from the data for a word alone, or for a sum alone."""

import re

import numpy as np
from numpy.typing import NDArray

from aiclean_dagster.domain.block import Content, RowRole
from aiclean_dagster.probe import lines, totals, wording
from aiclean_dagster.probe.area import Line, Mask
from aiclean_dagster.probe.body import Body
from aiclean_dagster.probe.kinds import Kind
from aiclean_dagster.probe.sums import CONVINCING

_FOOT_ROWS = 12


def wrapped_rows(body: Body) -> Mask:
    """Rows that hold only the overflow of the record above: a little text, in the columns where text runs long."""
    slight = (body.widths <= 2) & (body.widths * 2 <= len(body.profile.usual) + 1) & ~body.cued
    if not body.measures or not slight.any():
        return np.zeros(len(body), bool)
    data = body.having(RowRole.DATA)
    overflow = slight & data & ~body.has_cell(_fixed_cols(body)) & ~body.area.gaps[body.start : body.stop]
    parent = _parents(body, overflow)
    overflow &= (data & body.has_figure(body.measures))[parent]
    # What follows the last record may as well be a note or a signature.
    for row in np.flatnonzero(overflow & (parent == parent[overflow].max(initial=0))).tolist():
        overflow[row] = not lines.is_note(body.line(row)) and not lines.is_field_line(body.line(row))
    return overflow


def release_orphans(body: Body) -> None:
    """A line is joined to the row above only if that row turned out to be data."""
    wrapped = body.settled_by("wrapped")
    if wrapped.any():
        body.settle(wrapped & ~body.having(RowRole.DATA)[_parents(body, wrapped)], "remark")


def total_signal(body: Body, row: int) -> str | None:
    """A total or a balance needs a second witness beside its word or its sum: its place, or what it lacks."""
    line = body.line(row)
    found = totals.word_in(line)
    if found is None and _is_bare_balance(body, row):
        return "balance_line"
    if found is None:
        return "adds_up" if _is_bare_sum(body, row) else None
    col, word = found
    if body.profile.is_dated(line):
        witnessed = word.bare and (_is_balance(body, row) if word.is_balance else _is_dated_total(body, row, word))
    else:
        displaced = col not in body.profile.text_cols or col == body.profile.date_col
        sparse = _lacking(body, line) > 1 or (not _moves_balance(body, row) and _is_at_foot(body, row))
        witnessed = displaced or word.sure or sparse or _sums(body, row)
    return totals.signal_for(word) if witnessed else None


def stray_signal(body: Body, row: int) -> str:
    """What a row is that neither fits nor reads as a note. A damaged record stays data, to be rejected aloud."""
    line = body.line(row)
    if row and body.role(row - 1) is RowRole.DATA and _is_second_line(body, line):
        return "wrapped"
    if len(line.cells) == 1 and line.words and not re.search(r"\d[.,]\d|\d{6}|\d[-/]\d+[-/]\d", line.text):
        return "section_label" if len(line.text) <= wording.LABEL_LENGTH else "remark"
    return "remark" if _names_its_figures(line) else "irregular"


def _names_its_figures(line: Line) -> bool:
    """Whether it runs label, figure, label, figure, as 借方笔数 2 借方金额 1700 does."""
    cols = list(line.cells)
    paired = line.words == cols[::2] and line.figures == cols[1::2] and len(cols) % 2 == 0
    return paired and all(wording.is_label(line.cells[col]) for col in line.words)


def _parents(body: Body, overflow: Mask) -> NDArray[np.intp]:
    """For each row, the nearest one at or above it that is no overflow. A record may wrap across a page break."""
    passed = overflow | body.settled_by("repeated_header") | body.settled_by("page_break")
    return np.maximum.accumulate(np.where(passed, 0, np.arange(len(overflow))))


def _is_balance(body: Body, row: int) -> bool:
    line = body.line(row)
    amounts = [col for col in body.measures if col in line.figures and line.cells[col].strip("0.")]
    if body.balances:
        return all(col in body.balances for col in amounts) or (len(amounts) == 1 and _lacking(body, line) > 0)
    return _lacking(body, line) > 0 or row == 0 or _is_at_foot(body, row)


def _is_dated_total(body: Body, row: int, word: wording.TotalWord) -> bool:
    """Ledgers date their totals, and a fuel station is called Total."""
    line = body.line(row)
    lacking, alone = _lacking(body, line) > 0, len(line.words) == 1
    if word.periodic:
        return lacking or alone
    if _moves_balance(body, row):
        return False
    if lacking:
        return alone or _is_at_foot(body, row) or _sums(body, row)
    if alone and _sums(body, row):
        body.doubts.append(line.no)
    return False


def _lacking(body: Body, line: Line) -> int:
    """How many of the cells that describe every record the row is without."""
    return sum(col not in line.cells and col not in body.measures for col in body.profile.usual)


def _moves_balance(body: Body, row: int) -> bool:
    line = body.line(row)
    beside = body.area.lines(max(body.start, line.at - 1), min(body.stop, line.at + 2))
    stated = [col for col in body.balances if col in line.figures]
    return any(sum(other.cells.get(col) == line.cells[col] for other in beside) == 1 for col in stated)


def _is_at_foot(body: Body, row: int) -> bool:
    """Whether no plain record follows the row."""
    below = body.area.lines(body.start + row + 1, min(body.stop, body.start + row + _FOOT_ROWS))
    return not any(body.profile.is_dated(line) and not body.area.cued[line.at] for line in below)


def _is_bare_balance(body: Body, row: int) -> bool:
    """Whether the row, first or last, has a balance and hardly anything else."""
    line = body.line(row)
    if not line.figures or not set(line.figures) <= set(body.balances) < set(body.measures):
        return False
    return len(line.cells) <= min(2, len(body.headers) / 3) and (row == 0 or _is_at_foot(body, row))


def _is_bare_sum(body: Body, row: int) -> bool:
    """Whether the row has amounts and nothing that a record has, and they add up."""
    line = body.line(row)
    if not line.figures or any(col not in body.measures for col in line.figures):
        return False
    if line.words:
        named = len(line.words) == 1 and totals.is_aggregate(line)
        displaced = line.first == body.profile.date_col and wording.is_word("summing", line.cells[line.first])
        if displaced or body.profile.is_dated(line):
            return displaced
        return named or (len(line.words) == 1 and _closes_records(body, row))
    return _sums(body, row)


def _closes_records(body: Body, row: int) -> bool:
    """Whether the last row sums records that all have a date. Where a day is written once, it may be one of them."""
    if body.area.gaps[body.start + row] or not _is_at_foot(body, row):
        return False
    run = body.run_above(row)
    return bool(body.has_date()[run].all()) and body.sums.evidence(row, run) >= CONVINCING


def _sums(body: Body, row: int) -> bool:
    if body.sums.adds_up(row, body.run_above(row)):
        return True
    if 0 < row <= len(body) - _FOOT_ROWS:
        return False
    data = np.flatnonzero(body.having(RowRole.DATA))
    return body.sums.adds_up(row, data[data < row] if row else data[1:])


def _is_second_line(body: Body, line: Line) -> bool:
    """Whether it holds the time under a record's date, perhaps with more of its text."""
    date_col = body.profile.date_col or 0
    timed = line.kinds.get(date_col) is Kind.DATE and not body.profile.is_dated(line)
    above = body.area.line(line.at - 1).cells.get(date_col, ":")
    return timed and ":" not in above and not any(col in line.cells for col in body.measures)


def _fixed_cols(body: Body) -> list[int]:
    """The columns that never overflow: the first, dates, amounts, and those of a few short codes."""
    fixed = [body.headers[0].col, *body.cols_of(Content.DATE), *body.measures]
    for col in body.cols_of(Content.TEXT, Content.CODE):
        texts = [line.cells[col] for line in body.sample if col in line.cells]
        if len(texts) > 3 and len(set(texts)) * 2 <= len(texts) and max(map(len, texts)) <= 3:
            fixed.append(col)
    return fixed
