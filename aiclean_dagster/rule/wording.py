"""What words say about direction: a direction column's values, a header, a description."""

import re
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain.vocabulary import pattern, words
from aiclean_dagster.rule.cells import Array, to_numpy
from aiclean_dagster.rule.draft import folded

IN, OUT, NEUTRAL, UNKNOWN = 1, -1, 0, 2
WAYS = {"in": IN, "out": OUT, "neutral": NEUTRAL}
# Kinds of description, in the order of their word lists; 0 is none.
REVERSAL, THANKS, REPAYMENT, TAX, INCOME, EARNINGS, SPENDING, SHOP = range(1, 9)


class Meaning(NamedTuple):
    way: int
    # A bookkeeping word, which arithmetic may turn round.
    book: bool = False


def turned(ways: Array, turn: int | Array) -> Array:
    return np.where(ways == UNKNOWN, ways, ways * turn).astype(np.int8)


@lru_cache(maxsize=4096)
def meaning_of(value: str) -> Meaning | None:
    """The meaning of a direction word, also when it is given twice (贷 Cr) or beside its code (1-收入)."""
    text = folded(value).strip()
    if whole := _word(text):
        return whole
    pieces = [_word(piece) for piece in re.findall(r"[\u4e00-\u9fff]+|[a-zà-ÿ]+", text)]
    return _agreed([piece for piece in pieces if piece]) if all(pieces) else None


@lru_cache(maxsize=4096)
def meaning_within(label: str) -> Meaning | None:
    """The meaning of the direction words inside a longer text, such as 借方发生额 or 国内主叫, if they agree."""
    text, found = re.sub(pattern("direction", "overruled"), "", folded(label)), []
    for kind, way in product(("plain", "book"), ("in", "out")):
        for word in words("direction")[kind][way]:
            hits = re.findall(rf"(?<![a-z]){word}(?![a-z])" if word.isascii() else word, text)
            found += [Meaning(WAYS[way], kind == "book") for hit in hits if len(hit) > 1 or hit in "借贷"]
    return _agreed(found)


def legend_in(text: str) -> dict[str, Meaning]:
    """The codes that a header or a note explains, as in (1:收入 2:支出)."""
    pairs = re.findall(
        r"(?<![a-z\d.])([a-z\d]{1,2})\s*(?:[-:=为]|表示)?\s*([\u4e00-\u9fff]{1,4}|(?<=[-:= ])[a-z]{2,10})", text
    )
    legend = {code: meaning for code, word in pairs if (meaning := _word(word))}
    return legend if {IN, OUT} <= {meaning.way for meaning in legend.values()} else {}


def _word(text: str) -> Meaning | None:
    for kind in ("plain", "book"):
        for way in words("direction")[kind]:
            if re.fullmatch(pattern("direction", kind, way), text):
                return Meaning(WAYS[way], kind == "book")
    return None


def _agreed(meanings: list[Meaning]) -> Meaning | None:
    return min(meanings) if len({meaning.way for meaning in meanings}) == 1 else None


def read_descriptions(columns: pa.Table) -> Array:
    """The kind of each row's description, from all of these columns."""
    cells = [column.cast(pa.string()).fill_null("") for column in columns.columns]
    text = pc.utf8_lower(pc.binary_join_element_wise(*cells, " | "))
    kinds = words("direction")["descriptions"]
    found = [to_numpy(pc.match_substring_regex(text, pattern("direction", "descriptions", kind))) for kind in kinds]
    return np.select(found, range(1, len(kinds) + 1), 0)
