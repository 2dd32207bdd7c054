"""Settles a column's decimal mark and unit, and so its figures."""

import re
from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from aiclean_dagster.domain.base import say
from aiclean_dagster.domain.block import Content, Unit
from aiclean_dagster.domain.decision import Answers
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.rule import ScaleUnit
from aiclean_dagster.domain.template import Field, FieldType
from aiclean_dagster.domain.units import is_currency, unit_named
from aiclean_dagster.domain.vocabulary import pattern
from aiclean_dagster.rule import numbers
from aiclean_dagster.rule.cells import FAILED, NOTED, READ, Array, mentions
from aiclean_dagster.rule.draft import Draft
from aiclean_dagster.rule.hints import Feed
from aiclean_dagster.rule.numbers import Figures, figures, read_numbers

MAIN_UNIT = "元"


def quantity(draft: Draft, field: Field, feed: Feed) -> tuple[Figures, Decimal]:
    """A library field's figures in the field's unit, and the factor that brought them there."""
    cells, column = draft.read(read_numbers, feed.source), feed.columns[0]
    money = field.type == FieldType.MONEY
    power, own_power = (_money_power(draft, field, column), 0) if money else _measure_powers(field, column)
    least_scale = 0 if field.type == FieldType.INTEGER else field.scale
    mark = decimal_mark(draft, column, cells, money)
    read = figures(cells, mark, plain_power=power, own_power=own_power, least_scale=least_scale)
    # After money, a star or a letter is more likely a hidden digit than a footnote.
    read.state[cells["flags"] & (numbers.FOOTNOTE if money else numbers.CENTS) > 0] = FAILED
    if money:
        read.state[cells["symbol"] == numbers.PERCENT] = FAILED
    keep_mixed_symbols(draft, column, cells, read)
    return read._replace(units=read.units * read.known), Decimal(10) ** power


def keep_mixed_symbols(draft: Draft, column: Column, cells: Array, read: Figures) -> None:
    """Where a column has both $ and €, say, the figure alone would lose which was which."""
    symbols = cells["symbol"][np.flatnonzero(cells["symbol"])]
    if len(symbols) and (symbols != symbols[0]).any():
        read.state[(cells["symbol"] > 0) & (read.state == READ)] = NOTED
        draft.note(
            "mixed_symbols",
            f'The figures under "{column.label}" carry different signs or currencies; each cell\'s text is in extra.',
            f"“{column.label}”列的数字带有不同的单位或币种符号，原文已保留在 extra 中。",
        )


def power_of(unit: Unit | None) -> int:
    return unit.factor.adjusted() if unit else 0


def _measure_powers(field: Field, column: Column) -> tuple[int, int]:
    wanted = unit_named(field.unit) if field.unit else None
    if wanted and column.unit and column.unit.base in (wanted.base, ""):
        return power_of(column.unit) - power_of(wanted), -power_of(wanted)
    return 0, -power_of(wanted or column.unit)


def _money_power(draft: Draft, field: Field, column: Column) -> int:
    """The unit is a person's, else the header's, else the captions'."""
    if name := draft.task.decided.unit:
        if not unit_named(name):
            draft.ask(
                "unit",
                f'"{name}" is not a unit of money. Try 元 or 万元.',
                f"“{name}”不是金额单位，请改用“元”“万元”等。",
            )
        draft.answers["unit"] = name
        return power_of(unit_named(name))
    for unit in (column.unit, draft.task.table.layout.unit):
        if unit and (is_currency(unit) or not unit.base):
            return power_of(unit)
    stated = draft.task.table.layout.unit
    if not stated and (told := re.search(pattern("values", "money_unit"), draft.captions, re.MULTILINE)):
        return power_of(unit_named(told[1]))
    offered = [hint.unit for hint in draft.hints if isinstance(hint, ScaleUnit) and hint.field == field.name]
    doubtful = [name for name in (*offered, *(stated.name.split("、") if stated else ())) if power_of(unit_named(name))]
    if name := draft.remembered.unit if draft.task.remembered else None:
        return power_of(unit_named(name))
    if doubtful:
        options = [(say(name, name), Answers(unit=name)) for name in (doubtful[0], MAIN_UNIT)]
        draft.ask(
            "unit", f'Is "{column.label}" in {doubtful[0]}?', f"“{column.label}”的单位是{doubtful[0]}吗？", options
        )
    return power_of(unit_named(doubtful[0])) if doubtful else 0


def decimal_mark(draft: Draft, column: Column, cells: Array, money: bool = False) -> str:
    """The column's decimal mark: from its own cells, else from the block's other columns, else by custom."""
    counts = _marks(cells)
    if (column.numeric and not _has_typed_figures(cells)) or not counts[numbers.POINT :].any():
        return "."
    mark = draft.task.decided.decimal_mark or _shown(counts) or _inferred(draft, column, cells, money)
    draft.answers.setdefault("decimal_mark", mark)
    return mark


def _has_typed_figures(cells: Array) -> bool:
    """Whether some are text, since a stored number shows no decimal comma and does not end in a zero as 1.600 does."""
    marks = cells["mark"]
    return bool((marks == numbers.COMMA).any() or (cells["digits"][marks == numbers.LONE_POINT] % 10 == 0).any())


def _marks(cells: Array) -> Array:
    return np.bincount(cells["mark"], minlength=numbers.LONE_POINT + 1)


def _shown(counts: Array) -> str | None:
    points, commas = counts[numbers.POINT], counts[numbers.COMMA]
    return "," if commas > points else "." if points else None


def _inferred(draft: Draft, column: Column, cells: Array, money: bool) -> str:
    """The mark of a column in which every marked cell reads both ways."""
    if mark := _shown(sum(_other_marks(draft), _marks(cells))) or draft.remembered.decimal_mark:
        return mark
    lone_points = (cells["mark"] == numbers.LONE_POINT).any()
    continental = mentions(draft.headers + draft.captions, "values", "places", "continental")
    # Money hardly ever has three decimals, so 1,234 is plain and 1.234 is not, except where a comma is the usual mark.
    if draft.chinese or not (continental or (money and lone_points)):
        return "."
    address, text = draft.cell(column, int(np.argmax(cells["mark"] >= numbers.LONE_COMMA)))
    draft.ask(
        "decimal_mark",
        f"Cell {address} holds {text}. Is the decimal mark in this file a point or a comma?",
        f"单元格 {address} 为 {text}。此文件的小数点是“.”还是“,”？",
        [
            (say("A point: 1.234 is just over one", "“.”：1.234 是一点二三四"), Answers(decimal_mark=".")),
            (say("A comma: 1.234 is over a thousand", "“,”：1.234 是一千二百三十四"), Answers(decimal_mark=",")),
        ],
    )
    return "."


def _other_marks(draft: Draft) -> Iterator[Array]:
    wordy = draft.holding(Content.TEXT, Content.DATE)
    money = {one.column for one in draft.bindings if draft.fields[one.field].type == FieldType.MONEY}
    for name, column in draft.columns.items():
        if name in money or name not in wordy:
            cells = draft.read(read_numbers, name)
            typed = not column.numeric or _has_typed_figures(cells)
            if typed and (cells["state"] >= READ).sum() > (cells["state"] == FAILED).sum():
                yield _marks(cells)
