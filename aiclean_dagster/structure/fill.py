"""Runs the operations that only copy labels from row to row: EXPAND_MERGED and LIFT_SECTIONS."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from aiclean_dagster.domain.block import RowRole
from aiclean_dagster.structure.rows import Owned


def merge_sources(owned: Owned, merged: NDArray[np.int32], col: int) -> NDArray[np.intp] | None:
    """For each row, the row whose cell shows in this column; None if no row of data lies under a merged label."""
    ranges = merged[(merged[:, 1] == col) & (merged[:, 2] > merged[:, 0])]
    if not len(ranges):
        return None
    tops, _, bottoms, _ = ranges[np.argsort(ranges[:, 0])].T
    within = (tops.searchsorted(owned.row_nos, side="right") - 1).clip(0)
    sources = owned.row_nos.searchsorted(tops[within]).clip(max=len(owned.row_nos) - 1)
    filled = owned.cells[f"c{col}"].is_valid().to_numpy()
    covered = (
        (owned.row_nos[sources] == tops[within]) & (owned.row_nos > tops[within]) & (owned.row_nos <= bottoms[within])
    )
    covered &= filled[sources] & ~filled & owned.having(RowRole.DATA) & ~owned.having(RowRole.HEADER)[sources]
    return np.where(covered, sources, np.arange(len(sources))) if covered.any() else None


def section_labels(owned: Owned) -> pa.Array:
    """Each row's section. Labels that directly follow one another nest, and are joined as a path."""
    sections, totals = owned.having(RowRole.SECTION), owned.having(RowRole.TOTAL)
    rows = np.flatnonzero(sections)
    texts = [next(filter(None, list(row.values())[1:])) for row in owned.cells.take(rows).to_pylist()]
    labels: list[str | None] = [None]
    path: list[str] = []
    for run in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(rows) > 1) + 1):
        path = path[: max(0, len(path) - len(run))] + [" ".join(texts[index].split()).rstrip(":：") for index in run]
        labels += ["/".join(path)] * len(run)
    current = np.cumsum(sections)
    # Where sections end in their totals, a row after such a total is in none.
    if len(rows) > 1 and totals[rows[1:] - 1].all():
        since = np.cumsum(totals)
        current[since > since[rows][(current - 1).clip(0)]] = 0
    return pa.array(labels, pa.string()).take(current)
