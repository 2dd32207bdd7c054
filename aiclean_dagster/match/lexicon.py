"""Reads a header as a set of meanings, so that its wording, word order, script and slips do not matter."""

import re
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

from anyascii import anyascii

from aiclean_dagster.domain.names import simplified
from aiclean_dagster.domain.vocabulary import words

# Meanings are those of `words/headers.toml`; a word that is not listed there means itself, after this mark.
Sense = frozenset[str]
UNKNOWN = "?"

_HAN = r"\u3400-\u9fff"
_RUNS = re.compile(rf"[{_HAN}]+(?:4位)?|[^{_HAN}]+")
_HAS_HAN = re.compile(rf"[{_HAN}]")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z]{2})(?=\d)")
_WORD = re.compile(r"[^\W_]+|#")
_BRACKETED = re.compile(r"\([^()]*\)")
_PARTS = re.compile(r"[/|\n]")
_LONGEST_PHRASE = 9
_LONGEST_HEADER = 120
_TYPO_FROM_LENGTH = 6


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


@lru_cache(maxsize=65536)
def sense_of(text: str) -> Sense:
    """The meanings of all of the text's words."""
    text = _CAMEL.sub(" ", simplified(text[:_LONGEST_HEADER])).casefold()
    text = re.sub(rf"(?<=[{_HAN}])\s+(?=[{_HAN}])", "", text)
    found = [meaning for run in _RUNS.findall(text) for meaning in _meanings(run)]
    return frozenset(found + ["and"] * ("/" in text or "&" in text))


def is_unknown(sense: Sense) -> bool:
    return any(meaning.startswith(UNKNOWN) for meaning in sense)


def _meanings(run: str) -> list[str]:
    if _HAS_HAN.match(run):
        return _chinese(run)
    found = [word if word > "\u036f" and word[0] > "\u036f" else anyascii(word) for word in _WORD.findall(run)]
    meanings: list[str] = []
    while found:
        size = next((n for n in range(min(len(found), 4), 1, -1) if "".join(found[:n]) in _lexicon()), 1)
        meanings += _word("".join(found[:size]))
        del found[:size]
    return meanings


def _chinese(run: str) -> list[str]:
    """Cut the run into words, leaving as little unknown as can be; a word may have one same-sounding slip."""
    best: list[tuple[float, list[str]]] = [(0, [])]
    for end in range(1, len(run) + 1):
        cost, meanings = best[end - 1]
        options = [(cost + 10, [*meanings, UNKNOWN + run[end - 1]])]
        for start in range(max(0, end - _LONGEST_PHRASE), end):
            piece = run[start:end]
            word = piece if piece in _lexicon() else _homophone(piece)
            if word:
                options.append((best[start][0] + (1 if word == piece else 6), [*best[start][1], *_lexicon()[word]]))
        best.append(min(options, key=lambda option: option[0]))
    return best[-1][1]


@lru_cache(maxsize=65536)
def _homophone(piece: str) -> str | None:
    word = _by_sound().get(anyascii(piece)) if 1 < len(piece) < 5 else None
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


def key_of(sense: Sense) -> Sense:
    """The sense as it is looked up: a date and a time are both a moment."""
    return sense - {"date", "time"} | {"when"} if sense & {"date", "time"} else sense


@lru_cache(maxsize=16384)
def readings(label: str) -> tuple[Reading, ...]:
    """The keys under which a header may be found, best first."""
    weights: dict[Sense, float] = {}
    for sense, weight in _senses(label):
        soft = sorted(sense & listed("soft"))
        for dropped in (group for size in range(len(soft) + 1) for group in combinations(soft, size)):
            key = key_of(sense.difference(dropped))
            weights[key] = max(weights.get(key, 0), weight - 0.002 * len(dropped))
    return tuple(sorted((Reading(*item) for item in weights.items() if item[0]), key=lambda one: -one.weight))


def _senses(label: str) -> list[Reading]:
    """The whole header; then it without its translation or its brackets, and each of its alternatives."""
    text = simplified(label[:_LONGEST_HEADER])
    found = [Reading(sense_of(text), 1)]
    chinese = re.sub(r"[A-Za-z][A-Za-z .'/-]{2,}", "", text)
    if chinese != text and _HAS_HAN.search(text):
        english = sense_of(re.sub(rf"[{_HAN}]", "", text))
        if is_unknown(sense_of(chinese)) and not _decisive(sense_of(chinese) - english):
            found.append(Reading(english, 0.85))
        text = chinese
        found.append(Reading(sense_of(text), 0.995))
    whole, bare = sense_of(text), _BRACKETED.sub("", text)
    kept = [_BRACKETED.sub(lambda note: note[0] if _decisive(sense_of(note[0])) else "", text)]
    parts = [bare, *_PARTS.split(bare)]
    pieces = zip([*kept, *parts], (0.98, 0.97, 0.86, *[0.85] * len(parts)), strict=False)
    return found + [Reading(sense_of(part), weight) for part, weight in pieces if not _decisive(whole - sense_of(part))]


def _decisive(ignored: Sense) -> bool:
    """Whether these meanings change what a column is. A legend that names both directions does not."""
    both = {"in", "out"}
    return bool((ignored - both if both <= ignored else ignored) & listed("decisive"))
