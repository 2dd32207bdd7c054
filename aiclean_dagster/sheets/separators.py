"""Which character separates the cells of a text file, and how many cells its lines usually have."""

import re
from collections import Counter
from typing import NamedTuple

# In order of preference: a comma is the likeliest to be part of a value.
_CANDIDATES = "\t;|,"
_QUOTED = re.compile(r'(?<![^\t;|,\n =])"(?:[^"]|"")*+"(?=[ \t]*(?:[\t;|,\n]|\Z))')
# Banks put a tab beside a value to keep Excel from reading it as a number.
_PADDING_TABS = re.compile(r"\t+(?=[,;|])|(?<=[,;|])\t+")
_FIGURE_BETWEEN_OTHERS = re.compile(r"(?<=[\t;|])[-+( ]*\d[\d.,]*(?=[ )]*(?:[\t;|]|$))", re.MULTILINE)


class Dialect(NamedTuple):
    separator: bytes
    usual_width: int


def dialect_of(sample: str, stated: str | None = None) -> Dialect:
    """The separator that cuts most lines into the same number of cells. Titles and notes do not get a say."""
    bare = _QUOTED.sub("q", sample)
    counts = {candidate: _counts(bare, candidate) for candidate in stated or _CANDIDATES}
    separator = max(counts, key=lambda candidate: _score(counts[candidate]))
    if not counts[separator]:
        return Dialect((stated or ",").encode(), 1)
    return Dialect(separator.encode(), _usual(counts[separator]) + 1)


def _counts(bare: str, separator: str) -> Counter[int]:
    """How many lines hold the separator how often."""
    if separator not in bare:
        return Counter()
    if separator == "\t":
        bare = _PADDING_TABS.sub("", bare)
    elif separator == "," and any(other in bare for other in "\t;|"):
        bare = _FIGURE_BETWEEN_OTHERS.sub("0", _PADDING_TABS.sub("", bare))
    lines = bare.split("\n")
    return Counter(line.count(separator) for line in lines if separator in line.strip("\t"))


def _usual(counts: Counter[int]) -> int:
    return max(counts, key=lambda count: (counts[count], count))


def _score(counts: Counter[int]) -> float:
    return (counts[_usual(counts)] + counts.total()) * _usual(counts) ** 0.25 if counts else 0
