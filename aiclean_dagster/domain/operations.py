"""The closed set of structure operations, as data. Columns are named as in a layout."""

from typing import Annotated, Literal

from pydantic import Field

from aiclean_dagster.domain.base import Value


class SplitCell(Value):
    """Spread a row that sits in one cell over that column and the next ones."""

    op: Literal["SPLIT_CELL"] = "SPLIT_CELL"
    col: int
    # One character; or one or two spaces, for a run of white space at least that long.
    delimiter: str
    # A cell with fewer pieces than `least`, such as a title, stays whole.
    least: int
    width: int
    # Whether the whole table sits in the column, rather than a few of its rows.
    whole: bool = True


class FlattenHeader(Value):
    """Make one label of each column's path through several header rows."""

    op: Literal["FLATTEN_HEADER"] = "FLATTEN_HEADER"
    rows: tuple[int, ...]


class DropRows(Value):
    """Set aside the rows that these signals of the probe picked out among the data."""

    op: Literal["DROP_ROW_BY_PATTERN"] = "DROP_ROW_BY_PATTERN"
    signals: tuple[str, ...]


class DropEmptyCols(Value):
    """Leave out columns that have neither a header of their own nor data."""

    op: Literal["DROP_EMPTY_COLS"] = "DROP_EMPTY_COLS"
    cols: tuple[int, ...]


class TrimValues(Value):
    """Remove white space around each value."""

    op: Literal["TRIM_VALUES"] = "TRIM_VALUES"


class ExpandMerged(Value):
    """Repeat a merged label in every row that it covers. A merged amount is left to count once."""

    op: Literal["EXPAND_MERGED"] = "EXPAND_MERGED"
    columns: tuple[str, ...]


class JoinWrapped(Value):
    """Append the further lines of a record to its first."""

    op: Literal["JOIN_WRAPPED"] = "JOIN_WRAPPED"
    columns: tuple[str, ...]


class LiftSections(Value):
    """Give each row the label of its section, in a new column."""

    op: Literal["LIFT_SECTIONS"] = "LIFT_SECTIONS"
    column: str = "section"


class CoalesceCols(Value):
    """Fold columns that share a header, and are never filled together, into the first of them."""

    op: Literal["COALESCE_COLS"] = "COALESCE_COLS"
    columns: tuple[str, ...]


class UnitScale(Value):
    """Bring amounts whose unit varies by row to the base unit, keeping the printed figure beside each."""

    op: Literal["UNIT_SCALE"] = "UNIT_SCALE"
    columns: tuple[str, ...]
    # The column whose text states each row's unit, and the power of ten that each such text stands for.
    by: str
    powers: dict[str, int]
    base: str


class Unpivot(Value):
    """Turn one column per period into one row per period; empty cells stay."""

    op: Literal["UNPIVOT"] = "UNPIVOT"
    # Each column's period, as printed.
    periods: dict[str, str]


Operation = Annotated[
    SplitCell
    | FlattenHeader
    | DropRows
    | DropEmptyCols
    | TrimValues
    | ExpandMerged
    | JoinWrapped
    | LiftSections
    | CoalesceCols
    | UnitScale
    | Unpivot,
    Field(discriminator="op"),
]
