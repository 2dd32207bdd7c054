"""Finds the records of a text file whose figures an unquoted separator has split or moved, as in 1,234.56."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

import numpy as np

from aiclean_dagster.domain.block import Content
from aiclean_dagster.domain.layout import Column
from aiclean_dagster.domain.template import FieldType
from aiclean_dagster.rule.cells import Mask, filled, matches
from aiclean_dagster.rule.converted import Converted
from aiclean_dagster.rule.draft import Draft
from aiclean_dagster.rule.numbers import UNMARKED, read_numbers
from aiclean_dagster.verify.evidence import Evidence

_FIGURES = (FieldType.MONEY, FieldType.DECIMAL, FieldType.INTEGER)
# What follows a separator of thousands, or a decimal comma.
_TAIL = r"\d{3}(?:\.\d\d?)?\)?"
_CENTS = r"\d\d?"


def shifted_rows(draft: Draft, done: Iterable[Converted], seen: Evidence | None) -> Mask:
    """A row whose balance follows from its amount is never one of them."""
    columns = [use.column for one in done if one.field.type in _FIGURES for use in one.uses if not use.column.numeric]
    overfull, shifted = _overfull(draft), np.zeros(draft.height, bool)
    for column in columns if seen or overfull.any() else ():
        shifted |= _split(draft, column, overfull)
        if seen and (halves := _split(draft, column, ~overfull, _TAIL)).any():
            shifted |= halves & _spilled(draft, column, columns)
    if seen and seen.amounts.split and len(seen.amounts.columns) > 1 and overfull.any():
        # A separator in an earlier cell moves money from the first side's column to the second's.
        second = max(seen.amounts.columns, key=lambda column: column.source_cols)
        shifted |= overfull & filled(draft.text(second.name))
    return shifted & (seen.steps == 0) if seen and shifted.any() else shifted


def _overfull(draft: Draft) -> Mask:
    """The records that have more cells than their neighbours and, if there are any, all that reach past the headers."""
    named = [row for finding in draft.block.findings if finding.code == "extra_cells" for row in finding.rows]
    if not named:
        return np.zeros(draft.height, bool)
    overfull, columns = np.isin(draft.row_nos, named), [one for one in draft.columns.values() if one.source_cols]
    if any(column.label for column in columns):
        for column in takewhile(lambda one: not one.label, reversed(columns)):
            overfull |= filled(draft.text(column.name))
    return overfull


def _split(draft: Draft, column: Column, among: Mask, tail: str = f"{_TAIL}|{_CENTS}") -> Mask:
    """The rows in which the column has a short whole number, and the next cell could be the rest of it."""
    following = next(_after(draft, column), None)
    if following is None or not among.any():
        return np.zeros(draft.height, bool)
    cells = draft.read(read_numbers, column.name)
    heads = among & (cells["mark"] == UNMARKED) & (cells["digits"] != 0)
    if heads.any():
        heads[heads] = (abs(cells["digits"][heads]) < 1_000) & matches(draft.text(following.name).filter(heads), tail)
    return heads


def _spilled(draft: Draft, column: Column, figures: list[Column]) -> Mask:
    """The rows that have a sum of money just past the columns of figures, where none belongs."""
    past = next((other for other in _after(draft, column) if other not in figures), None)
    texts = {one.column for one in draft.bindings if draft.fields[one.field].type == FieldType.TEXT}
    if past is None or (past.label and past.name not in texts | draft.holding(Content.TEXT, Content.DATE)):
        return np.zeros(draft.height, bool)
    return matches(draft.text(past.name), r"-?\d+\.\d\d?\)?")


def _after(draft: Draft, column: Column) -> Iterator[Column]:
    """The columns to its right, as far as they are adjacent."""
    col = max(column.source_cols, default=-1)
    while following := draft.columns.get(f"c{(col := col + 1)}"):
        yield following
