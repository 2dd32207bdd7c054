"""Plans a block's operations and runs them in order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain.block import Block, Content, RowRole
from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.domain.layout import Column, FlatTable, Layout
from aiclean_dagster.domain.operations import (
    DropEmptyCols,
    DropRows,
    ExpandMerged,
    FlattenHeader,
    JoinWrapped,
    LiftSections,
    Operation,
    TrimValues,
)
from aiclean_dagster.domain.units import unit_in_label
from aiclean_dagster.structure import fill, plan
from aiclean_dagster.structure.columns import SECTION, source_columns, with_caption_unit
from aiclean_dagster.structure.reshape import Reshaping, reshape
from aiclean_dagster.structure.rows import Owned, owned_by, set_aside, trimmed
from aiclean_dagster.structure.split import split_cells


def straighten(grid: Grid, block: Block) -> FlatTable:
    """The block's data as trimmed text under one header, with each of its other rows set aside."""
    owned = owned_by(split_cells(grid, block.split) if block.split else grid, block)
    if block.skip:
        return FlatTable(block, Layout(columns=()), owned.cells.select([0])[:0], set_aside(owned), len(owned.cells))
    filled, operations = _fill(owned, grid, block)
    wrapped = owned.settled_by("wrapped")
    lines = owned.having(RowRole.DATA) | wrapped
    rows = filled.select(lines)
    columns = source_columns(grid, block, rows)
    rows, padded = trimmed(rows.select(["row_no", *(column.name for column in columns)]))
    reshapings: list[Reshaping] = []
    if block.second_line:
        rows, columns = _beside_their_records(rows, columns, block, wrapped[lines])
    if wrapped.any():
        rows, join = _under_their_records(rows, wrapped[lines])
        reshapings.append(join)
    for coalescing in plan.coalescings(block, rows):
        reshapings.append(coalescing)
        columns = plan.after_coalescing(columns, coalescing)
    if scale := plan.unit_scale(block, columns, rows):
        reshapings.append(scale)
        columns = plan.after_scaling(columns, scale, block.dated)
    elif unpivot := plan.unpivot(block):
        reshapings.append(unpivot)
        columns = plan.after_unpivoting(columns, unpivot, block)
    operations = [*_tidying(block, padded), *operations, *reshapings]
    layout = Layout(columns=with_caption_unit(columns, block, rows), operations=tuple(operations), unit=block.unit)
    rows = reshape(rows, reshapings, columns) if reshapings else rows
    return FlatTable(block, layout, rows, set_aside(owned), len(owned.cells))


def _fill(owned: Owned, grid: Grid, block: Block) -> tuple[Owned, list[Operation]]:
    """The cells with merged labels repeated and sections in a column, and the operations that did so."""
    cells, expanded = owned.cells, []
    labels = [h.col for h in block.headers if h.content in (Content.TEXT, Content.DATE, Content.CODE)]
    for col in labels if len(grid.merged) else ():
        if (sources := fill.merge_sources(owned, grid.merged, col)) is not None:
            expanded.append(name := f"c{col}")
            cells = cells.set_column(cells.column_names.index(name), name, cells[name].take(sources))
    operations: list[Operation] = [ExpandMerged(columns=tuple(expanded))] if expanded else []
    if any(span.role is RowRole.SECTION for span in block.spans):
        cells = cells.append_column(SECTION, fill.section_labels(owned))
        operations.append(LiftSections())
    return owned._replace(cells=cells), operations


def _beside_their_records(
    rows: pa.Table, columns: list[Column], block: Block, seconds: np.ndarray
) -> tuple[pa.Table, list[Column]]:
    """The cells of each record's second row moved into columns of their own."""
    added = []
    for header in block.second_line:
        name = f"c{header.col}"
        lower = pc.if_else(seconds, rows[name], None)
        if header.path or lower.null_count < len(lower):
            rows = rows.set_column(rows.column_names.index(name), name, pc.if_else(seconds, None, rows[name]))
            rows = rows.append_column(f"{name}_2", lower)
            unit = unit_in_label(header.label)
            added.append(Column(name=f"{name}_2", label=header.label, source_cols=(header.col,), unit=unit))
    return rows, [*columns, *added]


def _under_their_records(rows: pa.Table, wrapped: np.ndarray) -> tuple[pa.Table, JoinWrapped]:
    """The rows with each wrapped line numbered as its record is, and the operation that joins them."""
    line_nos = rows.column(0).to_numpy()
    row_nos = np.maximum.accumulate(np.where(wrapped, 0, line_nos))
    overflow = rows.filter(wrapped)
    names = tuple(
        name for name in rows.column_names[1:] if overflow[name].null_count < len(overflow) and name != SECTION
    )
    return rows.set_column(0, "row_no", [row_nos]).append_column("line_no", [line_nos]), JoinWrapped(columns=names)


def _tidying(block: Block, padded: bool) -> list[Operation]:
    """The operations that the probe's findings imply; selecting the block's rows and columns carries them out."""
    region, cols = block.region, {header.col for header in block.headers}
    inside = (span for span in block.spans if span.last >= region.first_row and span.first <= region.last_row)
    among = (s.signal for s in inside if s.role is not RowRole.DATA and s.first not in region.header_rows)
    dropped = tuple(signal for signal in dict.fromkeys(among) if signal not in ("wrapped", "section_label"))
    empty = tuple(col for col in range(min(cols), max(cols)) if col not in cols)
    found = (
        block.split,
        len(region.header_rows) > 1 and FlattenHeader(rows=region.header_rows),
        dropped and DropRows(signals=dropped),
        empty and DropEmptyCols(cols=empty),
        padded and TrimValues(),
    )
    return [operation for operation in found if operation]
