"""Finds the rows under a header that only guide whoever fills the table in."""

from aiclean_dagster.domain.block import RowRole
from aiclean_dagster.probe import totals, wording
from aiclean_dagster.probe.body import Body

_MOST_GUIDES = 2


def cut_guides(body: Body) -> None:
    for row in range(min(_MOST_GUIDES, len(body) - 1)):
        guides = _gives_rates(body, row) or _is_example(body, row) or _gives_full_marks(body, row)
        if not guides or body.role(row) is not RowRole.DATA:
            break
        body.settle(row, "guide")


def _gives_rates(body: Body, row: int) -> bool:
    """In a list of indicators a tax rate is one of them, and fills as many columns as the next."""
    line = body.line(row)
    if body.widths[row] >= body.widths[row + 1] or not totals.is_row_of_rates(body, row):
        return False
    return all(wording.says("rates", line.cells[col]) for col in line.words)


def _is_example(body: Body, row: int) -> bool:
    """The word stands where the other rows have their number or their date."""
    line = body.line(row)
    if line.first not in line.words or not wording.says("example", line.cells[line.first]):
        return False
    return any(line.first in other.figures for other in body.sample)


def _gives_full_marks(body: Body, row: int) -> bool:
    """Among grades 满分 is one like any other; among people it is nobody."""
    line = body.line(row)
    if not line.words or not wording.says("full_marks", line.cells[line.words[0]]):
        return False
    return any(wording.says("person", header.label) for header in body.headers)
