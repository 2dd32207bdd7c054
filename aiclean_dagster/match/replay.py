"""Leg 1: a layout's fingerprint, and its bindings kept by header so that they survive a change of order."""

from collections.abc import Sequence

from aiclean_dagster.domain.binding import Binding, KnownLayout, Match
from aiclean_dagster.domain.layout import Column, FlatTable, Layout
from aiclean_dagster.domain.names import fingerprint, header_keys, normalise
from aiclean_dagster.domain.template import Template


def bindable(layout: Layout) -> list[Column]:
    return [column for column in layout.columns if not column.aside]


def fingerprint_of(layout: Layout) -> str | None:
    """A unit that a column takes from a row under its header counts as part of the header."""
    columns = bindable(layout)
    if not any(column.label for column in columns if column.source_cols):
        return None
    return fingerprint([_with_unit(column) for column in columns], layout.unit and layout.unit.name)


def _with_unit(column: Column) -> str:
    unstated = column.unit and normalise(column.unit.name) not in normalise(column.label)
    return f"{column.label}({column.unit.name})" if column.unit and unstated else column.label


def _keys(columns: Sequence[Column]) -> dict[str, str]:
    return dict(zip((c.name for c in columns), header_keys([c.label for c in columns]), strict=True))


def remember(table: FlatTable, match: Match) -> tuple[Binding, ...]:
    """The match's bindings with headers in place of column names, for `KnownLayout.bindings`."""
    keys = _keys(bindable(table.layout))
    return tuple(binding.model_copy(update={"column": keys[binding.column]}) for binding in match.bindings)


def recall(known: KnownLayout, template: Template, columns: Sequence[Column]) -> tuple[Binding, ...] | None:
    """The remembered bindings on these columns; None if the template has lost one of their fields."""
    names = {key: name for name, key in _keys(columns).items()}
    fields = {field.name for field in template.fields}
    if not all(binding.column in names and binding.field in fields for binding in known.bindings):
        return None
    return tuple(binding.model_copy(update={"column": names[binding.column]}) for binding in known.bindings)
