"""Reads a header as a set of meanings, so that its wording, word order, script and slips do not matter."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

from anyascii import anyascii

from aiclean_dagster.domain.names import simplified
from aiclean_dagster.domain.vocabulary import pattern, words

# Meanings are those of `words/headers.toml`; a word that is not listed there means itself, after this mark.
Sense = frozenset[str]
UNKNOWN = "?"

_HAN = r"\u3400-\u9fff"
_RUNS = re.compile(rf"[{_HAN}]+(?:4位)?|[^{_HAN}]+")
_HAS_HAN = re.compile(rf"[{_HAN}]")
_SPACED = re.compile(rf"(?<=[{_HAN}])\s+(?=[{_HAN}])")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z]{2})(?=\d)")
_WORD = re.compile(r"[^\W_]+|#")
_BRACKETED = re.compile(r"\([^()]*\)")
_PARTS = re.compile(r"[/|\n]")
_LATIN_WORDS = re.compile(r"[A-Za-z][A-Za-z .'/-]{2,}")
# The "in" of "Amount in SEK" is no direction; that of "Paid in GBP" is.
_IN_A_CURRENCY = re.compile(r"(?<=\w)(?<!paid)(?<!money) in (?=[a-z]{3}\b|[$£€]|\w+ currency)")
_EITHER_WAY = re.compile(r"(收)[(/](付)\)?")
_QUALIFIER = re.compile(rf"[A-Za-z]{{3}}[{_HAN}]")
_BEYOND_LATIN = "\u0370"

# In cutting Chinese into words, a known word costs 1.
_UNKNOWN_COST, _SLIP_COST = 10, 6
_LONGEST_HEADER = 120
_MOST_SOFT = 5
_TYPO_FROM_LENGTH = 6

_sound = cache(anyascii)


class Reading(NamedTuple):
    sense: Sense
    # 1 for the whole header; less for what remains when something is ignored.
    weight: float


@cache
def listed(name: str) -> Sense:
    return frozenset(words("headers")[name].split())


@cache
def _lexicon() -> dict[str, tuple[str, ...]]:
    meanings = words("headers")["meanings"]
    found = {word.replace("_", ""): tuple(key.split()) for key, text in meanings.items() for word in text.split()}
    return found | {"#": ("number",)}


@cache
def _by_sound() -> dict[str, str]:
    return {anyascii(word): word for word in _lexicon() if len(word) > 1 and _HAS_HAN.match(word)}


@cache
def _sizes() -> dict[str, list[int]]:
    """The lengths of the Chinese words that end in each sound, longest first."""
    sizes = defaultdict(set)
    for word in filter(_HAS_HAN.match, _lexicon()):
        sizes[_sound(word[-1])].add(len(word))
    return {sound: sorted(found, reverse=True) for sound, found in sizes.items()}


@lru_cache(maxsize=65536)
def sense_of(text: str) -> Sense:
    """The meanings of all of the text's words."""
    text = _CAMEL.sub(" ", simplified(text[:_LONGEST_HEADER])).casefold()
    text = re.sub(pattern("direction", "overruled"), "", _SPACED.sub("", text))
    text = _IN_A_CURRENCY.sub(" ", _EITHER_WAY.sub(r"\1\2", text))
    found = [meaning for run in _RUNS.findall(text) for meaning in _meanings(run)]
    return frozenset(found + ["and"] * ("/" in text or "&" in text))


def is_unknown(sense: Iterable[str]) -> bool:
    return any(meaning.startswith(UNKNOWN) for meaning in sense)


def is_chinese(text: str) -> bool:
    return _HAS_HAN.search(text) is not None


def _meanings(run: str) -> list[str]:
    if _HAS_HAN.match(run):
        return _chinese(run)
    found = [anyascii(word) if word[0] < _BEYOND_LATIN else word for word in _WORD.findall(run)]
    meanings: list[str] = []
    while found:
        size = next((n for n in range(min(len(found), 4), 1, -1) if _is_phrase(found[:n])), 1)
        meanings += _word("".join(found[:size]))
        del found[:size]
    return meanings


def _is_phrase(parts: list[str]) -> bool:
    # "Credit or" is not "creditor".
    return "".join(parts) in _lexicon() and _lexicon().get(parts[-1]) != ("and",)


def _chinese(run: str) -> list[str]:
    """Cut the run into words, leaving as little unknown as can be; a word may have one same-sounding slip."""
    best: list[tuple[int, list[tuple[str, str | None]]]] = [(0, [])]
    sounds = list(map(_sound, run))
    for end in range(1, len(run) + 1):
        cost, start, word = best[-1][0] + _UNKNOWN_COST, end - 1, None
        for first in (end - size for size in _sizes().get(sounds[end - 1], ()) if size <= end):
            piece = run[first:end]
            found = piece if piece in _lexicon() else _slip(piece, "".join(sounds[first:end]))
            if found and (total := best[first][0] + (1 if found == piece else _SLIP_COST)) < cost:
                cost, start, word = total, first, found
        best.append((cost, [*best[start][1], (run[start:end], word)]))
    return _without_chance_words(best[-1][1])


def _without_chance_words(pieces: list[tuple[str, str | None]]) -> list[str]:
    """The pieces' meanings. A lone character beside an unknown one, as 进 in 十六进制, is not taken for a direction."""
    meanings: list[str] = []
    for n, (piece, word) in enumerate(pieces):
        known = _lexicon()[word] if word else ()
        by_chance = len(piece) == 1 and not all(other for _, other in pieces[max(0, n - 1) : n + 2])
        meanings += known if word and not (by_chance and known in (("in",), ("out",))) else [UNKNOWN + piece]
    return meanings


def _slip(piece: str, sound: str) -> str | None:
    word = _by_sound().get(sound)
    return word if word and sum(a != b for a, b in zip(word, piece, strict=False)) == 1 else None


@lru_cache(maxsize=65536)
def _word(word: str) -> tuple[str, ...]:
    """The meanings of a word, its singular, its parts (Buchungstag) or its right spelling."""
    singular = word.removesuffix("s") if len(word) > 3 else word
    for spelling in (word, singular):
        if spelling in _lexicon():
            return _lexicon()[spelling]
    return _compound(word) or _respelled(word) or (UNKNOWN + singular,)


def _compound(word: str) -> tuple[str, ...]:
    lexicon = _lexicon()
    for cut in range(len(word) - 2, 2, -1):
        head, tail = word[:cut], word[cut:]
        if lexicon.get(head) and (len(tail) > 2 or tail in ("no", "nr", "id")):
            rest = lexicon.get(tail) or (_compound(tail) if len(tail) > 5 else ())
            if rest:
                return lexicon[head] + rest
    return ()


def _respelled(word: str) -> tuple[str, ...]:
    """A long word with a letter dropped, doubled or swapped. A changed letter more often makes another word."""
    if len(word) < _TYPO_FROM_LENGTH - 1:
        return ()
    swaps = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(1, len(word) - 1))
    spellings = (*swaps, *_shortened(word))
    right = next((one for one in spellings if len(one) >= _TYPO_FROM_LENGTH and one in _lexicon()), None)
    return _lexicon().get(right or _by_shortening().get(word, ""), ())


def _shortened(word: str) -> list[str]:
    return [word[:n] + word[n + 1 :] for n in range(1, len(word) - 1)]


@cache
def _by_shortening() -> dict[str, str]:
    return {short: word for word in _lexicon() if len(word) >= _TYPO_FROM_LENGTH for short in _shortened(word)}


def _key_of(sense: Sense) -> Sense:
    """The sense as it is looked up: a date and a time are both a moment."""
    return sense - {"date", "time"} | {"when"} if sense & {"date", "time"} else sense


@lru_cache(maxsize=65536)
def meaning_of(text: str) -> Sense:
    return _key_of(sense_of(text))


@lru_cache(maxsize=16384)
def readings(label: str) -> tuple[Reading, ...]:
    """The keys under which a header may be found, best first."""
    weights: dict[Sense, float] = {}
    for sense, weight in _senses(label):
        soft = sorted(sense & listed("soft"))[:_MOST_SOFT]
        for dropped in (group for size in range(len(soft) + 1) for group in combinations(soft, size)):
            key = _key_of(sense.difference(dropped))
            weights[key] = max(weights.get(key, 0), weight - 0.002 * len(dropped))
    return tuple(sorted((Reading(*item) for item in weights.items() if item[0]), key=lambda one: -one.weight))


def _senses(label: str) -> list[Reading]:
    """The header as it stands; and if it is in two languages, each of them, the English last."""
    text = simplified(label[:_LONGEST_HEADER])
    found = _with_less(text, 1)
    chinese = _LATIN_WORDS.sub("", text)
    if chinese == text or not is_chinese(text):
        return found
    english = sense_of(_HAS_HAN.sub("", text))
    # The letters of MAC地址 are part of the name, and no translation of it.
    if _QUALIFIER.search(text) and english.isdisjoint(sense_of(chinese)):
        return found
    found += _with_less(chinese, 0.995)
    if not is_decisive(sense_of(chinese) - english):
        found.append(Reading(english, 0.84))
    return found


def _with_less(text: str, weight: float) -> list[Reading]:
    """The whole text; then the text without the notes in its brackets, and each of its alternatives."""
    bare = _BRACKETED.sub("", text)
    noted = _BRACKETED.sub(lambda note: note[0] if is_decisive(sense_of(note[0])) else "", text)
    first, *others = _PARTS.split(bare)
    shorter = {**dict.fromkeys(others, 0.85), first: 0.86, bare: 0.97, noted: 0.98, text: 1}
    if others and "when" in meaning_of(others[-1]) - meaning_of(first):
        # Details/记账时间 is a time under a heading, and no kind of details.
        del shorter[first]
    kept = (part for part in shorter if not is_decisive(sense_of(text) - sense_of(part)))
    return [Reading(sense_of(part), weight * shorter[part]) for part in kept]


def is_decisive(ignored: Sense) -> bool:
    """Whether these meanings change what a column is. A legend that names both directions does not."""
    both = {"in", "out"}
    return bool((ignored - both if both <= ignored else ignored) & listed("decisive"))
