"""A block once it is straightened: one header row, and only data rows under it."""

from typing import TYPE_CHECKING, NamedTuple

from aiclean_dagster.domain.base import Value
from aiclean_dagster.domain.block import Block, Unit
from aiclean_dagster.domain.operations import Operation

if TYPE_CHECKING:
    import pyarrow as pa


class Column(Value):
    # `c<i>` for source column i; a column that an operation made has a name of its own.
    name: str
    # The flattened header; empty where there is none.
    label: str
    # Empty for a value taken from a header or a section label.
    source_cols: tuple[int, ...]
    # The unit that its own header or unit row states, or that a caption states for it beyond doubt.
    unit: Unit | None = None
    # Its numbers were stored as numbers, so the decimal mark is a point.
    numeric: bool = False
    # It is kept in `extra` and never bound, as the row total of an unpivoted table is.
    aside: bool = False


class Layout(Value):
    columns: tuple[Column, ...]
    # Only the operations that changed something.
    operations: tuple[Operation, ...] = ()
    # The captions' unit, recorded whether or not it is clear which columns it covers.
    unit: Unit | None = None

    @property
    def reshaped(self) -> bool:
        """Whether more was done than tidying, which makes exit A an A2."""
        return any(operation.op not in ("TRIM_VALUES", "DROP_EMPTY_COLS") for operation in self.operations)


class FlatTable(NamedTuple):
    """`rows` has `row_no` (int32), `col_no` if unpivoted, and a trimmed string column for each of the layout's.

    `set_aside` has `row_no`, `role`, `reason` and `cells` (a JSON object by column number) for the block's other
    rows. `rows_read` counts the block's non-empty source rows, from the grid: it must equal the distinct row
    numbers of the two together.
    """

    block: Block
    layout: Layout
    rows: pa.Table
    set_aside: pa.Table
    rows_read: int
