"""Finds the unit that a header or a caption states: 金额(万元), 单位：千元, Revenue ($m)."""

import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache

from aiclean_dagster.domain.block import Unit
from aiclean_dagster.domain.vocabulary import words

_BRACKETED = re.compile(r"[(\[【〔]([^()\[\]【】〔〕]{1,40})[)\]】〕]")
_STATED = re.compile(
    r"(?:单位|\bunits?)\s*(?::|为|是)\s*([^:()\[\]【】;]{1,40}?)(?=\s{2,}|\s\S+:|[()\[\]【】;。]|$)", re.I
)
_IN_WORDS = re.compile(r"\bin ((?:thousand|million|billion)s(?: of \w+)?)", re.I)
_FILLER = re.compile(r"^(?:金额|货币|计量)?单位:?|^units?:|^in |^人民币(?=.)|\bof\b|[\s,'’‘]")
_TRADITIONAL = str.maketrans("萬億圓幣噸單額歐鎊", "万亿圆币吨单额欧镑")


@lru_cache(maxsize=4096)
def unit_named(name: str) -> Unit | None:
    """The unit that is spelled exactly so, brackets aside; None for any other text."""
    printed = _plain(name).strip("()[]【】 ")
    known = _spellings().get(_FILLER.sub("", printed.lower()))
    return known and Unit(name=re.sub(r"^\S*单位:?\s*", "", printed), base=known[0], factor=known[1])


@lru_cache(maxsize=4096)
def unit_in_label(label: str) -> Unit | None:
    """The unit in a column's header; where a path has several, the one nearest the data."""
    text = _plain(label)
    for level in reversed(re.split(r"/(?![^()]*\))", text)):
        for candidate in (*reversed(_BRACKETED.findall(level)), *_endings(level)):
            unit = unit_named(candidate)
            if unit and (
                not _is_fraction(unit) or any(word in text.lower() for word in words("units")["labels"]["money"])
            ):
                return unit
    return None


def unit_in_caption(line: str) -> Unit | None:
    """The unit that a title or note states. Several (单位：万元、%) come back as one that scales nothing."""
    text = _plain(line)
    for candidate in (*_STATED.findall(text), *_IN_WORDS.findall(text), *_BRACKETED.findall(text), text):
        if (unit := unit_named(candidate)) and not _is_fraction(unit):
            return unit
        parts = re.split(r"[、,，/\s]+", candidate.strip())
        if len(parts) > 1 and all(map(unit_named, parts)):
            return Unit(name="、".join(parts), base="、".join(parts))
    return None


def is_currency(unit: Unit) -> bool:
    return unit.base in words("units")["currencies"]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_TRADITIONAL).strip()


def _is_fraction(unit: Unit) -> bool:
    return unit.factor < 1


def _endings(level: str) -> list[str]:
    """The level itself, and what follows a separator or reads as a multiple of a yuan: 金额_万元, 金额万元."""
    tail = re.search(r"(?<=[\s_,:-])\S+$|[十百千万亿]+[美港欧日]?元$", level)
    # A bare number is a multiplier only in brackets or after an apostrophe.
    return [text for text in (level, tail and tail.group()) if text and not text.isdigit()]


@cache
def _spellings() -> dict[str, tuple[str, Decimal]]:
    """Every known spelling, without spaces and in lower case, with its base and factor."""
    lists = words("units")
    multipliers = lists["multipliers"] | lists["english_multipliers"]
    found = {word: ("", Decimal(factor)) for word, factor in multipliers.items() if factor >= 1000}
    for kind, prefixes in (("measures", multipliers), ("currencies", multipliers | lists["short_multipliers"])):
        plain = {spelling: base for base, others in lists[kind].items() for spelling in (base, *others)}
        for spelling, base in plain.items():
            for word, factor in prefixes.items():
                found[word + spelling] = base, Decimal(factor)
                if word.isascii() or spelling.isascii():
                    found[spelling + word] = base, Decimal(factor)
        # After the multiples, so that 千克 is a unit of its own and not a thousand 克.
        found |= {spelling: (base, Decimal(1)) for spelling, base in plain.items()}
    return found | {word: ("元", Decimal(factor)) for word, factor in lists["fractions"].items()}
