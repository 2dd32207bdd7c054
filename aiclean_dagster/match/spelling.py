"""Near spellings of the names in users' templates, whose words the vocabulary does not know."""

import re
from collections import Counter, defaultdict
from typing import Generic, TypeVar

from aiclean_dagster.domain.names import normalise
from aiclean_dagster.match.lexicon import is_decisive, is_unknown, meaning_of

T = TypeVar("T")

_COMPARED = 30
_LEAST_LIKENESS = 0.8
_LEAST_CONTAINED = 0.5


def _letters(text: str) -> str:
    return re.sub(r"\([^()]*\)|[\W_]", "", normalise(text))


def _pairs(text: str) -> set[str]:
    return {text[n : n + 2] for n in range(len(text) - 1)}


class NearSpellings(Generic[T]):
    """A header is compared only with the names that share most of its pairs of letters."""

    def __init__(self) -> None:
        self._values: dict[str, list[T]] = defaultdict(list)
        self._by_pair: dict[str, list[str]] = defaultdict(list)

    def add(self, name: str, value: T) -> None:
        if name not in self._values:
            for pair in _pairs(_letters(name)):
                self._by_pair[pair].append(name)
        self._values[name].append(value)

    def find(self, label: str) -> list[tuple[T, float]]:
        """The values of the names that the header nearly is, each with a likeness from 0 to 1."""
        shared = Counter(name for pair in sorted(_pairs(_letters(label))) for name in self._by_pair.get(pair, ()))
        alike = [(name, _likeness(label, name)) for name, _ in shared.most_common(_COMPARED)]
        return [(value, likeness) for name, likeness in alike if likeness for value in self._values[name]]


def _likeness(label: str, name: str) -> float:
    """快递运单号 is like 运单号, and Consignne like Consignee; 寄件人电话 is not like 收件人电话, nor like 寄件人."""
    from rapidfuzz.distance import OSA, LCSseq

    ours, theirs = meaning_of(label), meaning_of(name)
    differing = ours ^ theirs
    if is_decisive(differing) or any(not is_unknown({one}) for one in differing - {"name", "number", "trade", "unit"}):
        return 0
    short, long = sorted((_letters(label), _letters(name)), key=len)
    if not short.isascii():
        contained = LCSseq.similarity(short, long) == len(short) >= _LEAST_CONTAINED * len(long)
        return len(short) / len(long) if contained else 0
    likeness = OSA.normalized_similarity(short, long)
    return likeness if likeness >= _LEAST_LIKENESS else 0
