"""The running balance as a witness: which movements does it bear out, in whichever order the rows run?"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, starmap
from typing import NamedTuple

import numpy as np

from aiclean_dagster.rule.cells import Array, Mask
from aiclean_dagster.rule.numbers import Figures

# Balances that a spreadsheet computed carry binary noise from about this decimal place on.
_EXACT_PLACES = 6
# So many links do not all hold by chance, so no other order need be tried.
BEYOND_CHANCE = 12
# Where a larger share of the links is broken, the reading or the order is wrong, not just a few rows' places.
_MOST_SHUFFLED = 0.5


class Fit(NamedTuple):
    """A link joins a printed balance to the one before it. Those over which nothing moved prove nothing."""

    held: int = 0
    # The rows that end a broken link, and by how many units each balance is off.
    gaps: Array = np.empty(0, np.int64)
    jumps: Array = np.empty(0, np.int64)
    # The row with the earliest balance, and the units that were there before it; None if there are several purses.
    opening: tuple[int, int] | None = None

    @property
    def holds(self) -> bool:
        return self.held > 0 and not len(self.gaps)

    @property
    def merit(self) -> tuple[int, int]:
        return self.held, -len(self.gaps)


class _Walk(NamedTuple):
    """An order of the rows, and its links: the positions in it of their ends, and the change between those."""

    rows: Array
    starts: Array
    ends: Array
    changes: Array
    single_purse: bool


class Chain:
    """`purses` are ways to number the rows by account and currency, likeliest first."""

    def __init__(self, balance: Figures, scale: int, times: Array | None, purses: Iterable[Array | None]) -> None:
        self.scale = max(scale, balance.scale)
        self.units, self.known = balance.at(self.scale), balance.known
        self._noise = 10 ** (self.scale - _EXACT_PLACES) if self.scale > _EXACT_PLACES else 0
        self._times = times
        self._made: list[_Walk] = []
        # It must not refer to the chain: the cycle would keep every array of the block until a collection.
        self._unmade = ((rows, purse) for purse in purses for rows in _orders(times, len(balance.units)))

    def fits(self, amounts: Figures, ways: Array) -> tuple[Fit, Fit]:
        """The best fit if the balance rises with money in, and if it falls. Undirected rows void their links."""
        directed = abs(ways) == 1
        moves = abs(amounts.at(self.scale)) * (ways * directed)
        unsure = ~directed & (amounts.units != 0) | ~amounts.known & self.known
        best: list[Fit] = []
        for walk in self._walks():
            moved, sure = _over(walk, moves), _over(walk, unsure) == 0 if unsure.any() else True
            found = [self._fit(walk, sign * moved, sure, self._opening(walk, moves, sign)) for sign in (1, -1)]
            best = [max(pair, key=lambda fit: fit.merit) for pair in zip(best or found, found, strict=True)]
            if any(fit.holds and fit.held >= BEYOND_CHANCE for fit in best):
                break
        return best[0], best[1]

    def steps(self, amounts: Figures) -> Array:
        """For each row, 1 or -1 if the balance rose or fell by just its amount, else 0."""
        sizes, best = abs(amounts.at(self.scale)), np.zeros(len(self.units), np.int8)
        for walk in self._walks():
            rows, steps = walk.rows[walk.ends], np.zeros(len(sizes), np.int8)
            exact = (walk.ends - walk.starts == 1) & (abs(abs(walk.changes) - sizes[rows]) <= self._noise)
            steps[rows[exact]] = np.sign(walk.changes[exact])
            if np.count_nonzero(steps) > np.count_nonzero(best):
                best = steps
            elif np.count_nonzero(steps) == np.count_nonzero(best):
                best = best * (steps == best)
            if exact.all() and len(exact) >= BEYOND_CHANCE:
                break
        return best

    def _fit(self, walk: _Walk, moved: Array, sure: Mask | bool, opening: tuple[int, int] | None) -> Fit:
        jumps = walk.changes - moved
        broken = (abs(jumps) > self._noise) & sure
        if 1 < broken.sum() <= _MOST_SHUFFLED * len(broken) + BEYOND_CHANCE:
            broken[self._shuffled(walk, np.flatnonzero(broken), moved)] = False
        return Fit(int((~broken & sure & (moved != 0)).sum()), walk.rows[walk.ends[broken]], jumps[broken], opening)

    def _shuffled(self, walk: _Walk, links: Array, moved: Array) -> list[int]:
        """The broken links that hold once rows of the same moment change places: each takes a balance left spare."""
        if self._times is None or (ticks := np.diff(self._times[walk.rows], prepend=0) != 0).all():
            return []
        moments = np.cumsum(ticks)
        starts, ends = walk.starts[links], walk.ends[links]
        left, wanted = self.units[walk.rows[starts]], self.units[walk.rows[ends]] - moved[links]
        hopeful, offered = np.isin(wanted, left) & (moved[links] != 0), np.isin(left, wanted)
        spare, mended = Counter(zip(moments[starts][offered].tolist(), left[offered].tolist(), strict=True)), []
        for link, moment, balance in np.column_stack([links, moments[ends], wanted])[hopeful].tolist():
            if key := next((key for key in ((moment - 1, balance), (moment, balance)) if spare[key]), None):
                spare[key] -= 1
                mended.append(link)
        return mended

    def _opening(self, walk: _Walk, moves: Array, sign: int) -> tuple[int, int] | None:
        if not walk.single_purse or not len(walk.starts):
            return None
        rows = walk.rows[: walk.starts[0] + 1]
        return int(rows[-1]), int(self.units[rows[-1]] - sign * moves[rows].sum())

    def _walks(self) -> Iterator[_Walk]:
        return chain(tuple(self._made), starmap(self._walk, self._unmade))

    def _walk(self, rows: Array, purse: Array | None) -> _Walk:
        if purse is not None:
            rows = rows[np.argsort(purse[rows], kind="stable")]
        printed = np.flatnonzero(self.known[rows])
        starts, ends, changes = printed[:-1], printed[1:], np.diff(self.units[rows[printed]])
        if purse is not None:
            same = purse[rows[starts]] == purse[rows[ends]]
            starts, ends, changes = starts[same], ends[same], changes[same]
        self._made.append(walk := _Walk(rows, starts, ends, changes, purse is None))
        return walk


def _over(walk: _Walk, values: Array) -> Array:
    sums = np.cumsum(values[walk.rows])
    return sums[walk.ends] - sums[walk.starts]


def _orders(times: Array | None, height: int) -> Iterator[Array]:
    """The orders in which the rows may have been booked. None runs against a clear order of time."""
    down = np.arange(height)
    if times is None:
        yield from (down, down[::-1])
        return
    steps = np.diff(times)
    later, earlier = int((steps > 0).sum()), int((steps < 0).sum())
    # Read backwards with its signs turned, a balance printed before each transaction would seem to hold.
    printed = [down] * (later > 0 or not earlier) + [down[::-1]] * (earlier > 0 or not later)
    yield from (tried := printed if later >= earlier else printed[::-1])
    for rows in (down, down[::-1]):
        ordered = rows[np.argsort(times[rows], kind="stable")]
        if not any(np.array_equal(ordered, other) for other in tried):
            tried.append(ordered)
            yield ordered
