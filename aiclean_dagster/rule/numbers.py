"""Reads cells as exact numbers, leaving open what one cell cannot tell: the decimal mark and the unit."""

import zlib
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain.sql import literal
from aiclean_dagster.domain.vocabulary import pattern, words
from aiclean_dagster.rule.cells import (
    FAILED,
    NOTED,
    READ,
    Array,
    Mask,
    distinct,
    matches,
    read_rest,
    select,
    to_numpy,
)

# What a cell says about the decimal mark. The last two, 1,234 and 1.234, read both ways.
UNMARKED, POINT, COMMA, LONE_COMMA, LONE_POINT = range(5)
# Flags. OWN_UNIT: the cell names its unit, as 1.5万 and 20元 do. PADDED: it has leading zeros.
# CENTS: it is in 分 or 角, which outside money are minutes, points or degrees. WORDED: its side is a plain word.
PLUS, CREDIT, DEBIT, OWN_UNIT, PADDED, FOOTNOTE, CENTS, WORDED = (1 << bit for bit in range(8))
# A cell's value is digits × 10^power. `symbol` tells one currency or percent sign from another.
NUMBER = np.dtype(
    [("digits", "i8"), ("power", "i2"), ("symbol", "u2"), ("state", "u1"), ("mark", "u1"), ("flags", "u1")], align=True
)
MOST_PLACES = 18
_MOST_DIGITS = 38

# Each has at most 18 digits, which 64 bits hold.
_UNSIGNED = r"(?:0|[1-9]\d{0,12})(?:\.\d{1,5})?|[1-9]\d{0,2}(?:,\d{3}){1,4}\.\d\d?"
_PLAIN = rf"-?(?:{_UNSIGNED}|(?:0|[1-9]\d{{0,2}})\.\d{{1,15}})"
_PREFIXED = rf"[+¥](?:{_UNSIGNED})"
_CONTINENTAL = r"-?(?:0|[1-9]\d{0,12}|[1-9]\d{0,2}(?:\.\d{3}){1,4}),\d\d?"
_SIGNS = {"+": PLUS, "c": CREDIT, "cr": CREDIT, "贷": CREDIT, "d": DEBIT, "dr": DEBIT, "借": DEBIT}
_SIGNS |= {"收入": CREDIT | WORDED, "存入": CREDIT | WORDED, "支出": DEBIT | WORDED}


def read_numbers(cells: pa.ChunkedArray) -> Array:
    """The commonest spellings are read by Arrow alone; only what they leave goes to the macros."""
    result, waiting = np.zeros(len(cells), NUMBER), len(cells) - cells.null_count
    for spelling, read in ((_PLAIN, _read_plain), (_PREFIXED, _read_prefixed), (_CONTINENTAL, _read_continental)):
        if waiting and (found := matches(cells, spelling)).any():
            result[found] = read(cells.filter(found))
            waiting -= int(found.sum())
    return read_rest(cells, result, _read_any) if waiting else result


def _read_prefixed(cells: pa.ChunkedArray) -> Array:
    result, plus = _read_plain(pc.utf8_ltrim(cells, "+¥")), to_numpy(pc.starts_with(cells, "+"))
    result["flags"], result["symbol"] = plus * PLUS, ~plus * _symbol("¥")
    return result


def _read_continental(cells: pa.ChunkedArray) -> Array:
    result = _read_plain(pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", "."))
    result["mark"] = COMMA
    return result


def _symbol(text: str) -> int:
    return zlib.crc32(text.encode()) & 0xFFFF


PERCENT = _symbol("%")


def _read_plain(cells: pa.ChunkedArray) -> Array:
    result = np.zeros(len(cells), NUMBER)
    point = to_numpy(pc.find_substring(cells, "."))
    places = np.where(point < 0, 0, to_numpy(pc.binary_length(cells)) - point - 1)
    bare = pc.replace_substring(cells, ".", "")
    if pc.any(pc.match_substring(bare, ",")).as_py():
        bare = pc.replace_substring(bare, ",", "")
    digits = to_numpy(bare.cast(pa.int64()))
    result["digits"], result["power"], result["state"], result["mark"] = digits, -places, READ, places > 0
    result["mark"][(places == 3) & (abs(digits) >= 1_000) & (abs(digits) < 1_000_000)] = LONE_POINT
    return result


@cache
def _query() -> str:
    multipliers = "|".join(words("values")["multipliers"])
    return f"FROM read_numbers('cells', {literal(pattern('values', 'currencies'))}, {literal(multipliers)})"


def _read_any(cells: pa.ChunkedArray) -> Array:
    parts, result = select(_query(), cells), np.zeros(len(cells), NUMBER)
    multipliers = words("values")["multipliers"]
    read, footnoted = to_numpy(parts["digits"].is_valid()), to_numpy(parts["footnoted"])
    own_unit = _each(parts["multiplier"], bool) | _each(parts["symbol"], lambda symbol: "元" in symbol)
    result["state"] = np.select([~read, to_numpy(parts["noted"]) | footnoted], [FAILED, NOTED], READ)
    result["digits"], result["mark"] = to_numpy(parts["digits"], 0), to_numpy(parts["mark"], 0) * read
    shift = _each(parts["multiplier"], lambda word: multipliers.get(word, 0))
    result["power"] = (to_numpy(parts["power"], 0) + shift) * read
    result["symbol"] = _each(parts["symbol"], _symbol) * read
    signs = _each(parts["signs"], lambda sign: _SIGNS.get(sign, 0))
    flags = own_unit * OWN_UNIT | to_numpy(parts["padded"]) * PADDED | footnoted * FOOTNOTE | (shift < 0) * CENTS
    result["flags"] = (signs | flags) * read
    return result


def _each(texts: pa.ChunkedArray, meaning: Callable[[str], int]) -> Array:
    values, places = distinct(texts)
    return np.array([*map(meaning, values.to_pylist()), 0], np.int64)[places]


class Figures(NamedTuple):
    """Exact numbers, as whole `units` of 10^-scale: int64 where they fit, else Python's integers. No value is 0."""

    units: Array
    scale: int
    state: Array

    @property
    def known(self) -> Mask:
        return self.state >= READ

    def at(self, scale: int) -> Array:
        """The units at a scale that is no smaller."""
        return _shifted(self.units, np.asarray(scale - self.scale))

    def to_arrow(self) -> pa.Array:
        halves = np.empty((len(self.units), 2), np.int64)
        if self.units.dtype == object:
            halves[:, 0], halves[:, 1] = (self.units & (2**64 - 1)).astype(np.uint64), self.units >> 64
        else:
            halves[:, 0], halves[:, 1] = self.units, self.units >> 63
        buffers = [pa.py_buffer(np.packbits(self.known, bitorder="little")), pa.py_buffer(halves)]
        return pa.Array.from_buffers(pa.decimal128(_MOST_DIGITS, self.scale), len(halves), buffers)


def figures(numbers: Array, mark: str, *, plain_power: int = 0, own_power: int = 0, least_scale: int = 0) -> Figures:
    """The numbers under one decimal mark. Those that name their unit shift by `own_power`, others by `plain_power`."""
    marks = numbers["mark"]
    power = numbers["power"] + np.where(numbers["flags"] & OWN_UNIT, own_power, plain_power)
    if mark == ",":
        power = power + 3 * (marks == LONE_POINT) - 3 * (marks == LONE_COMMA)
    unfit = (marks == (POINT if mark == "," else COMMA)) | (power < -MOST_PLACES)
    state = np.where(unfit, FAILED, numbers["state"]).astype(np.uint8)
    known = state >= READ
    power = power * known
    scale = max(least_scale, -int(power.min(initial=0)))
    units = _shifted(numbers["digits"] * known, power + scale)
    if units.dtype == object:
        vast = abs(units) >= 10**_MOST_DIGITS
        units[vast], state[vast] = 0, FAILED
    return Figures(units, scale, state)


def _shifted(digits: Array, places: Array) -> Array:
    if not places.any():
        return digits
    if int(abs(digits).max(initial=1)) * 10 ** int(places.max()) < 2**62:
        return digits * (10 ** np.arange(places.max() + 1))[places]
    return digits.astype(object) * 10 ** places.astype(object)
