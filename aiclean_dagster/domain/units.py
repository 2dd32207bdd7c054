"""Finds the unit that a header or a caption states: 金额(万元), 单位：千元, Revenue ($m)."""

import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache

from aiclean_dagster.domain.block import Unit
from aiclean_dagster.domain.vocabulary import pattern, words

_BRACKETED = re.compile(r"[(\[【〔]([^()\[\]【】〔〕]{1,40})[)\]】〕]")
# In 单笔限额5(万元), the unit is that of the figure beside it and not the table's. A year is no such figure.
_FIGURE = r"(?<![\d.,/表-])(?!(?:19|20)\d\d(?!\d))\d[\d.,]*"
_OF_A_FIGURE = re.compile(rf"{_FIGURE}{_BRACKETED.pattern}|{_BRACKETED.pattern}(?:[:为] ?)?{_FIGURE}")
_STATED = re.compile(
    r"(?:单位|\bunits?)\s*(?::|为|是)\s*([^:()\[\]【】;]{1,40}?)(?=\s{2,}|\s\S+:|[()\[\]【】;。]|$)", re.I
)
_IN_WORDS = re.compile(r"\bin ((?:thousand|million|billion)s(?: of \w+)?)", re.I)
_ENDING = re.compile(r"(?<=[^\d\s][\s_,:-])\S+$|(?<![\d每十百千万亿])[十百千万亿]+[美港欧日]?元$")
_PER = re.compile(r"元/[十百千万亿]")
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
    if _PER.search(text):
        return None
    for level in reversed(re.split(r"/(?![^()]*\))", text)):
        for unit in _units_in(level):
            if not _is_fraction(unit) or names_money(text):
                return unit
        # Under 产值(万元), the column 增长率 is not in 万元.
        if names_other_measure(level):
            return None
    return None


@lru_cache(maxsize=1024)
def unit_in_caption(line: str) -> Unit | None:
    """The unit that a title or note states. Several (单位：万元、%) come back as one that scales nothing."""
    text = _plain(line)
    bracketed = _BRACKETED.findall(_OF_A_FIGURE.sub("", text))
    for candidate in (*_STATED.findall(text), *_IN_WORDS.findall(text), *bracketed, text):
        if (unit := unit_named(candidate)) and not _is_fraction(unit) and not re.fullmatch(r"[1-9]\d*", candidate):
            return unit
        parts = re.split(r"[、,，/\s]+", candidate.strip())
        if len(parts) > 1 and all(map(unit_named, parts)):
            return Unit(name="、".join(parts), base="、".join(parts))
    return None


def is_currency(unit: Unit) -> bool:
    return unit.base in words("units")["currencies"]


def names_money(label: str) -> bool:
    return _mentions(label, "money")


def names_other_measure(label: str) -> bool:
    """Whether the label is that of a rate, a count or a price, which a table's unit need not cover."""
    return _mentions(label, "other")


def _mentions(label: str, kind: str) -> bool:
    return re.search(pattern("units", "labels", kind), _plain(label).lower()) is not None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_TRADITIONAL).strip()


def _is_fraction(unit: Unit) -> bool:
    return unit.factor < 1


def _units_in(level: str) -> list[Unit]:
    """Units in brackets, last first; then the level itself or its ending, as in 金额_万元 and 金额万元."""
    # 现金(1000) gives an account's code, and a bare 万 heads one digit's box in a ledger.
    bracketed = [unit_named(text) for text in _BRACKETED.findall(level) if not re.fullmatch(r"[1-9]\d*", text)]
    bare = [unit_named(text) for text in (level, *_ENDING.findall(level)) if text == level or text.lower() != "no."]
    return [*filter(None, reversed(bracketed)), *(unit for unit in bare if unit and (unit.base or "'0" in level))]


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
