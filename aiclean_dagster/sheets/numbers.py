"""Stored numbers as text: plain decimals at Excel's 15 digits, padded codes, dates, times and durations."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.sheets.arrays import Floats, Ints, Mask, take, to_arrow
from aiclean_dagster.sheets.cells import Cells
from aiclean_dagster.sheets.looks import Kind, Look

DIGITS = 15
# Below this, a float holds every whole number exactly, so a 16-digit card number keeps its last digit.
_EXACT = 2**53
# The magnitudes that Arrow prints without an exponent, and for each the factor that makes 15 digits whole.
_MAGNITUDES = np.array([float(f"1e{power}") for power in range(-5, 10)])
_FACTORS = np.array([float(f"1e{DIGITS - power}") for power in range(-5, 11)])

_DAY_MS = 86_400_000
_LAST_DAY = 2_958_465
_UNIX_EPOCH_DAY = 25_569
_DAYS_1900_TO_1904 = 1_462
# Excel counts a 29 February 1900, which never was.
_FALSE_LEAP_DAY = 60
# A time format on fewer days than this shows a span of time; on more, the clock of a real date.
_LONGEST_SPAN_DAYS = 366

Texts = Iterator[tuple[Ints, pa.Array]]


def is_spelled_out(stored: str) -> bool:
    """Whether a file gives more digits than Excel keeps. They are kept, however many a float could hold."""
    return len(stored) > DIGITS and stored.isdecimal()


def serial_days(moment: datetime, from_1904: bool) -> float:
    """The number that Excel stores for a date."""
    days = (moment.replace(tzinfo=None) - datetime(1970, 1, 1)) / timedelta(days=1) + _UNIX_EPOCH_DAY
    if from_1904 and days >= _DAYS_1900_TO_1904:
        return days - _DAYS_1900_TO_1904
    return days - (1 <= days <= _FALSE_LEAP_DAY)


def decimal_text(stored: float | str) -> str:
    """One number as a plain decimal."""
    if isinstance(stored, str) and is_spelled_out(stored):
        return stored
    value = float(stored)
    if not math.isfinite(value):
        return "#NUM!"
    if value.is_integer() and abs(value) < _EXACT:
        return str(int(value))
    return format(Decimal(f"{value:.{DIGITS}g}"), "f")


def rendered(rows: Ints, cols: Ints, values: Floats, look: Look, from_1904: bool) -> Iterator[Cells]:
    """Numbers of one look as text cells, in groups."""
    if look.kind is not Kind.NUMBER:
        timed = _is_timed(values, look, from_1904)
        for at, text in _timed(values[timed], look, from_1904):
            yield Cells(rows[timed][at], cols[timed][at], text)
        rows, cols, values = rows[~timed], cols[~timed], values[~timed]
    for at, text in _decimals(values, look.width):
        yield Cells(rows[at], cols[at], text, numeric=True)


def _is_timed(days: Floats, look: Look, from_1904: bool) -> Mask:
    """Which values the look can show. Any other, such as 20240301 under a date format, stays a number."""
    if look.kind is Kind.DURATION:
        return np.abs(days) <= _LAST_DAY
    return ((days >= 0) if look.kind is Kind.TIME or from_1904 else (days > 0)) & (days < _LAST_DAY + 1)


def _timed(days: Floats, look: Look, from_1904: bool) -> Texts:
    step = 1 if look.milliseconds else 1000
    ms = np.rint(days * (_DAY_MS // step)).astype(np.int64) * step
    first_date = {Kind.DURATION: np.inf, Kind.TIME: _LONGEST_SPAN_DAYS}.get(look.kind, 0 if from_1904 else 1)
    dated = days >= first_date
    if len(at := np.flatnonzero(~dated)):
        yield at, _clock(ms[at], look)
    shift = _DAYS_1900_TO_1904 if from_1904 else days < _FALSE_LEAP_DAY
    ms = ms + (np.asarray(shift, np.int64) - _UNIX_EPOCH_DAY) * _DAY_MS
    with_time = (ms % _DAY_MS != 0) | (look.kind is Kind.DATETIME)
    if len(at := np.flatnonzero(dated & ~with_time)):
        yield at, to_arrow((ms[at] // _DAY_MS).astype(np.int32)).view(pa.date32()).cast(pa.string())
    if len(at := np.flatnonzero(dated & with_time)):
        yield at, _timestamps(ms[at], look)


def _timestamps(ms: Ints, look: Look) -> pa.Array:
    ticks, unit = (ms, "ms") if look.milliseconds else (ms // 1000, "s")
    return to_arrow(ticks).view(pa.timestamp(unit)).cast(pa.string())


def _clock(ms: Ints, look: Look) -> pa.Array:
    """`09:30:00`, with as many hours as it takes."""
    hours, rest = np.divmod(np.abs(ms), 3_600_000)
    sign = take(pa.array(["", "-"]), (ms < 0).astype(np.int8))
    minutes_on = pc.utf8_slice_codeunits(_timestamps(rest, look), len("1970-01-01 00"))
    return pc.binary_join_element_wise(sign, pc.ascii_lpad(to_arrow(hours).cast(pa.string()), 2, "0"), minutes_on, "")


def _decimals(values: Floats, width: int) -> Texts:
    """What `decimal_text` gives, by whole arrays wherever that is exact."""
    if not len(values):
        return
    size = np.abs(values)
    done = (size < _EXACT) & (values == np.rint(values))
    if len(at := np.flatnonzero(done)):
        text = to_arrow(values[at].astype(np.int64)).cast(pa.string())
        yield at, pc.utf8_zero_fill(text, width) if width else text
    if len(at := np.flatnonzero(~done & (size >= _MAGNITUDES[0]) & (size < _MAGNITUDES[-1] * 9))):
        factor = _FACTORS[np.searchsorted(_MAGNITUDES, size[at], side="right")]
        digits = np.rint(product := values[at] * factor)
        # A product that lands on a half may have been rounded there from either side.
        done[at] = sure = np.abs(product - digits) != 0.5
        yield at[sure], to_arrow((digits / factor)[sure]).cast(pa.string())
    if len(at := np.flatnonzero(~done)):
        yield at, pa.array([decimal_text(value).zfill(width) for value in values[at].tolist()], pa.string())
