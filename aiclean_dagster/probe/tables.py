"""Divides a sheet among its tables, so that every cell falls to exactly one."""

from dataclasses import replace

from aiclean_dagster.probe import wording
from aiclean_dagster.probe.abreast import cut_at_repeat
from aiclean_dagster.probe.area import Area, Box, Line
from aiclean_dagster.probe.body import Body, Table
from aiclean_dagster.probe.extent import Frame, frames_in
from aiclean_dagster.probe.forms import is_form
from aiclean_dagster.probe.gaps import cut_at_gap
from aiclean_dagster.probe.roles import assign_roles
from aiclean_dagster.probe.summaries import without_summaries
from aiclean_dagster.probe.text_header import head_of_list

# Each cut goes one call deeper; no real sheet has this many tables abreast.
_MOST_CUTS = 60
_TITLE_ROWS = 10
_LONGEST_INDEX = 200


def tables_in(area: Area) -> list[Table]:
    """The sheet's tables in reading order; none if it holds none."""
    if tables := _divide(area, _MOST_CUTS):
        return [] if all(_is_index(table) or is_form(table.body) for table in tables) else tables
    head = head_of_list(area)
    return [_table(area, Frame(0, head, len(area)), area.box)] if head else []


def _is_index(table: Table) -> bool:
    """Whether it lists a workbook's tables or notes: its entries say so, or its title does and it has no amounts."""
    body = table.body
    if len(body.headers) > 4 or len(body.measures) > 1 or len(body) > _LONGEST_INDEX:
        return False
    if sum(wording.says("reference", line.cells[line.first]) for line in body.sample) * 2 > len(body.sample):
        return True
    titled = any(wording.says("contents", line.text) for line in _titles(body.area, body.frame))
    return titled and body.measures in ([], [body.headers[0].col])


def _titles(area: Area, frame: Frame) -> list[Line]:
    return area.lines(max(frame.start, frame.head.top - _TITLE_ROWS), frame.head.top)


def _divide(area: Area, cuts: int) -> list[Table]:
    if cuts and (col := cut_at_gap(area)) and (tables := _abreast(area, col, cuts, [])):
        return tables
    frames = frames_in(area)
    tops = [area.box.first_row, *(int(area.row_nos[frame.start]) for frame in frames[1:]), area.box.last_row + 1]
    tiers = [
        _tier(area, frame, area.box._replace(first_row=top, last_row=below - 1), cuts)
        for frame, top, below in zip(frames, tops, tops[1:], strict=False)
    ]
    return [table for tier in without_summaries(tiers) for table in tier]


def _tier(area: Area, frame: Frame, box: Box, cuts: int) -> list[Table]:
    """The table in the frame, or the tables that stand abreast in it."""
    head = frame.head
    if cuts and not head.borrowed and head.body < frame.stop:
        repeat = cut_at_repeat(area, frame)
        header_rows = [line.no for line in head.lines] if repeat else []
        col = repeat or _cut_below_titles(area, frame)
        if col and (tables := _abreast(Area(area.sheet, box, header_rows), col, cuts, _titles(area, frame))):
            return tables
    return [_table(area, frame, box)]


def _cut_below_titles(area: Area, frame: Frame) -> int | None:
    """A gap in the frame's own rows, which a title or another table hid."""
    head = frame.head
    cols = {*head.profile.cols, *(col for line in head.lines for col in line.cells)}
    if len(cols) > max(cols) - min(cols) or (head.top, frame.stop) == (0, len(area)):
        return None
    return cut_at_gap(area.part(first_row=int(area.row_nos[head.top]), last_row=int(area.row_nos[frame.stop - 1])))


def _abreast(area: Area, col: int, cuts: int, titles: list[Line]) -> list[Table]:
    """The tables on either side of the cut. A right side with none becomes the left's margin."""
    left = _divide(area.part(last_col=col - 1), cuts - 1)
    if left and (right := _divide(area.part(first_col=col), cuts - 1)):
        return [replace(table, shared=table.shared or titles) for table in (*left, *right)]
    return [table.reaching(last_col=area.box.last_col) if table.box.last_col == col - 1 else table for table in left]


def _table(area: Area, frame: Frame, box: Box) -> Table:
    body = Body(area, frame)
    assign_roles(body)
    return Table(body, box)
