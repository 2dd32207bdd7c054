"""Gives each field of a learned template the type that all of its rows allow."""

import math

import numpy as np
import pyarrow as pa

from aiclean_dagster.domain.template import Field, FieldType
from aiclean_dagster.domain.units import names_money, unit_named
from aiclean_dagster.rule import numbers
from aiclean_dagster.rule.cells import FAILED, NOTED, READ, WITHHELD, Array, mentions
from aiclean_dagster.rule.converted import Converted, retyped, uses_of
from aiclean_dagster.rule.date_order import possible_orders
from aiclean_dagster.rule.draft import Draft, folded
from aiclean_dagster.rule.fields import TEXTS, typed_figures
from aiclean_dagster.rule.hints import Feed
from aiclean_dagster.rule.moments import DAY, NEVER, read_moments
from aiclean_dagster.rule.numbers import figures, read_numbers
from aiclean_dagster.rule.quantities import decimal_mark, keep_mixed_symbols, power_of
from aiclean_dagster.rule.stack import Reader
from aiclean_dagster.rule.times import main_binding, settled_moments, to_arrow

MOST_ERRORS = 0.05
# Whole numbers of one length, from that of a mobile number up, are identifiers; from a card's, of any length.
_PHONE_DIGITS, _CARD_DIGITS = 11, 16
LONG_BLOCK = 5_000


def infer(draft: Draft) -> list[Converted]:
    """Every bound field: as numbers or dates where at most 5% of the cells disagree, else as the text that it is."""
    bound = [(field, main_binding(way)) for field in draft.fields.values() for way in draft.rivals(field.name)[:1]]
    feeds = {field.name: feed for field, binding in bound if (feed := draft.feed(field, binding))}
    waiting = [field for field, _ in bound if not _stays_text(draft, field)]
    typed: dict[str, Converted] = {}
    for reader, attempt in ((read_numbers, _as_numbers), (read_moments, _as_moments)):
        hopeful = [field for field in waiting if field.name not in typed and _may_be(draft, reader, feeds[field.name])]
        draft.stack.read_ahead(reader, [feeds[field.name].source for field in hopeful])
        typed |= {field.name: found for field in hopeful if (found := attempt(draft, field, feeds[field.name]))}
    return [
        (typed.get(field.name) or _as_text(draft, field, feeds[field.name]))._replace(bindings=(binding,))
        for field, binding in bound
    ]


def _is_open(draft: Draft, field: Field) -> bool:
    return draft.task.target.id is None or field.name in draft.task.open_fields


def _stays_text(draft: Draft, field: Field) -> bool:
    return field.type == FieldType.IDENTIFIER or (field.type == FieldType.TEXT and not _is_open(draft, field))


def _may_be(draft: Draft, reader: Reader, feed: Feed) -> bool:
    """False once the first rows of a long column hold more errors than the whole column may."""
    if draft.height < LONG_BLOCK:
        return True
    cells = draft.text(feed.source).drop_null()
    allowed = MOST_ERRORS * len(cells)
    return bool((reader(cells[: math.ceil(1.2 * allowed)])["state"] == FAILED).sum() <= allowed)


def _fits(state: Array) -> bool:
    counts = np.bincount(state, minlength=NOTED + 1)
    read = counts[READ] + counts[NOTED]
    return bool(read and counts[FAILED] <= MOST_ERRORS * (read + counts[FAILED] + counts[WITHHELD]))


def _as_text(draft: Draft, field: Field, feed: Feed) -> Converted:
    """Text, unless the column holds only markers and its field has a type already: then it is empty."""
    if field.type not in TEXTS and ((state := draft.read(read_numbers, feed.source)["state"]) < FAILED).all():
        return Converted(field, pa.nulls(draft.height), uses_of(feed, draft.height, state))
    kind = field.type if field.type in TEXTS else FieldType.TEXT
    return Converted(retyped(field, type=kind), draft.text(feed.source), uses_of(feed, draft.height))


def _as_numbers(draft: Draft, field: Field, feed: Feed) -> Converted | None:
    cells, column = draft.read(read_numbers, feed.source), feed.columns[0]
    if not _fits(cells["state"]) or _are_codes(draft, field, feed, cells):
        return None
    unit = column.unit or (unit_named(field.unit) if field.unit else None)
    read = figures(cells, decimal_mark(draft, column, cells), own_power=-power_of(unit))
    read.state[(cells["flags"] & (numbers.CREDIT | numbers.DEBIT | numbers.OWN_UNIT) > 0) & read.known] = NOTED
    if not names_money(column.label):
        read.state[cells["flags"] & numbers.CENTS > 0] = FAILED
    if not _fits(read.state):
        return None
    keep_mixed_symbols(draft, column, cells, read)
    whole = not read.scale and read.units.dtype != object
    kind = FieldType.INTEGER if whole else FieldType.DECIMAL
    field, values = typed_figures(retyped(field, type=kind, scale=read.scale), read)
    return Converted(field, values, uses_of(feed, draft.height, read.state))


def _are_codes(draft: Draft, field: Field, feed: Feed, cells: Array) -> bool:
    """Whether the numbers are so in looks only: 007, a phone number, 12a, a date such as 20240301."""
    read = cells[cells["state"] >= READ]
    if read["mark"].any():
        return False
    lettered = read["flags"] & (numbers.FOOTNOTE | numbers.CREDIT | numbers.DEBIT) > 0
    if (read["flags"] & numbers.PADDED).any() or 2 * lettered.sum() > len(read) or (cells["state"] == NOTED).all():
        return True
    if _names_dates(field, feed) and abs(read["digits"]).min() > 10_000:
        return _fits(draft.read(read_moments, feed.source)["state"])
    shortest, longest = (len(str(abs(int(end)))) for end in (read["digits"].min(), read["digits"].max()))
    measured = feed.columns[0].unit or names_money(field.label) or field.type not in TEXTS
    return longest >= _CARD_DIGITS or (shortest == longest >= _PHONE_DIGITS and not measured)


def _names_dates(field: Field, feed: Feed) -> bool:
    dated = field.type in (FieldType.DATE, FieldType.DATETIME)
    return dated or mentions(folded(feed.columns[0].label), "values", "headers", "date")


def _as_moments(draft: Draft, field: Field, feed: Feed) -> Converted | None:
    moments, column = draft.read(read_moments, feed.source), feed.columns[0]
    # Unless the header says so, 20240301 and 1.2.10 may be anything; 3-4 is as likely a range in any case.
    unsure = moments["yearless"] | moments["bare"] & moments["open"]
    if not _names_dates(field, feed):
        unsure |= moments["bare"] | moments["open"] & (moments["ymd"] != NEVER)
    if not _fits(np.where(unsure, FAILED, moments["state"])):
        return None
    if moments["open"].any() and _is_open(draft, field) and len(possible_orders(draft, column, moments)) > 1:
        draft.note(
            "date_order",
            f'The dates under "{column.label}" read day first or month first alike, so they are kept as text.',
            f"“{column.label}”列的日期无法判断日、月顺序，已按文本保留。",
        )
        return None
    micros, state = settled_moments(draft, column, moments)
    state[unsure] = FAILED
    kind = FieldType.DATETIME if (micros % DAY).any() else FieldType.DATE
    values = to_arrow(micros, state, kind)
    return Converted(retyped(field, type=kind), values, uses_of(feed, draft.height, state)) if _fits(state) else None
