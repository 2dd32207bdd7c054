"""Chooses the operations that reshape a table's columns, and says what the columns then are."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aiclean_dagster.domain.block import Block, Content, Header, Unit
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.operations import CoalesceCols, UnitScale, Unpivot
from aiclean_dagster.domain.units import is_currency, names_other_measure, unit_in_caption, unit_in_label, unit_named
from aiclean_dagster.domain.vocabulary import words
from aiclean_dagster.structure.columns import SECTION, is_chinese

_FEWEST_PERIODS = 3
_MOST_UNITS = 200


def coalescings(block: Block, rows: pa.Table) -> list[CoalesceCols]:
    """Neighbouring columns of text under one header, or under none, that take turns: an indented stub."""
    if not block.region.header_rows:
        return []
    groups: list[list[Header]] = []
    for header in block.headers:
        last = groups[-1][-1] if groups else None
        if last and last.content is header.content is Content.TEXT and header.path in (last.path, ()):
            groups[-1].append(header)
        else:
            groups.append([header])
    names = [tuple(f"c{header.col}" for header in group) for group in groups if len(group) > 1]
    return [CoalesceCols(columns=columns) for columns in names if _take_turns(rows, columns)]


def unit_scale(block: Block, columns: Sequence[Column], rows: pa.Table) -> UnitScale | None:
    """A column of units, or sections that each state one, all of one currency and not all its base unit."""
    measures = {f"c{header.col}" for header in block.headers if header.content in (Content.MEASURE, Content.ROW_TOTAL)}
    amounts = tuple(c.name for c in columns if c.name in measures and not c.unit and not names_other_measure(c.label))
    for column in columns if amounts else ():
        if column.name == SECTION or _says("unit_column", column.label):
            units = _units_in(rows[column.name], unit_in_caption if column.name == SECTION else unit_named)
            if _are_multiples(list(units.values())):
                powers = {text: unit.factor.adjusted() for text, unit in units.items()}
                return UnitScale(columns=amounts, by=column.name, powers=powers, base=next(iter(units.values())).base)
    return None


def unpivot(block: Block) -> Unpivot | None:
    """Like periods across the top, each once, and no other measure beside them but the row's total."""
    periods = _period_columns(block.headers)
    wide = [header for header in block.headers if header.col in periods]
    others = [header for header in block.headers if header.col not in periods]
    if len(periods) < _FEWEST_PERIODS or len(set(periods.values())) < len(periods) or not others:
        return None
    # A quarter among months is their subtotal.
    sorts = {(_measure_of(h), unit_in_label(h.label), _says("quarter", periods[h.col])) for h in wide}
    if len(sorts) > 1 or any(header.content is Content.MEASURE for header in others):
        return None
    if any(header.content in (Content.TEXT, Content.DATE) for header in wide):
        return None
    return Unpivot(periods={f"c{col}": period for col, period in periods.items()})


def after_coalescing(columns: Sequence[Column], operation: CoalesceCols) -> list[Column]:
    sources = tuple(col for column in columns if column.name in operation.columns for col in column.source_cols)
    return [
        column.model_copy(update={"source_cols": sources}) if column.name == operation.columns[0] else column
        for column in columns
        if column.name not in operation.columns[1:]
    ]


def after_scaling(columns: Sequence[Column], operation: UnitScale, dated: bool) -> list[Column]:
    """The scaled figure takes the column's place. In a list of records the printed one must not be bound."""
    unit = unit_named(operation.base)
    scaled = [
        c.model_copy(update={"unit": unit, "numeric": True}) if c.name in operation.columns else c for c in columns
    ]
    printed = [
        column.model_copy(update={"name": f"{column.name}_printed", "label": _printed(column.label), "aside": dated})
        for column in columns
        if column.name in operation.columns
    ]
    return scaled + printed


def after_unpivoting(columns: Sequence[Column], operation: Unpivot, block: Block) -> list[Column]:
    wide = [column for column in columns if column.name in operation.periods]
    totals = {f"c{header.col}" for header in block.headers if header.content is Content.ROW_TOTAL}
    kept = [c.model_copy(update={"aside": True}) if c.name in totals else c for c in columns if c not in wide]
    measure = "/".join(_measure_of(next(header for header in block.headers if f"c{header.col}" == wide[0].name)))
    chinese = is_chinese(column.label for column in columns)
    value = Column(
        name="value",
        label=measure or ("数值" if chinese else "Value"),
        source_cols=tuple(dict.fromkeys(col for column in wide for col in column.source_cols)),
        unit=unit_in_label(wide[0].label),
        numeric=all(column.numeric for column in wide),
    )
    return [*kept, Column(name="period", label="期间" if chinese else "Period", source_cols=()), value]


def _says(pattern: str, text: str) -> bool:
    return re.search(words("probe")["patterns"][pattern], text) is not None


def _are_multiples(units: list[Unit]) -> bool:
    factors = [unit.factor for unit in units]
    return len({unit.base for unit in units}) == 1 and is_currency(units[0]) and min(factors) >= 1 and max(factors) > 1


def _take_turns(rows: pa.Table, columns: Sequence[str]) -> bool:
    filled = np.array([rows[name].is_valid().to_numpy() for name in columns])
    return bool(filled.sum(axis=0).max(initial=0) == 1 and filled.any(axis=1).all())


def _units_in(column: pa.ChunkedArray, reader: Callable[[str], Unit | None]) -> dict[str, Unit]:
    """The unit of each distinct text; nothing unless every text has one."""
    texts = pc.unique(column).drop_null()
    units = {text: unit for text in texts[:_MOST_UNITS].to_pylist() if (unit := reader(text))}
    return units if len(units) == len(texts) else {}


def _period_columns(headers: Sequence[Header]) -> dict[int, str]:
    """Each period column's period. Columns headed 1, 2, 3 count when the stub's header says of what."""
    found = {h.col: "/".join(h.period) for h in headers if h.period and h.content is not Content.ROW_TOTAL}
    if not found and headers and _says("period_stub", headers[0].label):
        return {header.col: header.label for header in headers if header.label.isdecimal()}
    return found


def _measure_of(header: Header) -> tuple[str, ...]:
    return tuple(level for level in header.path if level not in header.period and not level.isdecimal())


def _printed(label: str) -> str:
    return f"{label}原值" if is_chinese([label]) else f"{label} as printed"
