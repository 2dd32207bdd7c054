"""What is remembered about layouts. It all hangs on loaded jobs, so that a revert is also a forgetting."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from aiclean_dagster.domain.binding import Binding, LearnedAlias
from aiclean_dagster.domain.decision import Answers
from aiclean_dagster.domain.rule import Hint
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.store.database import insert_all
from aiclean_dagster.store.schema import job, rule


class StoredRule(NamedTuple):
    header_md5: str
    table_name: str
    bindings: tuple[Binding, ...]
    hints: tuple[Hint, ...]
    aliases: tuple[LearnedAlias, ...]
    reviewed: bool
    id: int = 0
    ver: int = 0

    def reads_like(self, other: StoredRule) -> bool:
        def essence(one: StoredRule) -> tuple[Any, ...]:
            return one.table_name, one.hints, {(b.field, b.column, b.role, b.rank) for b in one.bindings}

        return essence(self) == essence(other)


_RULES = sa.select(*(rule.c[name] for name in StoredRule._fields))


def in_force(db: sa.Connection) -> dict[str, StoredRule]:
    """Each layout's rule, by fingerprint: the newest that a person approved, else the newest."""
    used = sa.exists().where(job.c.rule_id == rule.c.id, job.c.status == JobStatus.SUCCESS)
    rows = db.execute(_RULES.where(used).order_by(rule.c.reviewed, rule.c.ver))
    return {row.header_md5: StoredRule(*row) for row in rows}


def add(db: sa.Connection, new: StoredRule) -> StoredRule:
    """Store the rule as its layout's next version."""
    last = db.scalar(sa.select(sa.func.max(rule.c.ver)).where(rule.c.header_md5 == new.header_md5))
    new = new._replace(ver=(last or 0) + 1)
    row = {name: value for name, value in new._asdict().items() if name != "id"}
    return new._replace(id=insert_all(db, rule, [row])[0])


def redirect(db: sa.Connection, old_table: str, new_table: str, names: Mapping[str, str]) -> None:
    """Send the layouts of one table to another, whose fields have these names for the old ones."""
    for row in db.execute(_RULES.where(rule.c.table_name == old_table)).all():
        renamed = {
            part: tuple(one.model_copy(update={"field": names.get(one.field, one.field)}) for one in getattr(row, part))
            for part in ("bindings", "hints")
        }
        db.execute(rule.update().where(rule.c.id == row.id).values(table_name=new_table, reviewed=True, **renamed))


def delete_unused(db: sa.Connection) -> None:
    db.execute(rule.delete().where(~sa.exists().where(job.c.rule_id == rule.c.id)))


def answers(db: sa.Connection) -> dict[str, dict[str, Answers]]:
    """People's answers, by fingerprint and then by source; a later answer lies over an earlier one."""
    query = sa.select(job.c.header_md5, job.c.source, job.c.decision).where(
        job.c.status == JobStatus.SUCCESS,
        job.c.decision.is_not(None),
        job.c.header_md5.is_not(None),
        job.c.source != "",
    )
    found: dict[str, dict[str, Answers]] = defaultdict(dict)
    for header_md5, source, decision in db.execute(query.order_by(job.c.id)):
        found[header_md5][source] = decision.answers.over(found[header_md5].get(source, Answers()))
    return dict(found)
