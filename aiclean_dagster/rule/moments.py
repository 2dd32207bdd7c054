"""Reads cells as dates, times of day and durations. A date is read under every order; none is chosen here."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain.sql import literal
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.rule.cells import (
    FAILED,
    NOTED,
    READ,
    WITHHELD,
    Array,
    distinct,
    filled,
    matches,
    pattern,
    read_rest,
    select,
    to_numpy,
)

ORDERS = ("ymd", "dmy", "mdy")
SECOND = 1_000_000
DAY = 86_400 * SECOND
NEVER = np.iinfo(np.int64).min
# Microseconds since 1970 under each order, or NEVER. `open`: the cell does not spell out its order. `bare`: it could
# as well be a number. A `yearless` date is in 1804.
MOMENT = np.dtype(
    [*((order, "i8") for order in ORDERS), ("state", "u1"), ("open", "?"), ("yearless", "?"), ("bare", "?")], align=True
)
# `short` is the number in a cell of at most four digits, which may be hours and minutes; else -1.
CLOCK = np.dtype([("micros", "i8"), ("short", "i2"), ("state", "u1")], align=True)
DURATION = np.dtype([("seconds", "i8"), ("state", "u1")], align=True)

_ISO_DATE = r"(?:19|20)\d\d-\d\d-\d\d"
_ISO_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d"


def read_moments(cells: pa.ChunkedArray) -> Array:
    result = np.zeros(len(cells), MOMENT)
    micros = _read_plain(cells)
    result["ymd"] = result["dmy"] = result["mdy"] = micros
    result["state"], result["bare"] = (micros != NEVER) * READ, to_numpy(pc.ascii_is_decimal(cells))
    return read_rest(cells, result, _read_any)


def _read_plain(cells: pa.ChunkedArray) -> Array:
    """A column in one of the commonest spellings is read by Arrow alone, which spares starting the macros."""
    first = pc.first(cells[:100]).as_py() or ""
    iso = pc.replace_substring(cells, "/", "-") if "/" in first else cells
    if first[:8].isdigit():
        iso = pc.utf8_replace_slice(pc.utf8_replace_slice(cells, 6, 6, "-"), 4, 4, "-")
    if (matches(iso, f"{_ISO_DATE}(?: {_ISO_TIME})?") == filled(cells)).all():
        try:
            return to_numpy(iso.cast(pa.timestamp("us")).cast(pa.int64()), NEVER)
        except pa.ArrowInvalid:
            pass  # Some day does not exist, and Arrow's cast is all or nothing.
    return to_numpy(select("SELECT epoch_us(plain_moment(cell)) FROM cells", cells)[0], NEVER)


@cache
def _query() -> str:
    names = (f"{literal(name)}: '{n}'" for n, line in enumerate(words("values")["months"], 1) for name in line.split())
    return f"FROM read_moments('cells', MAP {{{', '.join(names)}}}, {literal(pattern('values', 'weekdays'))})"


def _read_any(cells: pa.ChunkedArray) -> Array:
    parts, result = select(_query(), cells), np.zeros(len(cells), MOMENT)
    read = np.zeros(len(cells), bool)
    for order in ORDERS:
        result[order] = to_numpy(parts[order], NEVER)
        read |= result[order] != NEVER
    for flag in ("open", "yearless", "bare"):
        result[flag] = to_numpy(parts[flag]) & read
    result["state"] = np.select([~read, to_numpy(parts["zoned"])], [FAILED, NOTED], READ)
    return result


def read_dates(cells: pa.ChunkedArray) -> Array:
    """As `read_moments`, for a column that is known to hold dates: there 长期 is no error."""
    result = read_moments(cells)
    if (result["state"] == FAILED).any():
        result["state"][matches(cells, pattern("values", "endless"))] = WITHHELD
    return result


def read_clocks(cells: pa.ChunkedArray) -> Array:
    result = np.zeros(len(cells), CLOCK)
    result["short"] = -1
    if (plain := matches(cells, _ISO_TIME)).any():
        times, places = distinct(cells.filter(plain))
        micros = to_numpy(pc.utf8_replace_slice(times, 0, 0, "1970-01-01 ").cast(pa.timestamp("us")).cast(pa.int64()))
        result["micros"][plain], result["state"][plain] = micros[places], READ
    return read_rest(cells, result, _read_any_clock)


def _read_any_clock(cells: pa.ChunkedArray) -> Array:
    parts, result = select("FROM read_clocks('cells')", cells), np.zeros(len(cells), CLOCK)
    result["micros"], result["short"] = to_numpy(parts["micros"], 0), to_numpy(parts["short"], -1)
    result["state"] = np.select([~filled(parts["micros"]), to_numpy(parts["zoned"])], [FAILED, NOTED], READ)
    return result


def read_durations(cells: pa.ChunkedArray, unit_seconds: int) -> Array:
    def general(values: pa.ChunkedArray) -> Array:
        seconds = select(f"FROM read_durations('cells', {unit_seconds})", values)[0]
        result = np.zeros(len(values), DURATION)
        result["seconds"], result["state"] = to_numpy(seconds, 0), np.where(filled(seconds), READ, FAILED)
        return result

    return read_rest(cells, np.zeros(len(cells), DURATION), general)
