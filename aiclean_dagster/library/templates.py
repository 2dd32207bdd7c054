"""The library's templates: kept in `table_info` and `table_field`, shipped and exchanged as TOML."""

import hashlib
import tomllib
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from importlib.resources import files

import sqlalchemy as sa
import tomli_w
from pydantic import ValidationError

from aiclean_dagster.domain.base import BadInput
from aiclean_dagster.domain.template import Template
from aiclean_dagster.store import fields
from aiclean_dagster.store.database import insert_all
from aiclean_dagster.store.home import Home
from aiclean_dagster.store.schema import table_field, table_info


def parse(text: str, file: str) -> Template:
    try:
        return Template.model_validate(tomllib.loads(text) | {"id": None})
    except tomllib.TOMLDecodeError as error:
        problems = str(error)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'template'}: {e['msg']}" for e in error.errors())
    raise BadInput(f"{file} is not a template: {problems}.", f"{file} 不是有效的模板：{problems}。")


def to_toml(template: Template) -> str:
    exported = set(Template.model_fields) - {"id"}
    return tomli_w.dumps(template.model_dump(mode="json", include=exported, exclude_defaults=True))


@cache
def _shipped() -> dict[str, tuple[str, str]]:
    """The text of each built-in template, and its hash."""
    paths = sorted((files(__package__) / "builtin").iterdir(), key=lambda path: path.name)
    texts = {path.name.removesuffix(".toml"): path.read_text(encoding="utf-8") for path in paths}
    return {name: (text, hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()) for name, text in texts.items()}


def builtin() -> list[Template]:
    return [parse(text, name) for name, (text, _) in _shipped().items()]


def load(home: Home) -> list[Template]:
    """Every template. Built-in ones are stored on first use, and follow upgrades unless a user has replaced them."""
    with home.read() as db:
        stale = _stale(db)
    if stale:
        with home.lock("templates"), home.write() as db:
            for name in _stale(db):
                text, md5 = _shipped()[name]
                save(db, parse(text, name), md5)
    with home.read() as db:
        return stored(db)


def _stale(db: sa.Connection) -> list[str]:
    kept = dict(db.execute(sa.select(table_info.c.name, table_info.c.shipped_md5)).all())
    return [name for name, (_, md5) in _shipped().items() if kept.get(name, "") not in (md5, None)]


def stored(db: sa.Connection, names: Collection[str] | None = None) -> list[Template]:
    """The stored templates, or those of them that have these names."""
    chosen = sa.true() if names is None else table_info.c.name.in_(names)
    own = defaultdict(list)
    rows = db.execute(sa.select(table_field).join(table_info).where(chosen).order_by(table_field.c.position))
    for row in rows.mappings():
        own[row["table_id"]].append(fields.from_row(row))
    heads = db.execute(sa.select(table_info).where(chosen).order_by(table_info.c.id))
    return [Template(id=h.id, name=h.name, label=h.label, fields=tuple(own[h.id]), **h.spec) for h in heads]


def save(db: sa.Connection, template: Template, shipped_md5: str | None = None) -> None:
    """Store the template, in place of any of the same name and under the same id."""
    spec = template.model_dump(mode="json", exclude={"id", "name", "label", "fields"}, exclude_defaults=True)
    head = {"name": template.name, "label": template.label, "spec": spec, "shipped_md5": shipped_md5}
    table_id = db.scalar(sa.select(table_info.c.id).where(table_info.c.name == template.name))
    if table_id is None:
        [table_id] = insert_all(db, table_info, [head])
    else:
        db.execute(table_info.update().where(table_info.c.id == table_id).values(head))
        db.execute(table_field.delete().where(table_field.c.table_id == table_id))
    db.execute(table_field.insert(), fields.to_rows(template.fields, table_id=table_id))
