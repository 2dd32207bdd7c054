"""The page's two languages: which one a request wants, and the catalogue of messages."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

from starlette.requests import Request

Language = Literal["en", "zh"]
LANGUAGE_COOKIE = "aiclean_lang"


def language_of(request: Request) -> Language:
    """The one asked for in the address, else the one last switched to, else the browser's first of the two."""
    wishes = (request.query_params.get("lang"), request.cookies.get(LANGUAGE_COOKIE))
    found = re.search(r"\b(zh|en)\b", f"{wishes} {request.headers.get('accept-language', '')}".lower())
    return "zh" if found and found[1] == "zh" else "en"


@cache
def catalogue() -> dict[str, list[str]]:
    """By `section.key`: the English, the Chinese and, where it differs, the English for `n` = 1."""
    sections = tomllib.loads((files(__package__) / "messages.toml").read_text(encoding="utf-8"))
    return {f"{section}.{key}": texts for section, entries in sections.items() for key, texts in entries.items()}


def message(language: Language, key: str, **values: object) -> str:
    en, zh, *singular = catalogue()[key]
    text = zh if language == "zh" else singular[0] if singular and values.get("n") == 1 else en
    return text.format_map({name: f"{v:,}" if name == "n" else v for name, v in values.items()})
