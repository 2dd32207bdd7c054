"""Reading `file_info`, and the claims that say which batch has a sheet."""

from collections.abc import Sequence
from dataclasses import fields

import sqlalchemy as sa

from aiclean_dagster.domain.job import Sheet
from aiclean_dagster.domain.status import SheetState
from aiclean_dagster.store.database import chunks
from aiclean_dagster.store.schema import file_info, job, switch

ALL_CASES = "*"

_SHEETS = (
    sa.select(*(file_info.c[field.name] for field in fields(Sheet)))
    .where(file_info.c.kind == "sheet")
    .order_by(file_info.c.id)
)
_AI_OFF = sa.exists().where(sa.or_(switch.c.case_id == file_info.c.case_id, switch.c.case_id == ALL_CASES))
_ALLOWED = sa.or_(file_info.c.state != SheetState.UNMATCHED, ~_AI_OFF)


def _find(db: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Sheet]:
    return [Sheet(**row) for row in db.execute(_SHEETS.where(*conditions)).mappings()]


def by_ids(db: sa.Connection, ids: Sequence[int]) -> list[Sheet]:
    return [sheet for chunk in chunks(ids) for sheet in _find(db, file_info.c.id.in_(chunk))]


def of_batch(db: sa.Connection, batch_id: int) -> list[Sheet]:
    return _find(db, file_info.c.batch_id == batch_id)


def of_case(db: sa.Connection, case: str) -> list[Sheet]:
    return _find(db, file_info.c.case_id == case)


def of_contents(db: sa.Connection, case: str, hashes: Sequence[str]) -> dict[str, list[Sheet]]:
    """The sheets that the case already has, by their file's hash."""
    found: dict[str, list[Sheet]] = {}
    for chunk in chunks(hashes):
        for sheet in _find(db, file_info.c.case_id == case, file_info.c.sha256.in_(chunk)):
            found.setdefault(sheet.sha256 or "", []).append(sheet)
    return found


def waiting(db: sa.Connection) -> list[Sheet]:
    """The sheets that no batch has taken, except those that the switch holds back."""
    return _find(db, file_info.c.batch_id.is_(None), file_info.c.state != SheetState.COMPLETE, _ALLOWED)


def claim(db: sa.Connection, ids: Sequence[int], batch_id: int) -> None:
    """Give the sheets to a batch, except those that the switch holds back."""
    for chunk in chunks(ids):
        taken = file_info.update().where(file_info.c.id.in_(chunk), _ALLOWED)
        db.execute(taken.values(batch_id=batch_id, attempts=file_info.c.attempts + 1))


def keep(db: sa.Connection, ids: Sequence[int], batch_id: int | None) -> None:
    for chunk in chunks(ids):
        db.execute(file_info.update().where(file_info.c.id.in_(chunk)).values(batch_id=batch_id))


def release(db: sa.Connection, ids: Sequence[int]) -> None:
    """Let the sheets wait again."""
    keep(db, ids, None)


def cases(db: sa.Connection) -> list[str]:
    return sorted(db.scalars(sa.union(sa.select(file_info.c.case_id), sa.select(job.c.case_id))))


def hashes(db: sa.Connection) -> set[str]:
    return set(db.scalars(sa.select(file_info.c.sha256).where(file_info.c.sha256.is_not(None)).distinct()))


def switched_off(db: sa.Connection) -> list[str]:
    return sorted(db.scalars(sa.select(switch.c.case_id)))


def set_switch(db: sa.Connection, case: str, on: bool) -> None:
    db.execute(switch.delete().where(switch.c.case_id == case))
    if not on:
        db.execute(switch.insert().values(case_id=case))
