"""Quotation marks in delimited text: telling whether they follow the rules, and mending those that do not."""

import re
from functools import cache

import numpy as np

from aiclean_dagster.domain import limits
from aiclean_dagster.sheets.arrays import Ints

QUOTE, NEWLINE = ord('"'), ord("\n")
# Put before a cell whose opening quote is never closed. It cannot occur in UTF-8.
UNCLOSED = 0xFF
_OPEN = re.compile(rb'"(?:[^"]++|"")*+\Z')


def are_regular(text: np.ndarray, quotes: Ints, separator: int) -> bool:
    """Whether each quote opens a cell, closes one, or is doubled inside one. `text` ends with a newline."""
    outside = np.concatenate([text[quotes[::2] - 1], text[quotes[1::2] + 1]])
    return len(quotes) % 2 == 0 and bool(((outside == separator) | (outside == NEWLINE) | (outside == QUOTE)).all())


@cache
def _cell_pattern(separator: bytes) -> re.Pattern[bytes]:
    """The readings of a cell with a quote in it, likeliest first."""
    parts = {b"sep": re.escape(separator), b"pad": b"[%b]*+" % b" \t\x00".replace(separator, b"")}
    return re.compile(
        rb"""(?:
            %(pad)b =? " (?P<proper> (?: [^"]++ | "" )*+ ) " %(pad)b
          # "say "hi", Tom" or "5" disk": the writer did not double the quotes inside.
          | %(pad)b " (?P<undoubled>
                (?: [^"\n]*+ (?<![%(sep)b]) " [^"\n%(sep)b]++ " )+? [^"\n]*+ | [^\n%(sep)b]*?
            ) " %(pad)b
          # "Smith, J" Ltd
          | (?P<led> " [^"\n]*+ (?<![%(sep)b]) " [^"\n%(sep)b]*+ )
          | (?P<unclosed> " [^\n%(sep)b]*+ )
          | (?P<plain> [^\n%(sep)b]*+ )
        ) (?=[\n%(sep)b])"""
        % parts,
        re.VERBOSE,
    )


def mend(block: bytes, separator: bytes, is_last: bool) -> bytes:
    """The block with regular quoting, and the same cells. A cell that the next block may close is left open."""
    parts: list[bytes] = []
    pattern, done = _cell_pattern(separator), 0
    while (quote := block.find(b'"', done)) >= 0:
        start = max(block.rfind(separator, done, quote) + 1, block.rfind(b"\n", done, quote) + 1, done)
        if not is_last and _is_open_to_the_end(block, start, quote):
            break
        cell = pattern.match(block, start)
        assert cell and cell.lastgroup, "the last reading takes any cell"
        content = cell[cell.lastgroup] if cell.lastgroup == "proper" else cell[cell.lastgroup].replace(b'"', b'""')
        parts += (block[done:start], b'"', bytes([UNCLOSED]) if cell.lastgroup == "unclosed" else b"", content, b'"')
        done = cell.end()
    return b"".join([*parts, block[done:]])


def _is_open_to_the_end(block: bytes, start: int, quote: int) -> bool:
    near_end = len(block) - quote < 4 * limits.CELL_LENGTH.most
    return near_end and not block[start:quote].strip() and bool(_OPEN.match(block, quote))
