"""Builds flat tables by hand, and reads matches back by header."""

from functools import cache

import pyarrow as pa

from aiclean_dagster.domain.block import Block, Caption
from aiclean_dagster.domain.decision import Region
from aiclean_dagster.domain.layout import Column, FlatTable, Layout
from aiclean_dagster.domain.status import Tier
from aiclean_dagster.domain.units import unit_in_label, unit_named
from aiclean_dagster.library.templates import builtin
from aiclean_dagster.match import Matcher

library = cache(builtin)


@cache
def shared_matcher():
    return Matcher(library(), [], {})


def table_of(labels, *rows, title=None, captions=(), unit=None):
    """Headers and rows are lists, or text with | between the cells."""
    labels, *rows = (row.split("|") if isinstance(row, str) else row for row in (labels, *rows))
    columns = tuple(
        Column(name=f"c{n}", label=label, source_cols=(n,), unit=unit_in_label(label))
        for n, label in enumerate(labels, 1)
    )
    cells = {column.name: pa.array([row[n] or None for row in rows], pa.string()) for n, column in enumerate(columns)}
    block = Block(
        block_no=0,
        region=Region(first_row=1, last_row=len(rows) + 1, first_col=1, last_col=len(labels)),
        spans=(),
        title=title,
        captions=tuple(Caption(label=label, value=value, row_no=1) for label, value in captions),
    )
    data = pa.table({"row_no": pa.array(range(2, len(rows) + 2), pa.int32())} | cells)
    return FlatTable(block, Layout(columns=columns, unit=unit and unit_named(unit)), data, pa.table({}), len(rows) + 1)


def filed_as(match):
    return match.template if match.tier == Tier.STRONG else None


def bound(table, match, rank=0):
    """Each bound header's field, followed by its role unless that is the plain one."""
    labels = {column.name: column.label or column.name for column in table.layout.columns}
    found = {}
    for binding in (binding for binding in match.bindings if binding.rank == rank):
        name = binding.field if binding.role == "value" else f"{binding.field}:{binding.role}"
        found[labels[binding.column]] = " ".join([*found.get(labels[binding.column], "").split(), name])
    return found
