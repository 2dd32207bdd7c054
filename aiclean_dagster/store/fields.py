"""A template's fields as metadata rows, and as columns of a table."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from typing import Any

from aiclean_dagster.domain.template import Field, FieldType

_OWN_COLUMNS = ("name", "label", "type", "unit", "required")
_SQL_TYPES = {
    FieldType.INTEGER: "BIGINT",
    FieldType.DURATION: "BIGINT",
    FieldType.DECIMAL: "DECIMAL(38,{scale})",
    FieldType.MONEY: "DECIMAL(38,{scale})",
    FieldType.DATE: "DATE",
    FieldType.DATETIME: "TIMESTAMP",
}
# Within a family, each type holds every value of those before it.
_FAMILIES = ((FieldType.INTEGER, FieldType.DECIMAL, FieldType.MONEY), (FieldType.DATE, FieldType.DATETIME))


def to_rows(fields: Sequence[Field], **owner: int) -> list[dict[str, Any]]:
    return [
        field.model_dump(mode="json", include=set(_OWN_COLUMNS))
        | {
            "position": position,
            "spec": field.model_dump(mode="json", exclude=set(_OWN_COLUMNS), exclude_defaults=True),
        }
        | owner
        for position, field in enumerate(fields)
    ]


def from_row(row: Mapping[Any, Any]) -> Field:
    return Field(**row["spec"], **{name: row[name] for name in _OWN_COLUMNS if row[name] is not None})


def sql_type(field: Field) -> str:
    return _SQL_TYPES.get(field.type, "VARCHAR").format(scale=field.scale)


def headings(labels: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """The labels, numbered where they would clash as column names, which ignore case."""
    seen = {name.casefold() for name in taken}
    unique = []
    for label in labels:
        numbered = (f"{label} ({n})" for n in count(2))
        unique.append(next(name for name in chain([label], numbered) if name.casefold() not in seen))
        seen.add(unique[-1].casefold())
    return unique


def widened(field: Field, needed: Field) -> Field:
    """The field, changed no more than it must be to hold the values of `needed` too."""
    if sql_type(field) in ("VARCHAR", sql_type(needed)):
        return field
    for family in _FAMILIES:
        if field.type in family and needed.type in family:
            scales = [one.scale for one in (field, needed) if one.type != FieldType.INTEGER]
            return field.model_copy(
                update={"type": max(field.type, needed.type, key=family.index), "scale": max(scales)}
            )
    return field.model_copy(update={"type": FieldType.TEXT})
