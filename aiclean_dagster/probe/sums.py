"""The arithmetic by which a total is known: sums of runs of rows, allowing for rounding."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from aiclean_dagster.probe.area import Area, Mask

# Less evidence may be chance: 1,000 beside 500 and 500.
CONVINCING = 3
_MOST_COLUMNS = 16
# The bounds of the search for a sum among every row's neighbours.
_COMPARED_COLUMNS, _MOST_PARTS = 6, 40


class Sums:
    """The measures of a table's body, parsed only when a question needs them. Rows count from the body's first."""

    def __init__(self, area: Area, cols: Sequence[int], start: int, stop: int) -> None:
        self._area, self._cols, self._start, self._stop = area, cols[:_MOST_COLUMNS], start, stop

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """One line for each row; 0 where there is no number."""
        parsed = [_numbers(self._area.column(col, self._start, self._stop)) for col in self._cols]
        return np.array(parsed).reshape(len(parsed), self._stop - self._start).T

    def adds_up(self, row: int, parts: NDArray[np.intp]) -> bool:
        """Whether the row is the sum of two or more others."""
        return len(parts) > 1 and self.equals(row, parts)

    def closes(self, row: int, run: NDArray[np.intp], strict: bool = True) -> bool:
        """Whether the row is the sum of the first two or more rows of the run."""
        values = self.values[run]
        return bool(_agrees(self.values[[row]], values.cumsum(axis=0), (values != 0).cumsum(axis=0), strict)[1:].any())

    def before(self, row: int) -> Sums:
        return Sums(self._area, self._cols, self._start, self._start + row)

    def equals(self, row: int, parts: NDArray[np.intp]) -> bool:
        """Whether the row is the sum of these, be they only one."""
        values = self.values[parts]
        return bool(_agrees(self.values[[row]], values.sum(axis=0), (values != 0).sum(axis=0), strict=False)[0])

    def evidence(self, row: int, parts: NDArray[np.intp]) -> int:
        """The significant digits in which the row sums these, and one for each part past two; 0 if it does not."""
        if not self.adds_up(row, parts):
            return 0
        own, values = self.values[row], self.values[parts]
        terms = (values != 0).sum(axis=0)
        agreed = _agrees(own[:, None], values.sum(axis=0)[:, None], terms[:, None], strict=False) & (terms > 1)
        return int(_digits(own[agreed]).sum() + terms[agreed].max(initial=2) - 2)

    def averages(self, row: int, parts: NDArray[np.intp]) -> bool:
        """Whether, in most of its columns, the row is the rounded mean of three or more others."""
        own = self.values[row]
        if len(parts) < 3 or not own.any():
            return False
        near = np.abs(own - self.values[parts].mean(axis=0)) <= np.minimum(0.5, np.abs(own) * 0.01)
        return bool(near[own != 0].mean() > 0.5 and _digits(own[near]).sum() >= CONVINCING)

    def sum_of_neighbours(self, rows: NDArray[np.intp]) -> Mask:
        """Which of these rows is the sum of some just above or below it, to more digits than chance would give."""
        found = np.zeros(len(rows), bool)
        for step in (1, -1):
            values = self.values[rows[::step], :_COMPARED_COLUMNS]
            padded = np.pad(values, ((0, _MOST_PARTS), (0, 0)))[1:]
            parts, stated = sliding_window_view(padded, _MOST_PARTS, axis=0), values[:, :, None]
            agreed = (np.abs(parts.cumsum(axis=2) - stated) < 0.015) & (stated != 0)
            digits = (_digits(stated) * (agreed & ((parts != 0).cumsum(axis=2) > 1))).sum(axis=1)
            enough = agreed.sum(axis=1) * 2 >= (stated != 0).sum(axis=1)
            found |= (enough & (digits >= 3 + np.log10(len(rows)))).any(axis=1)[::step]
        return found

    def sum_of_rest(self, rows: NDArray[np.intp]) -> Mask:
        """Which of these rows is, strictly, the sum of all the others."""
        values = self.values[rows]
        return _agrees(values, values.sum(axis=0) - values, (values != 0).sum(axis=0) - 1, strict=True)

    def exceeds(self, row: int, others: NDArray[np.intp]) -> bool:
        """Whether, in most of its columns, the row is at least as large as any of the others."""
        own = np.abs(self.values[row])
        if not len(others) or not own.any():
            return False
        return bool((own >= np.abs(self.values[others]).max(axis=0))[own > 0].mean() >= 0.5)


def _agrees(stated: NDArray[np.float64], summed: NDArray[np.float64], terms: NDArray[np.int64], strict: bool) -> Mask:
    """Rates and balances do not add up, so half the figures are enough. Strictly, too many digits agree for chance."""
    size = np.abs(stated)
    rounding = np.minimum(0.5 * terms, size * 5e-4) + 1e-6
    agreed = (np.abs(stated - summed) <= rounding) & (size > 0)
    enough = agreed.sum(axis=1) * 2 >= np.maximum(1, (size > 0).sum(axis=1))
    if not strict:
        return enough
    digits = np.log10(1 + size * np.where(size % 1, 10, 1)) * (agreed & (terms > 1))
    return enough & (digits.sum(axis=1) >= 3.5)


def _digits(values: NDArray[np.float64]) -> NDArray[np.intp]:
    """How many significant digits each has: 12,000 has two."""
    cents, places = np.rint(np.abs(values) * 100)[..., None], 10.0 ** np.arange(12)
    return ((cents >= places) & (cents % (10 * places) != 0)).sum(axis=-1)


def _numbers(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    bare = pc.replace_substring_regex(cells, r"[\s\pZ'¥￥$£€元%+]", "")
    # One figure such as 12,5 shows that the column has decimal commas.
    if pc.any(pc.match_substring_regex(bare, r"\d,\d\d?$")).as_py():
        bare = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
    bare = pc.replace_substring(bare, ",", "")
    plain = pc.match_substring_regex(bare, r"^-?\d{1,18}(\.\d+)?$")
    return pc.if_else(plain, bare, None).cast(pa.float64()).fill_null(0).to_numpy()
