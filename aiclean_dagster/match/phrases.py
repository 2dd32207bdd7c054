"""Finds listed words inside headers and titles."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache

from aiclean_dagster.domain.names import simplified
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.match.lexicon import Sense, is_chinese, is_unknown, listed, meaning_of

# A word in Latin letters, or any other character. Between two such words, a mark is as good as a space.
_PIECE = re.compile(r"[a-zà-ž]+|[^\s_]")
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])[-./&'](?=[A-Za-z])")
_MOST_PIECES = 12


@lru_cache(maxsize=16384)
def _pieces(text: str) -> list[str]:
    return _PIECE.findall(simplified(_JOINT.sub(" ", text)).casefold())


def _key(pieces: Sequence[str]) -> str:
    return "".join(pieces).removesuffix("s")


class Spellings:
    """Words that are found as they are spelled: anywhere in Chinese, and as whole words in other languages."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = {key: phrase for phrase in phrases if (key := _key(_pieces(phrase)))}
        self._initials = {key[0] for key in self._phrases}

    def find(self, text: str) -> set[str]:
        return {phrase for _, phrase in self._cut(text) if phrase}

    def without(self, text: str) -> str:
        return " ".join("," if phrase else piece for piece, phrase in self._cut(text))

    def _cut(self, text: str) -> Iterator[tuple[str, str | None]]:
        """The text piece by piece, with the longest of the words that starts at each."""
        pieces, at = _pieces(text), 0
        while at < len(pieces):
            last = min(len(pieces), at + _MOST_PIECES) if pieces[at][0] in self._initials else at
            end = next((end for end in range(last, at, -1) if _key(pieces[at:end]) in self._phrases), None)
            yield pieces[at], self._phrases[_key(pieces[at:end])] if end else None
            at = end or at + 1


class Labelled:
    """Lists of words, each under a name. Finds the names of the lists that a text has a word of."""

    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self._names = defaultdict(set)
        for name, listed_words in lists.items():
            for word in listed_words:
                self._names[_key(_pieces(word))].add(name)
        self._spellings = Spellings(word for listed_words in lists.values() for word in listed_words)

    def find(self, text: str) -> set[str]:
        return {name for word in self._spellings.find(text) for name in self._names[_key(_pieces(word))]}


class Phrases:
    """Words that are found by meaning where the vocabulary knows them, so that 对方 finds 对手 and Counterparty.

    A word in Latin letters does not find its Chinese translations, which other trades use more freely. A word that
    headers may drop, such as 交易, is found only as it is spelled.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        self._senses: dict[str, list[tuple[Sense, str]]] = defaultdict(list)
        spelled = []
        for phrase in phrases:
            sense = meaning_of(phrase.replace("_", " "))
            if sense - listed("soft") and not is_unknown(sense):
                self._senses[min(sense)].append((sense, phrase))
            else:
                spelled.append(phrase)
        self._spellings = Spellings(spelled)

    def find(self, text: str) -> set[str]:
        sense = meaning_of(text)
        meant = {phrase for meaning in sense for wanted, phrase in self._senses.get(meaning, ()) if wanted <= sense}
        if is_chinese(text):
            meant = {phrase for phrase in meant if is_chinese(phrase) or phrase.casefold() in text.casefold()}
        return meant | self._spellings.find(text)

    def without(self, text: str) -> str:
        """The text, less the words that are found by their spelling."""
        return self._spellings.without(text)


def foreign_titles(text: str) -> set[str]:
    """The text's words that are the titles of other kinds of table."""
    return _titles().find(text)


@cache
def _titles() -> Spellings:
    return Spellings(words("lookalikes")["titles"].split())


@cache
def _foreign() -> Labelled:
    return Labelled({kind: text.split() for kind, text in words("lookalikes")["foreign"].items()})


@lru_cache(maxsize=16384)
def foreign_kinds(text: str) -> set[str]:
    """The other kinds of table, such as payrolls, whose words the text has. A translation beside it is not read."""
    return _foreign().find(re.sub(r"[A-Za-z]+", "", text) if is_chinese(text) else text)
