"""Headers that are nearly a name in a user's template, which lists few aliases or none."""

from collections import defaultdict

from aiclean_dagster.match.lexicon import UNKNOWN, Sense, is_unknown, listed, meaning_of

# The shorter of two alike names has at least this much of the longer.
_LEAST_SHARED = 1 / 3
_TYPO_FROM_LENGTH, _TYPO_LIKENESS = 6, 0.8


class AlikeNames[T]:
    """快递运单号 and Waybil No. are like 运单号 and Waybill; 寄件人电话 is not like 收件人电话, nor like 寄件人."""

    def __init__(self) -> None:
        self._values: dict[tuple[Sense, Sense], list[T]] = defaultdict(list)
        self._by_meaning: dict[str, list[tuple[Sense, Sense]]] = defaultdict(list)
        self._words: dict[str, list[str]] = defaultdict(list)

    def add(self, name: str, implied: Sense, value: T) -> None:
        """`implied` goes without saying in the name, as 金额 does in that of a money field."""
        key = meaning_of(name) - listed("soft"), implied
        for meaning in key[0] if key not in self._values else ():
            if meaning not in self._by_meaning and meaning.isascii() and is_unknown([meaning]):
                self._words[meaning[:2]].append(meaning)
            self._by_meaning[meaning].append(key)
        self._values[key].append(value)

    def find(self, label: str) -> list[tuple[T, float]]:
        """The values of the names that the header is a longer or a shorter form of, each with a likeness up to 1."""
        if not self._values:
            return []
        header = frozenset(map(self._respelled, meaning_of(label) - listed("soft")))
        keys = dict.fromkeys(key for meaning in sorted(header) for key in self._by_meaning.get(meaning, ()))
        alike = ((key, _likeness(header, *key)) for key in keys)
        return [(value, likeness) for key, likeness in alike if likeness for value in self._values[key]]

    def _respelled(self, meaning: str) -> str:
        if meaning in self._by_meaning or len(meaning) < _TYPO_FROM_LENGTH or not meaning.startswith(UNKNOWN):
            return meaning
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        words = self._words.get(meaning[:2], [])
        found = process.extractOne(meaning, words, scorer=OSA.normalized_similarity, score_cutoff=_TYPO_LIKENESS)
        return found[0] if found else meaning


def _likeness(header: Sense, name: Sense, implied: Sense) -> float:
    """The two may differ only by words that are unknown, or that do not change what a column is."""
    short, long = sorted((header | implied, name | implied), key=len)
    harmless = all(is_unknown([meaning]) or meaning in listed("harmless") for meaning in long - short)
    share = len(short) / len(long)
    return share if short <= long and harmless and share >= _LEAST_SHARED else 0
