"""Cells with their positions, and their layout as the columns of a grid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain import limits
from aiclean_dagster.domain.base import BadInput
from aiclean_dagster.sheets.arrays import Ints, Mask, byte_lengths, take, to_arrow, to_mask


class Cells(NamedTuple):
    """Any cells of one sheet, in any order. Rows and columns count from 1."""

    rows: Ints
    cols: Ints
    text: pa.Array
    # Whether they were stored as numbers.
    numeric: bool = False

    def where(self, keep: Mask) -> Cells:
        at = np.flatnonzero(keep)
        return Cells(self.rows[at], self.cols[at], take(self.text, at), self.numeric)


class Band(NamedTuple):
    """Some rows of a sheet: their numbers, and each column that holds anything in them."""

    rows: Ints
    columns: dict[int, pa.Array]
    filled: int


def check_area(rows: int, cols: int, filled: int) -> None:
    limits.COLUMNS.check(cols)
    limits.CELLS.check(rows * cols)
    limits.GAPS.check(rows * cols - filled * limits.GAPS_ALLOWED_PER_CELL)


def lay_out(cells: Cells) -> Band:
    """The cells that are not blank, by column."""
    lengths = byte_lengths(cells.text)
    if lengths.max() > limits.CELL_LENGTH.most:
        limits.CELL_LENGTH.check(pc.max(pc.utf8_length(cells.text)).as_py())
    at = np.flatnonzero((lengths > 0) & ~to_mask(pc.utf8_is_space(cells.text)))
    if not len(at):
        return Band(at, {}, 0)
    rows, row_places = distinct(cells.rows[at])
    cols, col_places = distinct(cells.cols[at])
    limits.ROWS.check(rows[-1])
    check_area(len(rows), len(cols), len(at))
    source = np.full(len(cols) * len(rows), -1, np.int32)
    source[col_places * len(rows) + row_places] = at
    if np.count_nonzero(filled := source >= 0) < len(at) or min(rows[0], cols[0]) < 1:
        raise _misplaced()
    text = cells.text.take(to_arrow(source, filled))
    # Each column is copied out, because a slice takes its whole array along when it is pickled.
    columns = [pa.concat_arrays([text.slice(start, len(rows))]) for start in range(0, len(text), len(rows))]
    return Band(rows, dict(zip(cols.tolist(), columns, strict=True)), len(at))


def distinct(numbers: Ints) -> tuple[Ints, Ints]:
    """The distinct numbers in order, and each number's place among them; without a sort where they lie close."""
    low = numbers.min()
    if numbers.max() - low > 4 * len(numbers):
        return np.unique(numbers, return_inverse=True)
    steps = numbers - low
    present = np.bincount(steps) > 0
    return np.flatnonzero(present) + low, (np.cumsum(present) - 1)[steps]


def stack(bands: Sequence[Band]) -> pa.Table:
    """The bands as the table of a grid."""
    bands = sorted((band for band in bands if band.filled), key=lambda band: band.rows[0])
    rows = np.concatenate([np.empty(0, np.int32), *(band.rows for band in bands)], dtype=np.int32)
    cols = sorted({col for band in bands for col in band.columns})
    filled = sum(band.filled for band in bands)
    check_area(len(rows), len(cols), filled)
    columns = {f"c{col}": _column(bands, col) for col in cols}
    table = pa.Table.from_arrays([to_arrow(rows), *columns.values()], ["row_no", *columns])
    return table if (rows[1:] > rows[:-1]).all() else _one_line_a_row(table, filled)


def _column(bands: Sequence[Band], col: int) -> pa.Array | pa.ChunkedArray:
    if len(bands) == 1:
        return bands[0].columns[col]
    return pa.chunked_array(
        [band.columns[col] if col in band.columns else pa.nulls(len(band.rows), pa.string()) for band in bands]
    )


def _one_line_a_row(table: pa.Table, filled: int) -> pa.Table:
    """Put right a table whose rows came out of order, or in parts."""
    names = table.column_names[1:]
    whole = table.group_by("row_no").aggregate([(name, "max") for name in names])
    whole = whole.select(["row_no", *(f"{name}_max" for name in names)]).rename_columns(table.column_names)
    if sum(len(column) - column.null_count for column in whole.columns[1:]) < filled:
        raise _misplaced()
    return whole.sort_by("row_no")


def _misplaced() -> BadInput:
    return BadInput(
        "it puts two values in one cell, or a value outside the sheet. Open it in Excel and save it again.",
        "文件在同一个单元格中存了两个值，或把值存在了工作表之外。请用 Excel 打开后重新保存。",
    )
