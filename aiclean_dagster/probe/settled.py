"""Applies a person's word on where a table lies."""

import numpy as np

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.block import Block, RowRole
from aiclean_dagster.domain.decision import Region
from aiclean_dagster.probe.area import Area, Box, Sheet
from aiclean_dagster.probe.blocks import block_of, empty_block, spans_of
from aiclean_dagster.probe.body import Body, Table, code
from aiclean_dagster.probe.extent import Frame
from aiclean_dagster.probe.head import Head
from aiclean_dagster.probe.header import next_figures
from aiclean_dagster.probe.profile import SAMPLE_ROWS, profile_at, profile_of
from aiclean_dagster.probe.records import release_orphans
from aiclean_dagster.probe.roles import assign_roles
from aiclean_dagster.structure.rows import members

_UNOWNED = 255


def settled_block(sheet: Sheet, region: Region, box: Box, block_no: int) -> Block:
    """The block as the person drew it. It still accounts for the box that it had, and asks nothing."""
    top = min((region.first_row, *region.header_rows))
    area = Area(sheet, Box(top, region.last_row, region.first_col, region.last_col))
    box = Box(
        min(box.first_row, region.first_row),
        max(box.last_row, region.last_row),
        min(box.first_col, region.first_col),
        max(box.last_col, region.last_col),
    )
    if not len(area):
        return empty_block(Area(sheet, box), block_no).model_copy(update={"region": region, "reach": box[2:]})
    body = _body(area, region)
    block = block_of(Table(body, box), block_no)
    return block.model_copy(update={"region": region, "question": None})


def without(block: Block, region: Region, sheet: Sheet) -> Block:
    """The block less the rows that a person has given to another."""
    if block.region.last_col < region.first_col or block.region.first_col > region.last_col:
        return block
    codes = np.full(len(sheet.row_nos), _UNOWNED, np.uint8)
    for span in block.spans:
        codes[members(span, sheet.row_nos)] = code(span.signal)
    taken = (sheet.row_nos >= region.first_row) & (sheet.row_nos <= region.last_row) & (codes != _UNOWNED)
    if not taken.any():
        return block
    codes[taken] = code("reassigned")
    # The further lines of a record that has gone must not join another.
    wrapped = codes == code("wrapped")
    records = np.maximum.accumulate(np.where((codes == code("body")) | taken, np.arange(len(codes)), 0))
    codes[wrapped & taken[records]] = code("remark")
    spans = spans_of(sheet.row_nos[codes != _UNOWNED], codes[codes != _UNOWNED])
    if any(span.role is RowRole.DATA for span in spans):
        return block.model_copy(update={"spans": spans})
    skip = say("Its rows were given to another table in review.", "其各行已在复核时划归另一张表格。")
    return block.model_copy(update={"spans": spans, "skip": skip, "headers": (), "question": None})


def _body(area: Area, region: Region) -> Body:
    header = [area.line(at) for at in np.flatnonzero(np.isin(area.row_nos, region.header_rows)).tolist()]
    start = max(area.position(region.first_row), header[-1].at + 1 if header else 0)
    first = next_figures(area, start)
    profile = profile_at(area, first) if first < len(area) else profile_of(area, range(start, len(area))[:SAMPLE_ROWS])
    borrowed = bool(header) and header[-1].no < region.first_row
    body = Body(area, Frame(0, Head(header, start, profile, "chosen_header", borrowed), len(area)))
    _settle_repeats(body)
    assign_roles(body)
    row_nos = area.row_nos[start:]
    body.settle(np.isin(row_nos, region.keep_rows), "kept")
    body.settle(np.isin(row_nos, region.drop_rows), "dropped")
    release_orphans(body)
    return body


def _settle_repeats(body: Body) -> None:
    for line in body.frame.head.lines:
        same = np.ones(len(body), bool)
        for col, text in line.cells.items():
            same &= body.area.equals(col, text, body.start, body.stop)
        body.settle(same & (len(line.cells) > 1), "repeated_header")
