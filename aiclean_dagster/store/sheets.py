"""Reading `file_info`, and the claims that say which batch has a sheet."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields

import sqlalchemy as sa

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.cases import case_name
from aiclean_dagster.domain.job import Sheet
from aiclean_dagster.domain.status import JobStatus, SheetState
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


def waiting(db: sa.Connection, case: str | None = None) -> list[Sheet]:
    """The sheets that no batch has taken, except those that the switch holds back."""
    in_case = [] if case is None else [file_info.c.case_id == case]
    return _find(db, file_info.c.batch_id.is_(None), file_info.c.state != SheetState.COMPLETE, _ALLOWED, *in_case)


def unsettled(db: sa.Connection, batch_id: int) -> list[Sheet]:
    """The sheets that the batch has claimed and not finished."""
    return _find(db, file_info.c.batch_id == batch_id, file_info.c.attempts > 0)


def touched_by(db: sa.Connection, batch_id: int) -> list[int]:
    """The ids of the batch's sheets, with those that it worked on and a later batch has since claimed."""
    worked_on = sa.select(job.c.sheet_id).where(job.c.batch_id == batch_id, job.c.sheet_id.is_not(None))
    return sorted(db.scalars(sa.union(sa.select(file_info.c.id).where(file_info.c.batch_id == batch_id), worked_on)))


def in_tables(db: sa.Connection, case: str, tables: Sequence[str]) -> list[int]:
    """The ids of the sheets that have rows in the tables."""
    loaded = (job.c.case_id == case, job.c.table_name.in_(tables), job.c.status == JobStatus.SUCCESS)
    return sorted(db.scalars(sa.select(job.c.sheet_id).where(*loaded).distinct()))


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
    """Of the names in `file_info`, those that can name a case; of two that differ only in capitals, the earlier."""
    found: dict[str, str] = {}
    query = sa.select(file_info.c.case_id).group_by(file_info.c.case_id).order_by(sa.func.min(file_info.c.id))
    for name in db.scalars(query):
        with suppress(Refusal):
            found.setdefault(name.casefold(), case_name(name))
    return sorted(found.values())


def hashes(db: sa.Connection) -> set[str]:
    return set(db.scalars(sa.select(file_info.c.sha256).where(file_info.c.sha256.is_not(None)).distinct()))


def switched_off(db: sa.Connection) -> list[str]:
    return sorted(db.scalars(sa.select(switch.c.case_id)))


def set_switch(db: sa.Connection, case: str, on: bool) -> None:
    db.execute(switch.delete().where(switch.c.case_id == case))
    if not on:
        db.execute(switch.insert().values(case_id=case))


def stamps(db: sa.Connection, ids: Sequence[int]) -> dict[int, str]:
    """For each sheet that has jobs, a text that changes whenever one of them is added or changes status."""
    found: dict[int, str] = {}
    query = sa.select(job.c.sheet_id, job.c.id, job.c.status).where(job.c.status != JobStatus.SUPERSEDED)
    for chunk in chunks(ids):
        for sheet_id, job_id, status in db.execute(query.where(job.c.sheet_id.in_(chunk)).order_by(job.c.id)):
            found[sheet_id] = str(zlib.crc32(f"{found.get(sheet_id)} {job_id} {status}".encode()))
    return found


def case_stamps(db: sa.Connection) -> dict[str, str]:
    """The same for each case, from an index alone."""
    found: dict[str, str] = {}
    groups = (job.c.case_id, job.c.status)
    query = sa.select(*groups, sa.func.count(), sa.func.max(job.c.id)).group_by(*groups).order_by(*groups)
    for case, *facts in db.execute(query):
        found[case] = str(zlib.crc32(f"{found.get(case)} {facts}".encode()))
    return found


def tables_fed(db: sa.Connection, ids: Sequence[int]) -> set[str]:
    """The tables that any job of the sheets, past or present, was bound for."""
    query = sa.select(job.c.table_name).where(job.c.table_name.is_not(None)).distinct()
    return {name for chunk in chunks(ids) for name in db.scalars(query.where(job.c.sheet_id.in_(chunk)))}


def loaded_with(db: sa.Connection, codes: Sequence[str]) -> list[int]:
    """The ids of the sheets that were loaded with a finding of one of these codes."""
    text = sa.type_coerce(job.c.findings, sa.Text)
    found = sa.or_(*(text.contains(f'"code":"{code}"', autoescape=True) for code in codes))
    return sorted(db.scalars(sa.select(job.c.sheet_id).where(job.c.status == JobStatus.SUCCESS, found).distinct()))


def in_review(db: sa.Connection) -> list[int]:
    return sorted(db.scalars(sa.select(job.c.sheet_id).where(job.c.status == JobStatus.NEED_REVIEW).distinct()))
