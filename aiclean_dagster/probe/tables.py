"""Divides a sheet among its tables, so that every cell falls to exactly one."""

from dataclasses import dataclass, field, replace

from aiclean_dagster.domain.block import Content, RowRole
from aiclean_dagster.probe import sides, wording
from aiclean_dagster.probe.area import Area, Box, Line
from aiclean_dagster.probe.body import Body
from aiclean_dagster.probe.extent import Frame, frames_in
from aiclean_dagster.probe.header import head_of_list
from aiclean_dagster.probe.roles import assign_roles

# Each cut goes one call deeper; no real sheet has this many tables abreast.
_MOST_CUTS = 60


@dataclass(frozen=True)
class Table:
    body: Body
    # The cells that it accounts for, titles, notes and margins included.
    box: Box
    # Titles that it shares with a table beside it.
    shared: list[Line] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return int(self.body.having(RowRole.DATA).sum())


def tables_in(area: Area) -> list[Table]:
    """The sheet's tables in reading order; none if it holds none."""
    if tables := _divide(area, _MOST_CUTS):
        return [] if all(map(_is_index, tables)) else tables
    head = head_of_list(area)
    return [_table(area, Frame(0, head, len(area)), area.box)] if head else []


def _is_index(table: Table) -> bool:
    """Whether it lists a workbook's tables or notes."""
    body = table.body
    if len(body.headers) > 4 or len(body.measures) > 1:
        return False
    firsts = [(line := body.area.line(at)).cells[line.first] for at in body.profile.sample]
    titles = [line.text for line in body.area.lines(max(0, body.start - 12), body.frame.head.top)]
    references = sum(wording.says("reference", text) for text in firsts)
    return table.rows < 200 and (references * 2 > len(firsts) or any(wording.says("contents", text) for text in titles))


def _divide(area: Area, cuts: int) -> list[Table]:
    if cuts and (col := sides.cut_at_gap(area)) and (tables := _abreast(area, col, cuts, [])):
        return tables
    frames = frames_in(area)
    tops = [area.box.first_row, *(int(area.row_nos[frame.start]) for frame in frames[1:]), area.box.last_row + 1]
    tiers = [
        _tier(area, frame, area.box._replace(first_row=top, last_row=below - 1), cuts)
        for frame, top, below in zip(frames, tops, tops[1:], strict=False)
    ]
    return [table for tier in _without_summaries(tiers) for table in tier]


def _tier(area: Area, frame: Frame, box: Box, cuts: int) -> list[Table]:
    """The table in the frame, or the tables that stand abreast in it."""
    whole = box == area.box and frame.head.top == 0
    if cuts and not frame.head.borrowed and frame.head.body < frame.stop:
        col = sides.cut_at_repeat(area, frame)
        header_rows = [line.no for line in frame.head.lines] if col else []
        if col is None and not whole and not _is_solid(frame):
            top, last = int(area.row_nos[frame.head.top]), int(area.row_nos[frame.stop - 1])
            col = sides.cut_at_gap(area.part(first_row=top, last_row=last))
        titles = area.lines(max(frame.start, frame.head.top - 10), frame.head.top)
        if col and (tables := _abreast(Area(area.sheet, box, header_rows), col, cuts, titles)):
            return tables
    return [_table(area, frame, box)]


def _is_solid(frame: Frame) -> bool:
    cols = {*frame.head.profile.cols, *(col for line in frame.head.lines for col in line.cells)}
    return len(cols) == max(cols) - min(cols) + 1


def _abreast(area: Area, col: int, cuts: int, titles: list[Line]) -> list[Table]:
    """The tables on either side of the cut. A side with none becomes the other's margin."""
    left = _divide(area.part(last_col=col - 1), cuts - 1)
    right = _divide(area.part(first_col=col), cuts - 1) if left else []
    if not right:
        edge = [table.box.last_col == col - 1 for table in left]
        return [
            replace(table, box=table.box._replace(last_col=area.box.last_col)) if outer else table
            for table, outer in zip(left, edge, strict=True)
        ]
    return [replace(table, shared=table.shared or titles) for table in (*left, *right)]


def _table(area: Area, frame: Frame, box: Box) -> Table:
    body = Body(area, frame)
    assign_roles(body)
    return Table(body, box)


def _without_summaries(tiers: list[list[Table]]) -> list[list[Table]]:
    """Hand labels over a single row of values, such as an account's details, to the table that they describe."""
    if len(tiers) < 2:
        return tiers
    main = max((tier[0] for tier in tiers), key=lambda table: len(table.body.headers) ** 2 * (table.rows + 1))
    kept = [index for index, tier in enumerate(tiers) if not _is_summary(tier, main, tiers[index + 1 : index + 2])]
    starts = [0, *(_first_of(tiers, before, index) for before, index in zip(kept, kept[1:], strict=False)), len(tiers)]
    return [
        [_stretched(table, tiers[index], tiers[start], tiers[stop - 1]) for table in tiers[index]]
        for index, start, stop in zip(kept, starts, starts[1:], strict=False)
    ]


def _first_of(tiers: list[list[Table]], before: int, index: int) -> int:
    """The first of the summaries between two tables that belongs to the lower one; totals belong to the upper."""
    return next((at for at in range(before + 1, index) if not _states_totals(tiers[at][0])), index)


def _states_totals(table: Table) -> bool:
    area, head = table.body.area, table.body.frame.head
    return bool(area.cued[head.top : head.body].any())


def _is_summary(tier: list[Table], main: Table, following: list[list[Table]]) -> bool:
    table = tier[0]
    paths = [header.path for header in table.body.headers]
    if len(tier) > 1 or table is main or paths == [header.path for header in main.body.headers]:
        return False
    if not table.body.frame.head.lines:
        return (
            table.rows < 3
            or table.rows < 8
            and bool(main.body.frame.head.lines)
            and len(paths) < len(main.body.headers)
        )
    body = table.body
    if (
        main.body.profile.date_col is not None
        and len(body) < 12
        and body.area.cued[body.start : body.stop].sum() * 2 > len(body)
    ):
        return True
    untitled = any(other[0].body.frame.start == other[0].body.frame.head.top for other in following)
    described = main.body.profile.date_col is not None or untitled or not table.body.cols_of(Content.TEXT)
    return table.rows == 0 or table.rows == 1 and (described or main.rows == 0)


def _stretched(table: Table, tier: list[Table], first: list[Table], last: list[Table]) -> Table:
    """The table, reaching up and down over the summaries that its tier takes, if it is at the tier's edge."""
    box = table.box
    if box.first_row == min(other.box.first_row for other in tier):
        box = box._replace(first_row=min(other.box.first_row for other in first))
    if box.last_row == max(other.box.last_row for other in tier):
        box = box._replace(last_row=max(other.box.last_row for other in last))
    return replace(table, box=box)
