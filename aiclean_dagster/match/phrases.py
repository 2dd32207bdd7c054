"""Finds listed words inside headers and titles."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache

from aiclean_dagster.domain.names import normalise, simplified
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.lexicon import Sense, is_unknown, meaning_of


class Spellings:
    """Words that are found as they are spelled: anywhere in Chinese, and as whole words in other languages."""

    def __init__(self, phrases: Iterable[str]) -> None:
        longest_first = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
        spelled = (simplified(phrase).casefold().replace("_", " ").split() for phrase in longest_first)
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


class Labelled:
    """Lists of words, each under a name. Finds the names of the lists that a text has a word of."""

    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self._spellings = Spellings({word for listed in lists.values() for word in listed})
        self._names = defaultdict(set)
        for name, listed in lists.items():
            for word in listed:
                self._names[Spellings.key(word)].add(name)

    def find(self, text: str) -> set[str]:
        return {name for word in self._spellings.find(text) for name in self._names.get(word, ())}


class Phrases:
    """Words that are found by meaning where the vocabulary knows them, so that 对方 finds 对手 and Counterparty."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._senses: dict[str, list[Sense]] = defaultdict(list)
        unknown = []
        for phrase in phrases:
            sense = meaning_of(phrase)
            if sense and not is_unknown(sense):
                self._senses[min(sense)].append(sense)
            else:
                unknown.append(phrase)
        self._spellings = Spellings(unknown)

    def within(self, text: str) -> bool:
        sense = meaning_of(text)
        known = (phrase for meaning in sense for phrase in self._senses.get(meaning, ()))
        return any(phrase <= sense for phrase in known) or bool(self._spellings.find(text))


@cache
def lookalike_words(name: str) -> Spellings:
    return Spellings(words("lookalikes")[name].split())


@cache
def _foreign() -> Labelled:
    return Labelled({kind: text.split() for kind, text in words("lookalikes")["foreign"].items()})


@lru_cache(maxsize=16384)
def foreign_kinds(text: str) -> set[str]:
    """The other kinds of table, such as payrolls, whose words the text has."""
    return _foreign().find(text)
