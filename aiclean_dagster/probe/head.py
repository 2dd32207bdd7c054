"""The head of a table: its header rows, and where its body starts."""

from collections.abc import Sequence
from dataclasses import dataclass

from aiclean_dagster.probe.area import Line
from aiclean_dagster.probe.profile import Profile

# No header has more rows than this.
DEEPEST = 12


@dataclass(frozen=True)
class Head:
    # Empty if the table has no header.
    lines: list[Line]
    # The position of the first row under it.
    body: int
    profile: Profile
    signal: str = "labels_over_figures"
    # The lines are an earlier table's, which this one continues under new captions.
    borrowed: bool = False

    @property
    def top(self) -> int:
        return self.lines[0].at if self.lines and not self.borrowed else self.body

    @property
    def widest(self) -> Line:
        return max(self.lines, key=lambda line: len(line.cells))


def labelled_cols(header: Sequence[Line]) -> set[int]:
    """The columns that lie under a cell of the header."""
    return {col for line in header for first in line.cells for col in range(first, line.last_col(first) + 1)}


def merged_down_to(header: Sequence[Line]) -> int:
    """The number of the last row that a cell of the header reaches."""
    return max(line.last_row(col) for line in header for col in line.cells)
