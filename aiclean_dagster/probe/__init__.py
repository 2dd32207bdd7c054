"""Finds the tables on a sheet, and the role of every row."""

from collections.abc import Mapping

from aiclean_dagster.domain.base import Finding
from aiclean_dagster.domain.block import Block
from aiclean_dagster.domain.decision import Region
from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.probe.area import Sheet
from aiclean_dagster.probe.blocks import block_of, empty_block
from aiclean_dagster.probe.crammed import find_split
from aiclean_dagster.probe.settled import settled_block, without
from aiclean_dagster.probe.tables import tables_in
from aiclean_dagster.structure.split import split_cells

__all__ = ["probe"]


def probe(grid: Grid, regions: Mapping[int, Region] = {}) -> list[Block]:
    """The sheet's blocks in reading order, never none. `regions` is a person's word on some of them, by number."""
    area = Sheet(grid).whole()
    if split := find_split(area):
        area = Sheet(split_cells(grid, split)).whole()
    tables = tables_in(area)
    blocks = [block_of(table, block_no) for block_no, table in enumerate(tables)] or [empty_block(area)]
    boxes = [table.box for table in tables] or [area.box]
    for block_no, region in regions.items():
        if block_no < len(blocks):
            blocks = [block if block.block_no in regions else without(block, region, area.sheet) for block in blocks]
            blocks[block_no] = settled_block(area.sheet, region, boxes[block_no], block_no)
    if not split and not grid.facts.findings:
        return blocks
    return [block.model_copy(update={"split": split, "findings": _findings(grid, block, blocks)}) for block in blocks]


def _findings(grid: Grid, block: Block, blocks: list[Block]) -> tuple[Finding, ...]:
    """The block's own, and the reader's about its rows, about the sheet or about a row that no block has."""
    return block.findings + tuple(
        finding
        for finding in grid.facts.findings
        if finding.row_no is None
        or block.role_of(finding.row_no)
        or not any(other.role_of(finding.row_no) for other in blocks)
    )
