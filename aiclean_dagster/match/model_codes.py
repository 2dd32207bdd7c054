"""Writes out column codes: JYJE is 交易金额, and CPTY_NM is a counterparty's name."""

import re
from itertools import islice, product

from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.llm.masking import abbreviations_in

_LONGEST_CODE = 60
_MOST_SPELLINGS = 16
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[^A-Za-z_]+")


def spellings_of(label: str) -> list[str]:
    """Every way to write out the abbreviations in a header, the likeliest first; none if it has none."""
    table = words("model")["abbreviations"]
    pieces = [(word, abbreviations_in(word)) for word in _WORD.findall(label[:_LONGEST_CODE])]
    if not any(parts for _, parts in pieces):
        return []
    choices = [table[part].split() if parts else [word] for word, parts in pieces for part in parts or [word]]
    spaced = (" ".join(choice) for choice in islice(product(*choices), _MOST_SPELLINGS))
    return [re.sub(r"(?<![ -~]) (?![ -~])", "", text) for text in spaced]


def likeliest(label: str) -> str:
    return next(iter(spellings_of(label)), label)
