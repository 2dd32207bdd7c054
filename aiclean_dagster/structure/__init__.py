"""Straightens a block: one header row, and only data rows under it."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain.block import Block, RowRole
from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.domain.layout import Column, FlatTable, Layout
from aiclean_dagster.domain.units import unit_in_label

__all__ = ["straighten"]


def straighten(grid: Grid, block: Block) -> FlatTable:
    """The block's data rows as trimmed text, with its other rows set aside."""
    row_nos = grid.cells["row_no"].to_numpy()
    roles = np.full(len(row_nos), "", object)
    for span in block.spans:
        roles[(row_nos >= span.first) & (row_nos <= span.last)] = span.role.value
    kept = roles == RowRole.DATA.value
    data = grid.cells.filter(kept)
    columns = tuple(
        Column(name=f"c{h.col}", label=h.label, source_cols=(h.col,), unit=unit_in_label(h.label))
        for h in block.headers
    )
    rows = pa.table({"row_no": data["row_no"]} | {c.name: pc.utf8_trim_whitespace(data[c.name]) for c in columns})
    others = grid.cells.filter(~kept).to_pylist()
    reasons = pa.array(roles[~kept].tolist(), pa.string())
    numbers = pa.array([row.pop("row_no") for row in others], pa.int32())
    cells = pa.array([json.dumps({k[1:]: v for k, v in row.items() if v}) for row in others], pa.string())
    set_aside = pa.table({"row_no": numbers, "role": reasons, "reason": reasons, "cells": cells})
    return FlatTable(block, Layout(columns=columns, unit=block.unit), rows, set_aside, len(row_nos))
