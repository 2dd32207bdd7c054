"""Which character separates the cells of a text file, and how many cells its lines usually have."""

import re
from collections import Counter
from math import sqrt
from typing import NamedTuple

# In order of preference: a comma is the likeliest to be part of a value.
_CANDIDATES = "\t;|,"
_QUOTED = re.compile(r'(?<![^\t;|,\n =])"(?:[^"]|"")*+"(?=[ \t]*(?:[\t;|,\n]|\Z))')
# Banks put a tab beside a value to keep Excel from reading it as a number.
_PADDING_TABS = re.compile(r"\t+(?=[,;|])|(?<=[,;|])\t+")
_FIGURE_BETWEEN_OTHERS = re.compile(r"(?<=[\t;|])[-+( ]*\d[\d.,]*(?=[ )]*(?:[\t;|]|$))", re.MULTILINE)


class Dialect(NamedTuple):
    separator: str
    usual_width: int


def dialect_of(sample: str, stated: str | None = None) -> Dialect:
    """The separator that cuts most lines into the same number of cells. Titles and notes do not get a say."""
    bare = _QUOTED.sub("q", sample)
    found = [cut for each in stated or _CANDIDATES if each in bare and (cut := _Cut(bare, each)).usual]
    outer = [cut for cut in found if not any(cut.lies_within(other) for other in found)]
    if not outer:
        return Dialect(stated or ",", 1)
    best = max(outer, key=lambda cut: cut.score)
    return Dialect(best.separator, best.usual + 1)


class _Cut:
    """How often one candidate separator occurs on each line."""

    def __init__(self, bare: str, separator: str) -> None:
        self.separator = separator
        if separator == "\t":
            bare = _PADDING_TABS.sub("", bare)
        elif separator == "," and any(other in bare for other in "\t;|"):
            bare = _FIGURE_BETWEEN_OTHERS.sub("0", _PADDING_TABS.sub("", bare))
        self.counts = [line.count(separator) if separator in line.strip("\t") else 0 for line in bare.split("\n")]
        lines = Counter(filter(None, self.counts))
        self.usual = max(lines, key=lambda count: lines[count] * sqrt(count), default=0)
        self.score = (lines[self.usual] + lines.total()) * sqrt(self.usual)

    def lies_within(self, other: _Cut) -> bool:
        """Whether this one occurs only in the rows of a table that the other cuts evenly, header included."""
        lines = [line for line, count in enumerate(self.counts) if count]
        return lines[0] > 0 and all(other.counts[line] == other.usual for line in [lines[0] - 1, *lines])
