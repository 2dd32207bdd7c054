"""Signals for totals in tables of statistics and accounts: by word, by position and by arithmetic."""

import numpy as np
from numpy.typing import NDArray

from aiclean_dagster.domain.block import RowRole
from aiclean_dagster.probe import wording
from aiclean_dagster.probe.area import Line
from aiclean_dagster.probe.body import Body
from aiclean_dagster.probe.kinds import Kind

# Longer tables are data sets, and searching them for a whole would read every row.
LONGEST_SEARCHED = 2000
_FEWEST_PARTS = 4
_PLAIN_EVIDENCE = 5
_FOOT_ROWS = 6
_PEERS = 50


def word_in(line: Line) -> tuple[int, wording.TotalWord] | None:
    """The first cell that has a total word, with the word."""
    cued = (col for col in line.words if line.kinds[col] is Kind.CUE)
    return next(((col, word) for col in cued if (word := wording.total_word(line.cells[col]))), None)


def signal_for(word: wording.TotalWord) -> str:
    return "balance_line" if word.is_balance else "total_word"


def is_aggregate(line: Line) -> bool:
    return any(wording.is_word("aggregate", line.cells[col]) for col in line.words[:2])


def total_signal(body: Body, row: int) -> str | None:
    """The signal that makes the row a total, if one does. Total, alone over more figures, heads them as Men would."""
    line = body.line(row)
    found = word_in(line)
    if found is None:
        return "adds_up" if _is_unlabelled_sum(body, row) else None
    col, word = found
    if len(line.cells) == 1 and line.text.isascii() and not _ends_group(body, row) and word.kind == "total":
        return "section_label"
    amounts = [measure for measure in body.measures if measure in line.figures]
    if word.is_balance:
        witnessed = bool(body.balances) and len(body.measures) > 1 and set(amounts) <= set(body.balances)
    else:
        remarked = line.words[0] < col and any(measure < col for measure in amounts)
        witnessed = not remarked and _bears_out(body, row, col, word)
    return signal_for(word) if witnessed else None


def spare_indicators(body: Body) -> None:
    """In a list of indicators 资产总计 is one like any other: no such row adds up, and none opens or ends the table."""
    rows, data = np.flatnonzero(body.having(RowRole.TOTAL)).tolist(), np.flatnonzero(body.having(RowRole.DATA))
    inside = rows and len(data) and data[0] < rows[0] and rows[-1] < data[-1]
    if inside and all(_may_be_indicator(body, row) for row in rows):
        body.settle(rows, "body")


def extend_totals(body: Body) -> None:
    """A total may take several rows, such as planned and actual, of which only the first has the word."""
    for row in np.flatnonzero(body.settled_by("total_word")).tolist():
        total, below = body.line(row), row + 1
        while below < len(body) and body.role(below) is RowRole.DATA and _shares_word(body, total, body.line(below)):
            body.settle(below, "total_word")
            below += 1


def find_named_sums(body: Body) -> None:
    """Find rows such as 收入总额 that sum the rows over them."""
    for row in np.flatnonzero(body.settled_by("body")).tolist() if len(body) <= LONGEST_SEARCHED else ():
        line = body.line(row)
        named = line.words and wording.is_word("summing", line.cells[line.words[0]])
        if not named or _is_full_record(body, line):
            continue
        if _sums_above(body, row) or body.sums.adds_up(row, _data_above(body, row)):
            body.settle(row, "adds_up")


def find_wholes(body: Body) -> None:
    """Find a total that has a name of its own, such as 全国, wherever it stands."""
    rows = np.flatnonzero(body.settled_by("body"))
    if not body.measures or not 2 < len(rows) <= LONGEST_SEARCHED or not body.labels:
        return
    named = [row for row in rows.tolist() if is_aggregate(body.line(row))]
    for row in named:
        if body.sums.adds_up(row, rows[rows != row]) or _sums_above(body, row):
            body.settle(row, "adds_up")
        elif len(named) == 1 and row in (rows[0], rows[-1]) and body.sums.exceeds(row, rows[rows != row]):
            body.settle(row, "aggregate")
    if not named and len(rows) > _FEWEST_PARTS and not body.having(RowRole.TOTAL).any():
        wholes = rows[body.sums.sum_of_rest(rows)].tolist()
        if len(wholes) == 1 and _may_be_whole(body, body.line(wholes[0])):
            body.settle(wholes, "adds_up")
    elif not named and not body.having(RowRole.TOTAL).any() and _closes_short_list(body, rows):
        body.settle(int(rows[-1]), "adds_up")


def find_derived(body: Body) -> None:
    """Find averages at the foot of the table, and the shares and checks that follow them or a total."""
    derived: list[int] = []
    closed = False
    foot = np.flatnonzero(body.having(RowRole.DATA, RowRole.TOTAL))[2:][-_FOOT_ROWS:].tolist()
    for row in foot:
        line = body.line(row)
        label = line.cells[line.words[0]] if line.words else ""
        if body.role(row) is RowRole.TOTAL:
            closed = True
        elif wording.says("mean", label) and body.sums.averages(row, _data_above(body, row)):
            # The items have ended, so whatever follows is a statistic too.
            derived += [other for other in foot if other >= row and body.role(other) is RowRole.DATA]
            break
        elif wording.is_word("statistic", label) or (closed and wording.says("share", label)):
            derived, closed = [*derived, row], True
        else:
            derived, closed = [other for other in derived if is_row_of_rates(body, other)], False
    body.settle([row for row in derived if not _is_full_record(body, body.line(row))], "derived")


def is_row_of_rates(body: Body, row: int) -> bool:
    """Whether its figures are percentages, in columns where no other row's are."""
    line = body.line(row)
    if not line.figures or not all(line.cells[col].endswith(("%", "％", "‰")) for col in line.figures):
        return False
    others = [
        other.cells[col] for other in body.sample if other.at != line.at for col in line.figures if col in other.figures
    ]
    return len(others) > 1 and all(text[-1].isdigit() for text in others)


def _shares_word(body: Body, total: Line, line: Line) -> bool:
    """Whether the total's word is merged down over the row, or both rows carry a second label that the data has."""
    if total.kinds[total.first] is not Kind.CUE or line.first <= total.first:
        return False
    if total.last_row(total.first) >= line.no:
        return True
    col = line.first
    paired = col in line.words and col in total.words and not body.area.gaps[line.at]
    above = body.area.lines(max(body.start, total.at - _PEERS), total.at) if paired else []
    return any(peer.cells.get(col) == line.cells[col] for peer in above)


def _bears_out(body: Body, row: int, col: int, word: wording.TotalWord) -> bool:
    """Whether the row is what its word says, and not a category, a company or an indicator called Total."""
    line = body.line(row)
    heads_row = word.bare and col == line.first
    if not body.measures:
        return heads_row or len(line.cells) < len(body.profile.usual)
    if _is_full_record(body, line):
        plain = word.bare and wording.is_chinese(line.cells[col])
        return (
            plain or (heads_row and row == len(body) - 1) or (_adds_up(body, row) and not _is_category(body, row, col))
        )
    if word.sure or not line.figures or _ends_group(body, row) or _adds_up(body, row):
        return True
    return not _is_category(body, row, col) and _towers(body, row)


def _ends_group(body: Body, row: int) -> bool:
    below = body.start + row + 1
    return below == body.stop or bool(body.area.gaps[below] or not body.area.figured[below])


def _adds_up(body: Body, row: int) -> bool:
    """Whether the row is the sum of the rows just above it, or of those just below."""
    if len(body) > LONGEST_SEARCHED:
        return False
    return _sums_above(body, row) or body.sums.closes(row, np.arange(row + 1, len(body)))


def _sums_above(body: Body, row: int) -> bool:
    above = body.run_above(row)
    return body.sums.adds_up(row, above) or body.sums.closes(row, above)


def _data_above(body: Body, row: int) -> NDArray[np.intp]:
    return np.flatnonzero(body.having(RowRole.DATA)[:row])


def _is_category(body: Body, row: int, col: int) -> bool:
    """Whether an English label recurs, as "Total voters" does for each district, or Total among the sexes."""
    text = body.line(row).cells[col]
    if wording.is_chinese(text):
        return False
    return len(body) > LONGEST_SEARCHED or int(body.area.equals(col, text, body.start, body.stop).sum()) > 1


def _towers(body: Body, row: int) -> bool:
    """Whether it outweighs the rows just above it, or those just below."""
    near = [other for other in range(max(0, row - 2), min(len(body), row + 3)) if not body.cued[other]]
    return any(
        body.sums.exceeds(row, np.array([o for o in near if (o < row) is above], np.intp)) for above in (True, False)
    )


def _may_be_indicator(body: Body, row: int) -> bool:
    line = body.line(row)
    found = word_in(line)
    if len(body) > LONGEST_SEARCHED or not found or found[1].bare or found[1].kind != "total":
        return False
    if wording.says("total_of", line.cells[found[0]]):
        return False
    full = len(line.cells) >= len(body.profile.usual) and body.sums.values[row].any()
    return bool(full) and not _ends_group(body, row) and not _adds_up(body, row)


def _closes_short_list(body: Body, rows: NDArray[np.intp]) -> bool:
    """Whether the last row plainly sums the few others. A net figure is an item, as is a row with two descriptions."""
    line = body.line(rows[-1])
    plainly = len(line.words) == 1 and body.sums.evidence(rows[-1], rows[:-1]) >= _PLAIN_EVIDENCE
    return plainly and not (body.sums.values[rows] < 0).any() and _may_be_whole(body, line)


def _may_be_whole(body: Body, line: Line) -> bool:
    """A row with a number or a year of its own is an entry, even if it equals all the others."""
    return not _is_full_record(body, line) and all(col in body.measures for col in line.figures)


def _is_full_record(body: Body, line: Line) -> bool:
    """Whether it fills each of three or more columns that describe a row, as no total does."""
    describing = [col for col in body.profile.usual if col not in body.measures]
    return len(describing) > 2 and all(col in line.cells for col in describing)


def _is_numbered_next(line: Line, above: Line, col: int) -> bool:
    """Whether it carries on the count in a column, as the vacant flat in a rent roll does."""
    numbers = [other.cells.get(col, "") for other in (above, line)]
    return all(text.isdecimal() and len(text) < 10 for text in numbers) and int(numbers[0]) + 1 == int(numbers[1])


def _is_unlabelled_sum(body: Body, row: int) -> bool:
    """A row with no label is a total if it adds up. If it only looks like one, a person is asked."""
    line = body.line(row)
    if not body.labels or any(col in line.cells for col in body.labels) or set(body.measures).isdisjoint(line.figures):
        return False
    if row and _is_numbered_next(line, body.line(row - 1), body.headers[0].col):
        return False
    if body.area.under_merge[line.at]:
        return len(run := body.run_above(row)) > 2 and body.sums.closes(row, run)
    if _sums_above(body, row):
        return True
    if row and body.area.figured[line.at + 1 : body.stop][:3].any():
        return False
    rest = np.setdiff1d(np.flatnonzero(body.having(RowRole.DATA)), row)
    if body.sums.adds_up(row, rest):
        return True
    if row and len(rest) >= _FEWEST_PARTS and body.sums.exceeds(row, rest) and body.has_cell(body.labels)[rest].all():
        body.doubts.append(line.no)
    return False
