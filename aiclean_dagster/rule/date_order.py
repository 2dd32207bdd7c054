"""Settles whether 03/04/24 is day, month or year first, from everything that the file says."""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np
import pyarrow as pa

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.block import Content
from aiclean_dagster.domain.decision import Answers
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.template import FieldType
from aiclean_dagster.domain.vocabulary import pattern
from aiclean_dagster.rule.cells import READ, Array, mentions
from aiclean_dagster.rule.draft import Draft, folded
from aiclean_dagster.rule.moments import DAY, NEVER, ORDERS, read_moments

_DATE_IN_TEXT = re.compile(
    r"(?<![\d.,/-])(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|20\d\d[01]\d[0-3]\d"
    r"|\d\d? ?[a-z]{3,9},? ?\d{4}|[a-z]{3,9} \d\d?, ?\d{4})(?!\d)"
)
_DAY_AND_MONTH = re.compile(r"(?<!\d)\d\d? ?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?![a-z])")
_SPELLED = {
    "dmy": r"dd?[-/.]mm?[-/.]yy|tt\.mm\.jj|日/月/年",
    "mdy": r"mm?[-/.]dd?[-/.]yy|月/日/年",
    "ymd": r"yy[-/.]?mm[-/.]?dd",
}
# Numbers of different dates in sequence.
_SHORT_RUN, _LONG_RUN = 4, 7
# How far the posting date may lie from the transaction date.
_NEAR = 10 * DAY
_FIRST_ROWS = 30
# Dates are scattered if they span this many times as long as they need to.
_SCATTER = 3

Orders = list[str]


def possible_orders(draft: Draft, column: Column, moments: Array) -> Orders:
    """The orders that the evidence leaves, likeliest first. More than one means that the dates read both ways."""
    orders = _most_read(moments)
    if (decided := draft.task.decided.date_order) and (decided in orders or not draft.learned):
        return [decided]
    for witness in _WITNESSES:
        if all(np.array_equal(moments[order], moments[orders[0]]) for order in orders[1:]):
            return orders[:1]
        favoured = witness(draft, column, moments, orders)
        orders = [order for order in orders if order in favoured] or orders
    orders = list({moments[order].tobytes(): order for order in orders}.values())
    return sorted(orders, key=lambda order: _span(moments, order))


def ask_order(draft: Draft, column: Column, moments: Array, orders: Orders) -> None:
    index = int(np.argmax((moments[orders[0]] != moments[orders[1]]) & moments["open"]))
    address, text = draft.cell(column, index)
    days = {order: to_date(moments[order][index]) for order in orders if moments[order][index] != NEVER}
    names = {o: say(f"{d.day} {d:%B}", f"{d.month}月{d.day}日") for o, d in days.items()}
    if not moments["yearless"][index]:
        names = {o: say(f"{n.en} {days[o].year}", f"{days[o].year}年{n.zh}") for o, n in names.items()}
    draft.ask(
        "date_order",
        f"Does {text} in cell {address} mean {' or '.join(name.en for name in names.values())}? "
        "The file does not show which.",
        f"单元格 {address} 的 {text} 是{'，还是'.join(name.zh for name in names.values())}？文件本身无法判断。",
        [(name, Answers.model_validate({"date_order": order})) for order, name in names.items()],
    )


def to_date(micros: int) -> date:
    return (datetime(1970, 1, 1) + timedelta(microseconds=int(micros))).date()


def undated(captions: str) -> str:
    return re.sub(pattern("values", "made_on") + r"[\s:\[]*[-\d/.年月日]+", "", captions)


@lru_cache(maxsize=256)
def dates_in(captions: str) -> Array:
    """The dates in the captions, but for that on which the file was made."""
    found = read_moments(pa.chunked_array([_DATE_IN_TEXT.findall(undated(captions))], pa.string()))
    return found[found["state"] >= READ]


def _most_read(moments: Array) -> Orders:
    counts = {order: int((moments[order][moments["open"]] != NEVER).sum()) for order in ORDERS}
    return [order for order in ORDERS if counts[order] == max(counts.values())]


def _dates(moments: Array, order: str) -> Array:
    return moments[order][(moments["state"] >= READ) & (moments[order] != NEVER)]


def _span(moments: Array, order: str) -> int:
    dates = _dates(moments, order)
    return int(np.ptp(dates)) if len(dates) else 0


def _spelled_out(draft: Draft, column: Column, moments: Array, orders: Orders) -> Orders:
    return [order for order in orders if re.search(_SPELLED[order], folded(column.label) + "\n" + draft.captions)]


def _other_columns(draft: Draft, column: Column, moments: Array, orders: Orders) -> Orders:
    """Another column of dates shows the order outright, or lies near this one under one order only."""
    for other in _date_columns(draft, column):
        orders = [order for order in orders if order in _most_read(other)] or orders
        both = (other["state"] >= READ) & moments["open"] & (moments["yearless"] == other["yearless"])
        orders = [order for order in orders if (abs(moments[order] - other[order])[both] <= _NEAR).all()] or orders
    return orders


def _named_months(draft: Draft, column: Column, moments: Array, orders: Orders) -> Orders:
    """Descriptions such as POS 21SEP name a day shortly before their row's."""
    days = [(n, day) for n, text in enumerate(_first_rows(draft)) for day in _DAY_AND_MONTH.findall(text)]
    named = read_moments(pa.chunked_array([[day for _, day in days]], pa.string()))
    dated = [(n, to_date(day)) for (n, _), day in zip(days, named["dmy"], strict=True) if day != NEVER]

    def near(order: str) -> int:
        rows = ((to_date(moments[order][n]), day) for n, day in dated if moments[order][n] != NEVER)
        return sum((row.timetuple().tm_yday - day.timetuple().tm_yday + 1) % 366 * DAY <= _NEAR for row, day in rows)

    return [order for order in orders if 2 * near(order) > len(dated)]


def _date_columns(draft: Draft, column: Column) -> Iterator[Array]:
    names = draft.holding(Content.DATE)
    names |= {
        one.column for one in draft.bindings if draft.fields[one.field].type in (FieldType.DATE, FieldType.DATETIME)
    }
    for name, other in draft.columns.items():
        if other != column and (name in names or mentions(folded(other.label), "values", "headers", "date")):
            moments = draft.read(read_moments, name)
            if not (moments["bare"] & moments["open"]).any():
                yield moments


def _stated_dates(draft: Draft, column: Column, moments: Array, orders: Orders) -> Orders:
    """The captions' dates are written in the same order, or give a period that holds the rows."""
    stated = dates_in(draft.captions)
    if stated["open"].any():
        orders = [order for order in orders if order in _most_read(stated)] or orders
    periods = {order: _dates(stated, order) for order in orders}
    return [
        order
        for order, period in periods.items()
        if len(period) > 1
        and period.min() <= _dates(moments, order).min()
        and _dates(moments, order).max() < period.max() + DAY
    ] or orders


def _year_position(draft: Draft, column: Column, moments: Array, orders: Orders) -> Orders:
    """Days misread as two-digit years scatter a statement over years; and only Chinese files put such a year first."""
    if "ymd" not in orders or moments["yearless"].any():
        return ["ymd"] if draft.chinese else [order for order in orders if order != "ymd"]
    least = min(_span(moments, order) for order in orders)
    compact = [order for order in orders if _span(moments, order) <= max(2 * least, least + 360 * DAY)]
    if draft.chinese:
        others = [order for order in orders if order != "ymd"]
        closest = all(_span(moments, "ymd") < _span(moments, order) for order in others)
        latest = all(_dates(moments, "ymd").max() >= _dates(moments, order).max() for order in others)
        return ["ymd"] if "ymd" in compact and (closest or latest) else compact
    return [order for order in compact if order != "ymd"] or orders


def _sequence(draft: Draft, column: Column, moments: Array, orders: Orders) -> Orders:
    """The dates run one way. A short run may be chance, so it counts only if it also keeps them closest."""
    least = min(_span(moments, order) for order in orders)
    steps = {order: np.diff(_dates(moments, order) // DAY) for order in orders}
    running = [order for order, step in steps.items() if (step >= 0).all() or (step <= 0).all()]
    needed = {order: _SHORT_RUN if _span(moments, order) == least else _LONG_RUN for order in running}
    return running if any(np.count_nonzero(steps[order]) + 1 >= needed[order] for order in running) else []


def _remembered(draft: Draft, column: Column, moments: Array, orders: Orders) -> Orders:
    return [order for order in orders if order == draft.remembered.date_order]


def _custom(draft: Draft, column: Column, moments: Array, orders: Orders) -> Orders:
    """A country's order counts if its currency or formats are in the file, and any other order scatters the rows."""
    closest, second, *_ = sorted(orders, key=lambda order: _span(moments, order))
    address, text = draft.cell(column, index := int(np.argmax(moments["open"] & (moments[closest] != NEVER))))
    customary = ["dmy"] if re.match(r"\d\d?\.\d\d?\.", text) else places(draft)
    if customary != [closest] or _span(moments, second) <= _SCATTER * _span(moments, closest):
        return []
    day = to_date(moments[closest][index])
    draft.note(
        "date_order_inferred",
        f"cell {address}: {text} was read as {day.day} {day:%B}, since the file has the currency or formats of a "
        "country that writes dates so, and the other order would scatter its rows",
        f"单元格 {address}：{text} 已按{day.month}月{day.day}日读取。文件的币种或格式来自采用这种写法的地区，"
        "且按另一种顺序读取时日期过于分散",
        index,
    )
    return customary


def places(draft: Draft) -> Orders:
    """The date orders of the countries whose currencies and payment systems the file uses."""
    text = "\n".join([draft.captions, draft.headers, *_first_rows(draft)])
    return [order for order in ("dmy", "mdy") if mentions(text, "values", "places", order)]


def _first_rows(draft: Draft) -> list[str]:
    rows = draft.task.table.rows.select(list(draft.columns))[:_FIRST_ROWS].to_pylist()
    return [" | ".join(filter(None, row.values())).lower() for row in rows]


# Strongest first. Each names the orders that it favours, or none.
_WITNESSES: tuple[Callable[[Draft, Column, Array, Orders], Orders], ...] = (
    _spelled_out,
    _other_columns,
    _stated_dates,
    _named_months,
    _sequence,
    _remembered,
    _year_position,
    _custom,
)
