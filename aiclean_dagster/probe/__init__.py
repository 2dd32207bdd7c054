"""Finds the tables on a sheet, and the role of every row."""

import re
from collections.abc import Mapping

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.block import Block, Caption, Header, PrintedRow, RowRole, Span
from aiclean_dagster.domain.decision import Region
from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.domain.units import unit_in_caption

__all__ = ["probe"]

_FIGURE = re.compile(r"^\W{0,3}\d[\d\s,./:-]*\W?$")
_PAIR = re.compile(r"([^\s:：\[\]]+)\s*[:：]\s*\[?([^\s\[\]]+)")


def probe(grid: Grid, regions: Mapping[int, Region] = {}) -> list[Block]:
    """The sheet's blocks, in reading order; never none."""
    rows = {
        row.pop("row_no"): {int(name[1:]): cell.strip() for name, cell in row.items() if cell}
        for row in grid.cells.to_pylist()
    }
    cols = grid.cols or [1]
    region = Region(first_row=min(rows, default=1), last_row=max(rows, default=1), first_col=cols[0], last_col=cols[-1])
    width = max(map(len, rows.values()), default=0)
    wide = [no for no, cells in rows.items() if len(cells) >= max(2, width * 0.5)]
    if not wide:
        notes = (Span(first=region.first_row, last=region.last_row, role=RowRole.NOTE),)
        return [Block(block_no=0, region=region, spans=notes, skip=say("The sheet holds no table.", "此表没有表格。"))]
    head = tuple(no for no in wide[:1] if not any(map(_FIGURE.match, rows[no].values())))
    roles = {no: _role(no, cells, head, wide) for no, cells in rows.items()}
    lines = {no: "  ".join(rows[no].values()) for no, role in roles.items() if role in (RowRole.TITLE, RowRole.NOTE)}
    block = Block(
        block_no=0,
        region=region.model_copy(update={"first_row": wide[0], "header_rows": head}),
        spans=tuple(Span(first=no, last=no, role=role) for no, role in roles.items()),
        headers=tuple(Header(col=col, path=tuple(rows[no][col] for no in head if col in rows[no])) for col in cols),
        title=next(iter(lines.values()), None),
        lines=tuple(lines.values()),
        captions=tuple(Caption(label=k, value=v, row_no=no) for no in lines for k, v in _PAIR.findall(lines[no])),
        unit=next(filter(None, map(unit_in_caption, lines.values())), None),
        printed=tuple(PrintedRow(row_no=no, kind="total", cells=rows[no]) for no in roles if roles[no] == "total"),
        findings=grid.facts.findings,
    )
    return [block]


def _role(no: int, cells: dict[int, str], head: tuple[int, ...], wide: list[int]) -> RowRole:
    if no < wide[0]:
        return RowRole.TITLE
    if no in head:
        return RowRole.HEADER
    if next(iter(cells.values())).lower() in ("合计", "总计", "小计", "total"):
        return RowRole.TOTAL
    return RowRole.NOTE if no > wide[-1] else RowRole.DATA
