"""What may leave the machine. No rule can tell a name from an unknown word, so only known words do."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import Any

from aiclean_dagster.domain.names import simplified
from aiclean_dagster.domain.vocabulary import words

_LONGEST_TEXT = 60
_LONGEST_SHAPE = 24
_LONGEST_WORD = 8
_HAN = r"\u3400-\u9fff"
_TOKENS = re.compile(rf"[{_HAN}]+|[^\W\d_{_HAN}]+|\d+|.", re.DOTALL)
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_CODE = re.compile(r"[A-Za-z0-9+*/-]{1,2}")
# Too few vowels to be anyone's name, as in DFZH or TXN.
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{1,6}", re.IGNORECASE)
# No quote, bar, brace or line break: a cell cannot pass for a part of the prompt.
_MARKS = frozenset(" -+.,:/()%*@#&_$€£¥")


def mask_value(text: str) -> str:
    """A cell as it is, if it is all vocabulary or a code of two ASCII characters; otherwise its shape."""
    if _CODE.fullmatch(text):
        return text
    plain = _plain(text)
    pieces = _pieces(plain)
    worded = [piece for piece, known in pieces if known]
    # Two short words may be a name, as in Le Van.
    sure = len(worded) == 1 or any(len(piece) > 3 or not piece.isascii() for piece in worded)
    return plain if sure and all(known or piece in _MARKS for piece, known in pieces) else shape(plain)


def mask_words(text: str) -> str:
    """A title or a label with its known words kept, and the shape of the others."""
    return _joined(_pieces(_plain(text)))


def mask_header(text: str, *, in_full: bool = False) -> str:
    """As `mask_words`, and column codes stay too. `in_full` keeps every word, and still no long number."""
    plain = _plain(text)
    few_digits = sum(map(str.isdigit, plain)) <= 2

    def kept(piece: str) -> bool:
        if piece.isalpha():
            return bool(in_full or _CONSONANTS.fullmatch(piece) or abbreviations_in(piece))
        return piece.isdecimal() and few_digits

    return text if _CODE.fullmatch(text) else _joined((piece, known or kept(piece)) for piece, known in _pieces(plain))


def shape(text: str) -> str:
    """Digits as 9, letters as A or a and Chinese as 某; a long run is given by its length, as in 9{19}."""
    runs = ((kind, len(list(run))) for kind, run in groupby(map(_kind, text[:_LONGEST_TEXT])))
    return "".join(kind * size if size < 5 else f"{kind}{{{size}}}" for kind, size in runs)[:_LONGEST_SHAPE]


def abbreviations_in(word: str) -> list[str]:
    """The listed abbreviations that make up the word, as jy and je make up JYJE; none if they do not."""
    return _cut(word.lower(), words("model")["abbreviations"])


def _kind(char: str) -> str:
    if "\u3400" <= char <= "\u9fff":
        return "某"
    if char.isalnum():
        return "9" if char.isnumeric() else "A" if char.isupper() else "a"
    return char if char in _MARKS else "?"


def _plain(text: str) -> str:
    return " ".join(simplified(text[:_LONGEST_TEXT]).split())[:_LONGEST_TEXT]


def _joined(pieces: Iterable[tuple[str, bool]]) -> str:
    runs = ((kept, "".join(piece for piece, _ in run)) for kept, run in groupby(pieces, key=lambda pair: pair[1]))
    return "".join(text if kept else shape(text) for kept, text in runs)


@lru_cache(maxsize=4096)
def _pieces(text: str) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is a known word."""
    pieces: list[tuple[str, bool]] = []
    for token in (token for part in _CAMEL.split(text) for token in _TOKENS.findall(part)):
        pieces += _chinese(token) if _kind(token[0]) == "某" else [(token, _is_known(token))]
    return pieces


def _is_known(word: str) -> bool:
    """Whether the word is listed, or made of long listed words, as Buchungsdatum is."""
    key = _key(word)
    return key in _vocabulary() or key.removesuffix("s") in _long_words() or bool(_cut(key, _long_words()))


def _chinese(run: str) -> list[tuple[str, bool]]:
    """A single character counts only in a run that is known throughout, and not beside another: 付进 is a name."""
    whole = _cut(run, _vocabulary())
    if whole and all(len(one + other) > 2 for one, other in pairwise(whole)):
        return [(run, True)]
    pieces = []
    while run:
        size = next((n for n in range(min(len(run), _LONGEST_WORD), 1, -1) if run[:n] in _vocabulary()), 1)
        pieces.append((run[:size], size > 1))
        run = run[size:]
    return pieces


def _cut(text: str, known: Collection[str]) -> list[str]:
    """The fewest known words that make up the text; none if it cannot be done."""
    best: dict[int, list[str]] = {0: []}
    for end in range(1, len(text) + 1):
        if ways := [[*before, text[start:end]] for start, before in best.items() if text[start:end] in known]:
            best[end] = min(ways, key=len)
    return best.get(len(text), [])


def _key(word: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(char))


@cache
def _vocabulary() -> frozenset[str]:
    probe, own = words("probe"), words("model")
    lists = [
        words("headers")["meanings"],
        probe["totals"],
        probe["whole"],
        probe["labels"],
        words("lookalikes"),
        own["words"],
    ]
    listed = {_key(token) for token in _TOKENS.findall(simplified(_all_text(lists))) if token.isalpha()}
    return frozenset(listed - set(own["names"].split()))


def _all_text(value: Any) -> str:
    return (
        value
        if isinstance(value, str)
        else " ".join(map(_all_text, value.values() if isinstance(value, dict) else value))
    )


@cache
def _long_words() -> frozenset[str]:
    return frozenset(word for word in _vocabulary() if len(word) > 3)
