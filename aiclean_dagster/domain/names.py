"""Headers as keys: the same header gives the same key whatever its width, case, spacing or script."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

_HAN = re.compile(r"[\u3400-\u9fff]")
# 帐 and 账 are one word to most writers, and no script table joins them.
_VARIANTS = str.maketrans("帐【〔[{】〕]}’", "账(((())))'", "\ufeff\u200b\u200c\u200d\u200e\u200f\u00ad")


@cache
def _script_table() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def simplified(text: str) -> str:
    """The text in half width and simplified script, with one kind of bracket. Case and spaces stay."""
    text = unicodedata.normalize("NFKC", text)
    return (_script_table().convert(text) if _HAN.search(text) else text).translate(_VARIANTS)


@lru_cache(maxsize=65536)
def normalise(label: str) -> str:
    """A header's key. What is in brackets stays, since 金额(元) is not 金额(万元)."""
    return simplified("".join(unicodedata.normalize("NFKC", label).split())).casefold()


def header_keys(labels: Sequence[str]) -> list[str]:
    """A distinct key for each header: one that repeats is numbered, after a space, which no other key has."""
    seen: Counter[str] = Counter()
    keys = []
    for key in map(normalise, labels):
        seen[key] += 1
        keys.append(key if seen[key] == 1 else f"{key} {seen[key]}")
    return keys


def fingerprint(labels: Sequence[str], unit: str | None = None) -> str | None:
    """The `header_md5` of a layout, or None if it has no header. Order counts only if a header is blank or repeats."""
    keys = [normalise(label) for label in labels]
    if not any(keys):
        return None
    if all(keys) and len(set(keys)) == len(keys):
        keys.sort()
    return digest([*keys, normalise(unit or "")])


def digest(parts: Sequence[str]) -> str:
    return hashlib.md5("\n".join(parts).encode(), usedforsecurity=False).hexdigest()
