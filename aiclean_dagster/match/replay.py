"""Leg 1: a layout's fingerprint, and its bindings kept by header so that they survive a change of order."""

from collections.abc import Sequence

from aiclean_dagster.domain.binding import Binding, KnownLayout, Match, Role
from aiclean_dagster.domain.layout import Column, FlatTable, Layout
from aiclean_dagster.domain.names import fingerprint, header_keys, normalise
from aiclean_dagster.domain.template import FieldType, Template
from aiclean_dagster.match.options import Ask
from aiclean_dagster.match.witness import Says, kind_of


def bindable(layout: Layout) -> list[Column]:
    return [column for column in layout.columns if not column.aside]


def unit_of(layout: Layout) -> str | None:
    return layout.unit.name if layout.unit else None


def has_header(layout: Layout) -> bool:
    return any(column.label.strip() for column in bindable(layout) if column.source_cols)


def fingerprint_of(layout: Layout) -> str | None:
    """A unit that a column takes from a row under its header counts as part of the header."""
    if not has_header(layout):
        return None
    return fingerprint([_with_unit(column) for column in bindable(layout)], unit_of(layout))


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


def denied(template: Template, bindings: Sequence[Binding], ask: Ask) -> bool:
    """Whether the values deny a binding that the template cannot do without, or one rests on earlier values."""
    for binding in bindings:
        field = template.field(binding.field)
        if binding.rank or binding.role in (Role.TIME, Role.PART):
            continue
        if field.type == FieldType.DIRECTION:
            if binding.by_values and ask(binding.column, kind_of(field)) in (Says.NO, Says.UNSURE):
                return True
        elif binding.by_values or (field.required and ask(binding.column, kind_of(field)) == Says.NO):
            return True
    return False
