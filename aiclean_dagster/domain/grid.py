"""A sheet as text cells, with the row and column numbers that a spreadsheet program shows."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from aiclean_dagster.domain.base import Finding, Value


class SheetFacts(Value):
    """What a reader knows about a sheet besides its cells."""

    name: str
    hidden: bool = False
    # Columns whose numbers were stored as numbers: "1.234" there cannot be a thousand and more.
    numeric_cols: tuple[int, ...] = ()
    # Error cells, formulas with no stored value, truncated identifiers, hidden rows.
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Grid:
    """`cells` has `row_no` (int32, ascending), then a string column `c<i>` for each column that holds anything.

    Empty rows and columns are absent, and an empty or all-blank cell is null. Stored numbers are plain decimals
    with no exponent; stored dates are `2024-03-01`, `2024-03-01 09:30:00` or, for a time alone, `09:30:00`.
    A duration is `26:03:04`. A merged range keeps its value in its top left cell only; a different value that it
    hides stays in its own cell, with a finding.
    """

    facts: SheetFacts
    cells: pa.Table
    # One line per merged range: first row, first column, last row, last column.
    merged: NDArray[np.int32] = field(default_factory=lambda: np.empty((0, 4), np.int32))

    @property
    def cols(self) -> list[int]:
        return [int(name[1:]) for name in self.cells.column_names[1:]]
