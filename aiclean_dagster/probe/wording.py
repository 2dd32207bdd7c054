"""What the text of one cell suggests, by the word lists in `words/probe.toml`."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from aiclean_dagster.domain.units import unit_named
from aiclean_dagster.domain.vocabulary import words

HAN = re.compile(r"[\u4e00-\u9fff]")
_SPACE_BY_HAN = re.compile(r"(?<=[\u4e00-\u9fff:\d]) (?=[\u4e00-\u9fff])|(?<=[\u4e00-\u9fff]) (?=[^a-z])")
_BRACKETED = re.compile(r"[(\[【][^()\[\]【】]*[)\]】]")
_TRADITIONAL = str.maketrans(
    "計總額餘結轉頁號碼稱時間幣帳賬戶類數價註備說單項區門續錄無據來筆貸對員",
    "计总额余结转页号码称时间币帐账户类数价注备说单项区门续录无据来笔贷对员",
)
# A header or a section label is shorter than this; a sentence is longer.
LABEL_LENGTH = 40

_remembered = lru_cache(maxsize=16384)


class TotalWord(NamedTuple):
    # total, subtotal, opening or closing
    kind: str
    # The cell holds the word and nothing else.
    bare: bool
    # No name or indicator reads so, as "Total Energies" and 数据汇总 do.
    sure: bool = True
    # It names a page or a period, as 本月合计 does.
    periodic: bool = False

    @property
    def is_balance(self) -> bool:
        return self.kind in ("opening", "closing")


@_remembered
def fold(text: str) -> str:
    """The text as the word lists spell it."""
    plain = unicodedata.normalize("NFKC", text[:200]).translate(_TRADITIONAL).lower()
    return _SPACE_BY_HAN.sub("", " ".join(plain.split()))


@_remembered
def stem(text: str) -> str:
    """The folded text without its numbering, brackets, footnote marks and outer punctuation."""
    folded = _pattern("enumerator").sub("", fold(text))
    return (_BRACKETED.sub("", folded).strip() or folded).lstrip(" *#-=([【").rstrip(" *:.,-=0123456789)]】")


@_remembered
def says(pattern: str, text: str) -> bool:
    """Whether the named pattern occurs in the text."""
    return _pattern(pattern).search(fold(text)) is not None


def is_word(pattern: str, text: str) -> bool:
    """Whether the named pattern fits the text's stem, in either of its languages."""
    return any(_pattern(pattern).search(part) for part in _languages(stem(text)))


def is_chinese(text: str) -> bool:
    return HAN.search(text) is not None


def enumerator(text: str) -> str:
    """The style of the label's numbering, the same for 一、 and 二、; empty if it has none."""
    found = _pattern("enumerator").match(fold(text))
    return re.sub(r"\d+", "1", HAN.sub("一", found[0]).replace("一一", "一")) if found else ""


@_remembered
def is_period(text: str) -> bool:
    """Whether the text names a year, a quarter, a month or a day, and nothing else but a footnote mark."""
    bare = re.sub(r"(?<=\d) ?[pre]$", "", _BRACKETED.sub("", fold(text)).rstrip(" *"))
    return any(_pattern("period").fullmatch(part) for part in _languages(bare))


def grain(text: str) -> int:
    """How long the period is that the text names: 1 for a month, and more for longer ones. Else 0."""
    patterns = words("probe")["periods"]["grains"]
    return next((rank for rank, pattern in enumerate(patterns, 1) if re.fullmatch(pattern, fold(text))), 0)


@_remembered
def is_label(text: str) -> bool:
    """Whether the text reads like a column's header."""
    bare = stem(text)
    if is_period(text) or unit_named(text):
        return True
    if len(bare) > LABEL_LENGTH or re.search(r"\d{5}|\d月\d+日$|\d号$", bare):
        return False
    lists = words("probe")["labels"]
    tokens = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    in_english = 0 < len(tokens) <= 5 and not set(lists["english"]).isdisjoint(tokens)
    return in_english or _ends_in("endings", text) or bare in lists["whole_codes"]


@_remembered
def is_field(text: str) -> bool:
    """Whether the text names a single value, as on a form: 户名, Account number."""
    return len(stem(text)) <= 20 and _ends_in("fields", text)


@_remembered
def is_code(label: str) -> bool:
    return _ends_in("codes", label.replace("_", " ")) or fold(label) in words("probe")["labels"]["whole_codes"]


def is_balance(label: str) -> bool:
    return any(word in fold(label) for word in words("probe")["labels"]["balances"])


def is_note(text: str) -> bool:
    return any(says(pattern, text) for pattern in ("note", "page", "no_records"))


@_remembered
def total_word(text: str) -> TotalWord | None:
    """The kind of total or balance that the text heads, if it heads one."""
    label = stem(re.split(r":|(?<=balance) (?:as of|as at|at|on) ", fold(text), maxsplit=1)[0])
    lists, parts = words("probe"), _languages(label)
    periodic = label.startswith(tuple(lists["totals"]["parts"]))
    for part in parts:
        if kind := _whole_words().get(part):
            return TotalWord(kind, bare=True, periodic=periodic or part in lists["whole"]["subtotal"])
    for kind in ("subtotal", "total"):
        if len(label) <= 2 * LABEL_LENGTH and any(_qualified(kind).search(part) for part in parts):
            plain = is_chinese(label) or kind == "subtotal" or says("total_of", label)
            sure = plain and not says("unsure", label)
            return TotalWord("subtotal" if periodic else kind, bare=False, sure=sure)
    bracketed = any(inner[1:-1] in lists["totals"]["total"] for inner in _BRACKETED.findall(fold(text)))
    return TotalWord("total", bare=False, sure=False) if bracketed else None


@cache
def cue_pattern() -> str:
    """A loose expression that finds at least every cell for which `total_word` or the page pattern holds."""
    shortest = [word for word in _whole_words() if not any(other in word for other in _whole_words() if other != word)]
    spaced = (r"[\s\xa0　]*".join(map(_either_script, word)) for word in shortest if HAN.match(word))
    return "|".join((*spaced, *(word for word in shortest if word.isascii()), "[页頁]", "page"))


def _either_script(char: str) -> str:
    return "[" + char + "".join(chr(old) for old, new in _TRADITIONAL.items() if new == ord(char)) + "]"


def _languages(text: str) -> tuple[str, ...]:
    """The two halves of a bilingual label, or else the label."""
    halves = re.fullmatch(r"([^a-z]*[\u4e00-\u9fff])[ /]*([a-z][ -~]{2,})", text)
    return (text, *halves.groups()) if halves else (text,)


def _ends_in(name: str, text: str) -> bool:
    return any(_endings(name).search(part) for part in _languages(stem(text)))


@cache
def _endings(name: str) -> re.Pattern[str]:
    endings = (rf"\b{word}" if word.isascii() else word for word in words("probe")["labels"][name])
    return re.compile(f"(?:{'|'.join(endings)})$")


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(words("probe")["patterns"][name])


@cache
def _whole_words() -> dict[str, str]:
    lists = words("probe")
    found = {word: kind for kind, listed in lists["whole"].items() for word in listed}
    found |= {word: kind for kind in ("total", "subtotal") for word in lists["totals"][kind]}
    return found | {
        part + word: "subtotal" for part in lists["totals"]["parts"] for word in lists["totals"]["of_parts"]
    }


@cache
def _qualified(kind: str) -> re.Pattern[str]:
    lists = words("probe")["totals"]
    english = "|".join(word for word in lists[kind] if word.isascii())
    chinese = "|".join(word for word in lists[kind] if not word.isascii())
    tails = "|".join(lists["tails"])
    return re.compile(rf"^(?:{english})\b|\b(?:{english})$|(?:{chinese})(?:$|[\d¥])|^(?:{chinese})(?:\W|{tails})")
