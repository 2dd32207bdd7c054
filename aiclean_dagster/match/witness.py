"""Values as the second witness: whether a column's cells look like what its header says."""

import re
from enum import Enum
from functools import cache, lru_cache
from itertools import filterfalse
from typing import TYPE_CHECKING

from aiclean_dagster.domain.layout import FlatTable
from aiclean_dagster.domain.names import simplified
from aiclean_dagster.domain.template import Field
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.lexicon import sense_of

if TYPE_CHECKING:
    import pyarrow as pa

_SAMPLE = 16
_CHEAP_TO_LIST = 100
_LONGEST_CELL = 80
_MOST_WAYS = 5
_MOST, _FEW = 0.8, 0.15


class Says(Enum):
    YES = "yes"
    UNSURE = "unsure"
    NO = "no"
    # The column is empty, though the table has rows.
    NOTHING = "nothing"
    NO_ROWS = "no rows"


@lru_cache(maxsize=4096)
def kind_of(field: Field) -> str | None:
    """The pattern that the field's values should fit, going by its label's words and its type."""
    lists, sense = words("witnesses"), sense_of(field.label)
    by_meaning = (kind for meaning, kind in lists["by_meaning"].get(field.type, {}).items() if meaning in sense)
    return next(by_meaning, lists["by_type"].get(field.type))


@cache
def _pattern(kind: str) -> re.Pattern[str]:
    return re.compile(words("witnesses")["patterns"][kind], re.IGNORECASE | re.DOTALL)


@cache
def _blanks() -> re.Pattern[str]:
    return re.compile("|".join(words("values")["blanks"] + words("witnesses")["silent"]), re.IGNORECASE)


@cache
def _ways() -> dict[str, re.Pattern[str]]:
    plain, book = words("direction")["plain"], words("direction")["book"]
    return {way: re.compile("|".join(plain[way] + book.get(way, []))) for way in plain}


def is_blank(cell: str) -> bool:
    return _blanks().fullmatch(cell) is not None


@lru_cache(maxsize=4096)
def _way_of(cell: str) -> str | None:
    """The direction that a cell names: once, or twice as in 贷 Cr, or after its code as in 1-借."""
    text = simplified(cell[:_LONGEST_CELL]).casefold()
    for parts in ([text], re.findall(r"[a-z]+|[\u3400-\u9fff]+", text)):
        for way, pattern in _ways().items():
            if parts and all(map(pattern.fullmatch, parts)):
                return way
    return None


def fits(kind: str, cell: str) -> bool:
    return _pattern(kind).fullmatch(cell, 0, _LONGEST_CELL) is not None


@lru_cache(maxsize=1024)
def _places(count: int) -> list[int]:
    return sorted({n * (count - 1) // (_SAMPLE - 1) for n in range(_SAMPLE)}) if count else []


def _spread(cells: pa.Array | pa.ChunkedArray) -> set[str]:
    """The distinct values, blanks aside, of some filled cells at even steps from the first to the last."""
    cells = cells.drop_null() if cells.null_count else cells
    places = _places(len(cells))
    if len(cells) > _CHEAP_TO_LIST:
        texts = cells.take(places).to_pylist()
    else:
        texts = list(map(cells.to_pylist().__getitem__, places))
    return {text[:_LONGEST_CELL] for text in filterfalse(_blanks().fullmatch, set(texts)) if text}


class Witness:
    """Answers for one table from cells spread over all of its rows. Verifying then reads every row."""

    def __init__(self, table: FlatTable) -> None:
        self._rows = table.rows
        self._samples: dict[str, set[str]] = {}

    def sample(self, column: str) -> set[str]:
        if column not in self._samples:
            self._samples[column] = _spread(self._rows[column])
        return self._samples[column]

    def says(self, column: str, kind: str | None) -> Says:
        """Whether the column holds this kind of value; with no kind, only whether it holds anything."""
        if not self._rows.num_rows:
            return Says.NO_ROWS
        if kind is None:
            return Says.NOTHING if self._rows[column].null_count == self._rows.num_rows else Says.UNSURE
        cells = self.sample(column)
        if kind == "number" and len(cells) <= 1 and not any(fits(kind, cell) for cell in cells):
            # One side of an amount may be a filler in all but a few rows.
            cells = _spread(self._rows[column].unique())
        if not cells:
            return Says.NOTHING
        if kind == "varied":
            return Says.YES if len(cells) > max(2, min(self._rows.num_rows, _SAMPLE) // 3) else Says.NO
        if kind in ("direction", "both_ways"):
            return self._on_direction(column, cells, unnamed=kind == "both_ways")
        share = len(list(filter(_pattern(kind).fullmatch, cells))) / len(cells)
        return Says.YES if share >= _MOST else Says.NO if share <= _FEW else Says.UNSURE

    def _on_direction(self, column: str, cells: set[str], *, unnamed: bool) -> Says:
        """Yes only if every row has a direction word. With no header to help, it takes two, and not mere letters."""
        if unnamed and not (1 < len(cells) <= _MOST_WAYS and all(len(cell.encode()) > 1 for cell in cells)):
            return Says.NO
        ways = set(map(_way_of, cells))
        if ways <= {None, "neutral"} or (unnamed and None in ways):
            return Says.UNSURE if ways == {"neutral"} and not unnamed else Says.NO
        if None not in ways and self._rows.num_rows > _SAMPLE:
            ways = {_way_of(cell) for cell in self._rows[column].unique().to_pylist() if cell and not is_blank(cell)}
        return Says.UNSURE if None in ways else Says.YES
