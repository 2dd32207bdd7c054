"""The head of a table or view, as the page and exports show it."""

from typing import NamedTuple

from aiclean_dagster.domain.base import NotFound
from aiclean_dagster.domain.template import FieldType, Template
from aiclean_dagster.library import templates
from aiclean_dagster.store import casefile, learned
from aiclean_dagster.store.casefile import LABELLED, SETTLED, CaseFile
from aiclean_dagster.store.home import Home


class Head(NamedTuple):
    name: str
    label: str
    label_en: str
    type: FieldType


def template_of(home: Home, table: str) -> Template | None:
    """The library or learned template that names the table."""
    with home.read() as db:
        if template_id := learned.template_id(table):
            return next((one.template for one in learned.find(db, id=template_id)), None)
        return next(iter(templates.stored(db, [table])), None)


def describe(home: Home, case_db: CaseFile, table: str) -> list[Head]:
    """The fields of a business table, a learned table or a `settled_` view that this case has columns for."""
    template = template_of(home, table) or template_of(home, table.removeprefix(SETTLED))
    present = casefile.columns(case_db, template.name) if template else {}
    if not template or not present or table not in casefile.tables(case_db) | casefile.views(case_db):
        raise _no_table(case_db, table)
    return [
        Head(field.name, field.label or field.name, field.label_en or field.label or field.name, field.type)
        for field in template.fields
        if field.name in present
    ]


def _no_table(case_db: CaseFile, table: str) -> NotFound:
    names = casefile.tables(case_db) | casefile.views(case_db)
    choices = sorted(name for name in names if LABELLED + name.removeprefix(SETTLED) in names)[:20]
    return NotFound(
        f'This case has no table "{table}". It has: {", ".join(choices) or "none yet"}.',
        f"本案件没有“{table}”这张表。现有：{'、'.join(choices) or '无'}。",
    )
