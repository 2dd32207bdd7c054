"""The shipped word lists in `words/`: aliases, total words, units and the like."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def words(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "words" / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def pattern(name: str, *path: str) -> str:
    """One of the lists in a word file, as a single regular expression."""
    entry: Any = words(name)
    for key in path:
        entry = entry[key]
    return "(?:" + "|".join(entry) + ")"
