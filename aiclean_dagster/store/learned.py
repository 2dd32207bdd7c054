"""Learned templates: `ai_clean_template` and the versions of their fields in `ai_clean_field`."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from aiclean_dagster.domain.base import NotFound
from aiclean_dagster.domain.status import TemplateStatus
from aiclean_dagster.domain.template import Field, LearnedTemplate
from aiclean_dagster.store import fields
from aiclean_dagster.store.database import insert_all
from aiclean_dagster.store.schema import field, table_info, template


class Learned(NamedTuple):
    template: LearnedTemplate
    # Fields that have held no value yet, so that their type is still free.
    open_fields: frozenset[str]


def table_name(template_id: int) -> str:
    return f"ai_t{template_id}"


def template_id(table: str) -> int | None:
    found = re.fullmatch(r"ai_t([0-9]{1,9})", table)
    return int(found[1]) if found else None


def find(db: sa.Connection, *, ver: int | None = None, **filters: Any) -> list[Learned]:
    """The templates whose columns equal the filters (or are in them, for lists), at `ver` or as they stand."""
    conditions = [
        template.c[name].in_(value) if isinstance(value, list) else template.c[name] == value
        for name, value in filters.items()
    ]
    rows = defaultdict(list)
    of_version = sa.select(field).join(template).where(field.c.ver == (ver or template.c.ver), *conditions)
    for row in db.execute(of_version.order_by(field.c.position)).mappings():
        rows[row["template_id"]].append(row)
    heads = sa.select(template, table_info.c.name.label("resembles")).outerjoin(table_info).where(*conditions)
    return [_learned(head, rows[head.id]) for head in db.execute(heads.order_by(template.c.id)) if head.id in rows]


def _learned(head: sa.Row[Any], rows: Sequence[sa.RowMapping]) -> Learned:
    stored = LearnedTemplate(
        id=head.id,
        name=table_name(head.id),
        label=head.label,
        category=(head.category_l1, head.category_l2),
        fields=tuple(map(fields.from_row, rows)),
        header_md5=head.header_md5,
        status=head.status,
        ver=rows[0]["ver"],
        unit=head.unit,
        resembles=head.resembles,
        confidence=head.confidence,
    )
    return Learned(stored, frozenset(row["name"] for row in rows if row["type"] is None))


def get(db: sa.Connection, table: str, ver: int | None = None) -> Learned:
    found = find(db, ver=ver, id=template_id(table) or 0)
    if not found:
        raise NotFound(f'There is no learned table "{table}".', f"自学习表“{table}”不存在。")
    return found[0]


def add(db: sa.Connection, draft: LearnedTemplate, operations: Sequence[str]) -> int:
    """Store a draft, with no version of its fields yet."""
    resembled = db.scalar(sa.select(table_info.c.id).where(table_info.c.name == draft.resembles))
    row = draft.model_dump(include={"label", "header_md5", "unit", "confidence"}) | {
        "headers": tuple(one.label for one in draft.fields),
        "operations": tuple(operations),
        "category_l1": draft.category[0],
        "category_l2": draft.category[1],
        "main_ref_template_id": resembled,
        "status": TemplateStatus.ONLINE,
        "ver": 0,
    }
    return insert_all(db, template, [row])[0]


def set_version(
    db: sa.Connection, stored_id: int, ver: int, new: Sequence[Field], open_fields: Collection[str]
) -> None:
    """Make these fields the template's current version, in place of that version and any later one."""
    rows = fields.to_rows(new, template_id=stored_id, ver=ver)
    db.execute(field.delete().where(field.c.template_id == stored_id, field.c.ver >= ver))
    db.execute(field.insert(), [row | {"type": None} if row["name"] in open_fields else row for row in rows])
    change(db, stored_id, ver=ver, headers=tuple(one.label for one in new))


def change(db: sa.Connection, stored_id: int, **values: Any) -> None:
    db.execute(template.update().where(template.c.id == stored_id).values(values))


def delete(db: sa.Connection, stored_id: int) -> None:
    db.execute(template.delete().where(template.c.id == stored_id))
