"""Converts date, time and duration fields."""

import re
from datetime import date

import numpy as np
import pyarrow as pa

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.binding import Binding, Role
from aiclean_dagster.domain.decision import Answers
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.template import Field, FieldType
from aiclean_dagster.rule.cells import EMPTY, FAILED, NOTED, READ, Array, mentions
from aiclean_dagster.rule.converted import Converted, Use, uses_of
from aiclean_dagster.rule.date_order import ask_order, dates_in, possible_orders, to_date, undated
from aiclean_dagster.rule.draft import Draft, folded
from aiclean_dagster.rule.hints import Feed
from aiclean_dagster.rule.moments import DAY, NEVER, SECOND, read_clocks, read_dates, read_durations

_YEARS_OFFERED = 10


def convert_moment(draft: Draft, field: Field, feed: Feed, clock: Binding | None = None) -> Converted:
    """A date or a date and time; `clock` is the column that holds the time of day, if another does."""
    micros, state = settled_moments(draft, feed.columns[0], draft.read(read_dates, feed.source))
    clock_uses: tuple[Use, ...] = ()
    if clock and field.type == FieldType.DATETIME:
        column = draft.columns[clock.column]
        micros, clock_state = _with_clock(draft, column, micros, state)
        clock_uses = uses_of(Feed(column.name, (column,)), draft.height, clock_state)
    if field.type == FieldType.DATE:
        state[(state == READ) & (micros % DAY != 0)] = NOTED
    return Converted(field, to_arrow(micros, state, field.type), uses_of(feed, draft.height, state) + clock_uses)


def to_arrow(micros: Array, state: Array, kind: FieldType) -> pa.Array:
    if kind == FieldType.DATE:
        return pa.array((micros // DAY).astype(np.int32), pa.date32(), mask=state < READ)
    return pa.array(micros, pa.timestamp("us"), mask=state < READ)


def settled_moments(draft: Draft, column: Column, moments: Array) -> tuple[Array, Array]:
    """Each cell's microseconds and state under the likeliest order, asking if another remains."""
    order = "ymd"
    if moments["open"].any():
        order, *others = orders = possible_orders(draft, column, moments)
        draft.answers.setdefault("date_order", order)
        if others:
            ask_order(draft, column, moments, orders)
        else:
            _check_half_converted(draft, column, moments, order)
    micros, state = moments[order].copy(), moments["state"].copy()
    if (yearless := moments["yearless"] & (micros != NEVER)).any():
        # Among dates that have a year, one that has none is a slip.
        usual = 2 * yearless.sum() > (state >= READ).sum()
        micros[yearless] = _in_their_year(draft, column, micros[yearless], order) if usual else NEVER
    state[(state >= READ) & (micros == NEVER)] = FAILED
    return micros * (state >= READ), state


def _check_half_converted(draft: Draft, column: Column, moments: Array, order: str) -> None:
    """A spreadsheet program set to the other order converts the dates that it can, wrongly, and leaves the rest."""
    stored = (moments["state"] >= READ) & ~moments["open"]
    other = {"dmy": "mdy", "mdy": "dmy"}.get(order)
    if (
        not other
        or not stored.any()
        or draft.task.decided.date_order
        or (moments[other][moments["open"]] != NEVER).any()
    ):
        return
    days = [to_date(micros) for micros in np.unique(moments[order][stored] // DAY) * DAY]
    steps = np.diff(moments[order][moments["state"] >= READ] // DAY)
    if all(day.day <= 12 for day in days) and (steps > 0).any() and (steps < 0).any():
        address, text = draft.cell(column, int(np.argmax(stored)))
        draft.ask(
            "dates_half_converted",
            f"A spreadsheet program seems to have swapped day and month in some dates, such as {text} in cell "
            f"{address}. Use the original export, or set the date order to load them as they stand.",
            f"部分日期（如单元格 {address} 的 {text}）的日和月疑似被表格软件对调。"
            "请改用原始导出文件，或指定日期顺序后按原样载入。",
        )


def _in_their_year(draft: Draft, column: Column, micros: Array, order: str) -> Array:
    """Dates with no year, put in the twelve months up to the last that the captions, or a person, state."""
    moments = micros.astype("M8[us]")
    printed = moments.astype("M8[M]")
    last = None if draft.task.decided.year else _stated_month(draft, order)
    if last is None:
        # The rows end before the longest run of months that has none.
        months = np.unique(printed.astype(int) % 12)
        month = months[np.argmax(np.diff(months, append=months[0] + 12))]
        last = np.datetime64(str(draft.task.decided.year or _ask_year(draft, column)), "M") + month.astype("m8[M]")
    else:
        draft.note(
            "year_from_captions",
            f'The dates under "{column.label}" have no year; the captions put them in the twelve months to {last}.',
            f"“{column.label}”列的日期没有年份，已按表头说明归入截至 {last} 的十二个月内。",
        )
    months = last - (last - printed) % np.timedelta64(12, "M")
    moved = months.astype("M8[us]") + (moments - printed)
    return np.where(moved.astype("M8[M]") == months, moved.astype(np.int64), NEVER)


def _stated_month(draft: Draft, order: str) -> np.datetime64 | None:
    stated = dates_in(draft.captions)[order]
    if (stated != NEVER).any():
        return np.datetime64(int(stated.max()), "us").astype("M8[M]")
    month = re.search(r"(?<!\d)(20\d\d)(?:[-/.年](1[0-2]|0?[1-9])(?!\d)|年)", undated(draft.captions))
    return np.datetime64(f"{month[1]}-{int(month[2] or 12):02}") if month else None


def _ask_year(draft: Draft, column: Column) -> int:
    years = range(date.today().year, date.today().year - _YEARS_OFFERED, -1)
    draft.ask(
        "year",
        f'The dates under "{column.label}" have no year, and the file states none. In which year do they end?',
        f"“{column.label}”列的日期没有年份，文件中也未注明。最后一笔发生在哪一年？",
        [(say(str(year), f"{year}年"), Answers(year=year)) for year in years],
    )
    return years[0]


def _with_clock(draft: Draft, column: Column, micros: Array, state: Array) -> tuple[Array, Array]:
    """The dates at the column's times of day, and the state of that column's cells."""
    clocks = draft.read(read_clocks, column.name)
    since_midnight, clock_state = clocks["micros"], clocks["state"].copy()
    given = clock_state != EMPTY
    hours, minutes = np.divmod(clocks["short"].astype(np.int64), 100)
    if given.any() and ((clocks["short"] > 0) & (hours < 24) & (minutes < 60) | (since_midnight == 0))[given].all():
        short = given & (clocks["short"] > 0)
        since_midnight = np.where(short, (hours * 60 + minutes) * 60 * SECOND, since_midnight)
    timed = np.where(clock_state >= READ, micros // DAY * DAY + since_midnight, micros)
    if (clock_state == FAILED).any():
        # Some banks repeat the date in the column of times.
        moments = draft.read(read_dates, column.name)
        whole = (clock_state == FAILED) & (moments["state"] >= READ) & ~moments["yearless"]
        if whole.any():
            full, full_state = settled_moments(draft, column, moments)
            whole &= full_state >= READ
            timed, clock_state[whole] = np.where(whole, full, timed), READ
            state[whole & (full // DAY != micros // DAY)] = NOTED
    return timed, clock_state


def convert_duration(draft: Draft, field: Field, feed: Feed) -> Converted:
    label = "" if feed.rewritten else folded(feed.columns[0].label)
    units = (
        seconds for name, seconds in (("minutes", 60), ("hours", 3600)) if mentions(label, "values", "headers", name)
    )
    spans = draft.read(read_durations, feed.source, next(units, 1))
    values = pa.array(np.ascontiguousarray(spans["seconds"]), mask=spans["state"] < READ)
    return Converted(field, values, uses_of(feed, draft.height, spans["state"]))


def main_binding(way: dict[Role, Binding]) -> Binding:
    """Of the columns that feed a field together, the one that it cannot do without."""
    return way.get(Role.DATE) or way.get(Role.VALUE) or next(iter(way.values()))
