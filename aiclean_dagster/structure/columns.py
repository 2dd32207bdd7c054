"""A block's columns before any reshaping, and the unit of each."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from aiclean_dagster.domain.block import Block, Content
from aiclean_dagster.domain.grid import Grid
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.units import is_currency, names_money, names_other_measure, unit_in_label, unit_named

SECTION = "section"
_STUB_ROWS = 500


def source_columns(grid: Grid, block: Block, rows: pa.Table) -> list[Column]:
    """The table's own columns, then any margin that has a cell beside the data, then the section."""
    labels = {f"c{header.col}": header.label for header in block.headers}
    margins = [name for name in rows.column_names[1:] if name not in labels and rows[name].null_count < len(rows)]
    columns = [_column(grid, block, name, label) for name, label in labels.items()]
    columns += [_column(grid, block, name, "", aside=True) for name in margins if name != SECTION]
    if SECTION in rows.column_names:
        label = "分组" if is_chinese(labels.values()) else "Section"
        columns.append(Column(name=SECTION, label=label, source_cols=(), aside=block.dated))
    return columns


def with_caption_unit(columns: Sequence[Column], block: Block, rows: pa.Table) -> tuple[Column, ...]:
    """Give the captions' unit to all the measures that have none of their own, or, in any doubt, to none of them."""
    if block.unit is None or unit_named(block.unit.name) is None or _rows_have_units(block, rows):
        return tuple(columns)
    contents = {f"c{header.col}": header.content for header in block.headers} | {"value": Content.MEASURE}
    contents |= {f"c{header.col}_2": Content.NOTHING for header in block.second_line}
    open_to_it = [c for c in columns if not (c.unit or c.aside or names_other_measure(c.label))]
    measures = [c for c in open_to_it if contents.get(c.name) in (Content.MEASURE, Content.ROW_TOTAL)]
    money = [c for c in open_to_it if c in measures or contents.get(c.name) is Content.NOTHING if names_money(c.label)]
    if is_currency(block.unit) and (block.dated or all(column in money for column in measures)):
        covered = measures + money
    else:
        covered = measures if len(measures) == 1 and not names_money(measures[0].label) else []
    return tuple(c.model_copy(update={"unit": block.unit}) if c in covered else c for c in columns)


def is_chinese(labels: Iterable[str]) -> bool:
    """Whether a column that is added to these should be labelled in Chinese."""
    return any("\u4e00" <= char <= "\u9fff" for label in labels for char in label)


def _column(grid: Grid, block: Block, name: str, label: str, aside: bool = False) -> Column:
    col, split = int(name[1:]), block.split
    source = split.col if split and split.whole and split.col <= col <= split.col + split.width else col
    numeric = col in grid.facts.numeric_cols and not split
    return Column(
        name=name, label=label, source_cols=(source,), unit=unit_in_label(label), numeric=numeric, aside=aside
    )


def _rows_have_units(block: Block, rows: pa.Table) -> bool:
    """Whether some row of a statistical table is a rate, or names a unit of its own."""
    stubs = [] if block.dated else [f"c{h.col}" for h in block.headers if h.content is Content.TEXT][:2]
    names = [name for name in (*stubs, SECTION) if name in rows.column_names]
    texts = {text for name in names for text in rows[name][:_STUB_ROWS].to_pylist() if text}
    return any(names_other_measure(text) or unit_in_label(text) for text in texts)
