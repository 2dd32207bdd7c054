"""Finds listed words inside headers and titles."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from aiclean_dagster.domain.names import normalise, simplified
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.lexicon import Sense, is_unknown, key_of, sense_of


class Spellings:
    """Words that are found as they are spelled: anywhere in Chinese, and as whole words in other languages."""

    def __init__(self, phrases: Iterable[str]) -> None:
        spelled = (simplified(phrase).casefold().replace("_", " ").split() for phrase in phrases)
        self._pattern = re.compile("|".join(self._pattern_of(parts) for parts in spelled if parts) or "(?!)")

    @staticmethod
    def _pattern_of(parts: list[str]) -> str:
        pattern = r"[\W_]?".join(map(re.escape, parts))
        return rf"(?<![a-z]){pattern}s?(?![a-z])" if pattern.isascii() else pattern

    @staticmethod
    def key(word: str) -> str:
        """The word as `find` reports it."""
        return re.sub(r"[\W_]|s$", "", normalise(word))

    def find(self, text: str) -> set[str]:
        spaced = simplified(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).casefold()
        joined = re.sub(r"(?<![ -~])\s+(?![ -~])", "", spaced)
        return set(map(self.key, self._pattern.findall(joined)))


class Phrases:
    """Words that are found by meaning where the vocabulary knows them, so that 对方 finds 对手 and Counterparty."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._senses: dict[str, list[Sense]] = defaultdict(list)
        unknown = []
        for phrase in phrases:
            sense = key_of(sense_of(phrase))
            if sense and not is_unknown(sense):
                self._senses[min(sense)].append(sense)
            else:
                unknown.append(phrase)
        self._spellings = Spellings(unknown)

    def within(self, text: str) -> bool:
        sense = key_of(sense_of(text))
        known = (phrase for meaning in sense for phrase in self._senses.get(meaning, ()))
        return any(phrase <= sense for phrase in known) or bool(self._spellings.find(text))


@cache
def lookalike_words(name: str) -> Spellings:
    return Spellings(words("lookalikes")[name].split())
