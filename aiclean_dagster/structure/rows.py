"""Picks a block's rows out of its grid, and accounts for those that are not data."""

import json
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from aiclean_dagster.domain.block import Block, RowRole, Span
from aiclean_dagster.domain.grid import Grid

SET_ASIDE = pa.schema({"row_no": pa.int32(), "role": pa.string(), "reason": pa.string(), "cells": pa.string()})
_BATCH_ROWS = 10_000


class Owned(NamedTuple):
    """The cells that a block accounts for, with the index of the span that holds each row; -1 if none does."""

    cells: pa.Table
    row_nos: NDArray[np.int32]
    span_of: NDArray[np.int16]
    spans: tuple[Span, ...]

    def having(self, role: RowRole) -> NDArray[np.bool_]:
        return np.array([*(span.role is role for span in self.spans), False])[self.span_of]

    def settled_by(self, signal: str) -> NDArray[np.bool_]:
        return np.array([*(span.signal == signal for span in self.spans), False])[self.span_of]

    def select(self, mask: NDArray[np.bool_]) -> pa.Table:
        """These rows, with no copy if they are one run."""
        rows = np.flatnonzero(mask)
        if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
            return self.cells.slice(rows[0], len(rows))
        return self.cells.filter(mask)


def members(span: Span, row_nos: NDArray[np.integer]) -> slice | NDArray[np.intp]:
    """The places of the span's rows among these ascending row numbers."""
    start, stop = row_nos.searchsorted(np.array((span.first, span.last + 1), row_nos.dtype))
    if not span.packed:
        return slice(start, stop)
    return start + np.flatnonzero(np.frombuffer(span.members, np.uint8)[row_nos[start:stop] - span.first])


def owned_by(grid: Grid, block: Block) -> Owned:
    """Every row from the block's first to its last that has a cell within its reach."""
    row_nos = grid.cells.column(0).to_numpy()
    first, last = min((s.first for s in block.spans), default=1), max((s.last for s in block.spans), default=0)
    start, stop = row_nos.searchsorted(np.array((first, last + 1), row_nos.dtype))
    cols = grid.cols
    left, right = block.reach or (1, max(cols, default=1))
    within = [index for index, col in enumerate(cols, 1) if left <= col <= right]
    cells = grid.cells.select([0, *within]).slice(start, stop - start)
    if len(within) < len(cols):
        filled = np.zeros(len(cells), bool)
        for column in cells.columns[1:]:
            filled |= column.is_valid().to_numpy()
        cells = cells.filter(filled)
    row_nos = cells.column(0).to_numpy()
    span_of = np.full(len(row_nos), -1, np.int16)
    for index, span in enumerate(block.spans):
        span_of[members(span, row_nos)] = index
    return Owned(cells, row_nos, span_of, block.spans)


def set_aside(owned: Owned) -> pa.Table:
    """The rows that are not data, each with its role, the signal behind it and its cells as printed."""
    mask = ~owned.having(RowRole.DATA) & (owned.span_of >= 0)
    others, spans = owned.select(mask), [owned.spans[index] for index in owned.span_of[mask].tolist()]
    keys = [name[1:] for name in others.column_names[1:]]
    cells = [
        json.dumps({key: text for key, text in zip(keys, row, strict=True) if text}, ensure_ascii=False)
        for batch in others.to_batches(_BATCH_ROWS)
        for row in zip(*(column.to_pylist() for column in batch.columns[1:]), strict=True)
    ]
    roles, reasons = [span.role.value for span in spans], [span.signal for span in spans]
    return pa.table([others.column(0), roles, reasons, cells], schema=SET_ASIDE)


def trimmed(rows: pa.Table) -> tuple[pa.Table, bool]:
    """The rows with no white space around their values, and whether there was any. Clean columns are not copied."""
    columns, padded = rows.columns, False
    for index, column in enumerate(columns[1:], 1):
        if (tidy := pc.utf8_trim_whitespace(column)) != column:
            columns[index], padded = tidy, True
    return pa.table(columns, schema=rows.schema) if padded else rows, padded
