"""Signals for totals in tables of statistics and accounts: by word, by position and by arithmetic."""

import numpy as np

from aiclean_dagster.domain.block import Content, RowRole
from aiclean_dagster.probe import wording
from aiclean_dagster.probe.area import Line
from aiclean_dagster.probe.body import Body
from aiclean_dagster.probe.kinds import Kind

# Longer tables are data sets, and searching them for a whole would parse every figure.
_LONGEST_SEARCHED = 2000
_FEWEST_PARTS = 4
_LONGEST_FOOT = 6


def word_in(line: Line) -> tuple[int, wording.TotalWord] | None:
    """The first cell that has a total word, with the word."""
    cued = (col for col in line.words if line.kinds[col] is Kind.CUE)
    return next(((col, word) for col in cued if (word := wording.total_word(line.cells[col]))), None)


def signal_for(word: wording.TotalWord) -> str:
    return "balance_line" if word.kind in ("opening", "closing") else "total_word"


def is_aggregate(line: Line) -> bool:
    return any(wording.is_word("aggregate", line.cells[col]) for col in line.words[:2])


def total_signal(body: Body, row: int) -> str | None:
    line = body.line(row)
    found = word_in(line)
    if found is None:
        return _unlabelled_sum(body, row, line)
    col, word = found
    if word.kind in ("opening", "closing"):
        only_balance = all(col in body.balances for col in body.measures if col in line.figures)
        return "balance_line" if body.balances and only_balance and len(body.measures) > 1 else None
    if any(measure < col for measure in body.measures if measure in line.figures) and line.first in line.words:
        return None
    return "total_word" if _bears_out(body, row, col, word) else None


def spare_indicators(body: Body) -> None:
    """In a list of indicators 资产总计 is one like any other: no such row adds up, and none opens or ends the table."""
    rows = np.flatnonzero(body.having(RowRole.TOTAL)).tolist()
    data = np.flatnonzero(body.having(RowRole.DATA))
    if not rows or len(body) > _LONGEST_SEARCHED or not len(data) or rows[0] < data[0] or rows[-1] > data[-1]:
        return
    for row in rows:
        line = body.line(row)
        found = word_in(line)
        if not found or found[1] != ("total", False) or len(line.cells) < len(body.profile.usual):
            return
        if not body.sums.values[row].any() or _closes_run(body, row) or not body.area.figured[line.at + 1]:
            return
        if body.sums.closes(row, data[data > row].tolist()):
            return
    body.settle(rows, "body")


def find_wholes(body: Body) -> None:
    """Find a total that has a name of its own, such as 全国, wherever it stands."""
    rows = np.flatnonzero(body.settled_by("body"))
    if not body.measures or not 2 < len(rows) <= _LONGEST_SEARCHED or not body.cols_of(Content.TEXT):
        return
    named = [row for row in rows.tolist() if is_aggregate(body.line(row))]
    for row in named:
        if body.sums.adds_up(row, rows[rows != row]) or body.sums.closes(row, body.run_above(row)):
            body.settle(row, "adds_up")
        elif len(named) == 1 and row in (rows[0], rows[-1]) and body.sums.exceeds(row, rows[rows != row]):
            body.settle(row, "aggregate")
    if not named and len(rows) > _FEWEST_PARTS and not body.having(RowRole.TOTAL).any():
        wholes = rows[body.sums.sum_of_rest(rows)]
        if len(wholes) == 1 and not _is_full_record(body, body.line(wholes[0])):
            body.settle(int(wholes[0]), "adds_up")


def find_derived(body: Body) -> None:
    """Find averages at the foot of the table, and the shares that follow them or a total."""
    rows = np.flatnonzero(body.having(RowRole.DATA, RowRole.TOTAL))[2:][-_LONGEST_FOOT:].tolist()
    derived: list[int] = []
    closed = False
    for row in rows:
        line = body.line(row)
        label = line.cells[line.words[0]] if line.words else ""
        if body.role(row) is RowRole.TOTAL:
            closed = True
        elif wording.is_word("statistic", label) or closed and wording.says("share", label):
            derived, closed = [*derived, row], True
        else:
            derived, closed = [], False
    body.settle([row for row in derived if not _is_full_record(body, body.line(row))], "derived")


def _bears_out(body: Body, row: int, col: int, word: wording.TotalWord) -> bool:
    """Whether the row is what its word says, and not a category, a company or an indicator called Total."""
    line = body.line(row)
    chinese = wording.HAN.search(line.cells[col]) is not None
    if not body.measures:
        return len(line.cells) < len(body.profile.usual) or word.bare and col == line.first
    if _is_full_record(body, line):
        return word.bare and (chinese or col == line.first and row == len(body) - 1) or _closes_run(body, row)
    if word.bare or chinese or word.kind == "subtotal" or not line.figures:
        return True
    near = [
        other for other in range(max(0, row - 2), min(len(body), row + 3)) if not body.area.cued[body.start + other]
    ]
    above, below = [other for other in near if other < row], [other for other in near if other > row]
    ends_group = row + 1 == len(body) or not body.line(row + 1).figures or body.area.gaps[line.at + 1]
    if ends_group or _closes_run(body, row) or body.sums.closes(row, range(row + 1, min(len(body), row + 200))):
        return True
    # A label that recurs, as "Total participants" does for each district, names a measure.
    rare = len(body) <= _LONGEST_SEARCHED and body.area.equals(col, line.cells[col], body.start, body.stop).sum() < 3
    return bool(rare) and (body.sums.exceeds(row, above) or body.sums.exceeds(row, below))


def _closes_run(body: Body, row: int) -> bool:
    return len(body) <= _LONGEST_SEARCHED and body.sums.closes(row, body.run_above(row))


def _is_full_record(body: Body, line: Line) -> bool:
    """Whether it fills each of three or more columns that describe a row, as no total does."""
    describing = [col for col in body.profile.usual if col not in body.measures]
    return len(describing) > 2 and all(col in line.cells for col in describing)


def _outweighs(body: Body, row: int, others: np.ndarray) -> bool:
    return body.sums.exceeds(row, others) and len(others) >= _FEWEST_PARTS


def _unlabelled_sum(body: Body, row: int, line: Line) -> str | None:
    """A row with no label is a total if it adds up. If it only looks like one, a person is asked."""
    labels = body.labels
    if not labels or any(col in line.cells for col in labels) or not any(col in line.figures for col in body.measures):
        return None
    run = body.run_above(row)
    at_edge = row == 0 or not body.area.figured[line.at + 1 : body.stop][:3].any()
    rest = np.flatnonzero(body.having(RowRole.DATA) & (np.arange(len(body)) != row)) if at_edge else run
    if body.sums.closes(row, run):
        return "adds_up"
    if body.area.under_merge[line.at]:
        return None
    if body.sums.adds_up(row, run) or body.sums.adds_up(row, rest):
        return "adds_up"
    if at_edge and row and _outweighs(body, row, np.array(rest)) and body.has_cell(labels)[rest].all():
        body.doubts.append(line.no)
    return None


def kind_of(body: Body, row: int) -> str:
    """Whether a total row is a total, a subtotal, or an opening or closing balance."""
    found = word_in(body.line(row))
    if found:
        return found[1].kind
    return (
        "subtotal"
        if body.having(RowRole.DATA)[row:].any()
        and body.having(RowRole.DATA)[:row].any()
        and body.sums.adds_up(row, body.run_above(row))
        else "total"
    )


def is_spelled_out(body: Body, line: Line) -> bool:
    """Whether a total gives its figures in running text or after labels of their own, not under the header."""
    return (
        not line.figures
        or sum(col in body.measures for col in line.words) > 0
        and len(line.words) > 1
        or not any(col in body.measures for col in line.figures)
    )
