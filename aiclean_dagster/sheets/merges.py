"""Values stored under a merged range, where a spreadsheet program shows none."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets.arrays import Ints, runs, take, to_arrow, to_mask
from aiclean_dagster.sheets.oddities import Oddities, Oddity


def drop_copies(table: pa.Table, merged: Ints, oddities: Oddities) -> pa.Table:
    """Some writers repeat a range's value in each of its cells: keep it once. Any other covered value is reported."""
    rows = table.column(0).to_numpy()
    cols = np.array([int(name[1:]) for name in table.column_names[1:]])
    row_at, col_at, owner, first = _places(rows, cols, merged)
    touched, row_place = np.unique(row_at, return_inverse=True)
    by_column = table.take(to_arrow(touched)).columns[1:]
    text = take(pa.concat_arrays([c for column in by_column for c in column.chunks]), col_at * len(touched) + row_place)
    is_top_left = (rows[row_at] == merged[owner, 0]) & (cols[col_at] == merged[owner, 1])
    covered = to_mask(text.is_valid()) & ~is_top_left
    if not covered.any():
        return table
    copy = covered & is_top_left[first] & to_mask(pc.equal(text, take(text, first)).fill_null(False))
    oddities.note(Oddity.COVERED_CELLS, rows[row_at[covered & ~copy]], cols[col_at[covered & ~copy]])
    return _without(table, row_at[copy], col_at[copy])


def _places(rows: Ints, cols: Ints, merged: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Each place of the table inside a range: its row, its column, its range and that range's first place."""
    top, left = np.searchsorted(rows, merged[:, 0]), np.searchsorted(cols, merged[:, 1])
    heights = np.searchsorted(rows, merged[:, 2], side="right") - top
    widths = np.searchsorted(cols, merged[:, 3], side="right") - left
    # Only ranges that overlap can cover more than the table.
    limits.GAPS.check(int((heights * widths).sum()) - len(rows) * len(cols))
    owner, step = runs(heights * widths)
    down, across = np.divmod(step, widths[owner])
    return top[owner] + down, left[owner] + across, owner, np.arange(len(step)) - step


def _without(table: pa.Table, row_at: Ints, col_at: Ints) -> pa.Table:
    """The table less these cells, and less the rows and columns that this leaves empty."""
    columns = {"row_no": table.column(0)}
    filled = np.zeros(len(table), bool)
    for place, name in enumerate(table.column_names[1:]):
        keep = to_mask(table[name].is_valid()).copy()
        keep[row_at[col_at == place]] = False
        if keep.any():
            columns[name] = pc.if_else(keep, table[name], None)
            filled |= keep
    return pa.table(columns).filter(filled)
