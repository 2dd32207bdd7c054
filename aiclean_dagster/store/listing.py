"""Lists of cases, batches, files and jobs, a page at a time."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.store.schema import batch, file_info, job, table_info, template


class StoredFile(NamedTuple):
    id: int
    name: str
    sha256: str | None
    create_time: datetime


def cases_by_use(db: sa.Connection) -> list[str]:
    """The case that last received a file comes first."""
    query = sa.select(file_info.c.case_id).group_by(file_info.c.case_id).order_by(sa.func.max(file_info.c.id).desc())
    return list(db.scalars(query))


def batch_ids(db: sa.Connection, case: str, limit: int) -> list[int]:
    """The newest batches that were Dagster runs or took files in, which leaves out reviews."""
    took_files = sa.exists().where(job.c.batch_id == batch.c.id, job.c.decision.is_(None))
    query = sa.select(batch.c.id).where(batch.c.case_id == case, sa.or_(batch.c.run_id.is_not(None), took_files))
    return list(db.scalars(query.order_by(batch.c.id.desc()).limit(limit)))


def _in_batch(batch_id: int) -> sa.ColumnElement[bool]:
    """Until a batch's run starts, only the sheets of its pending jobs name it."""
    sheet = file_info.alias()
    claimed = job.c.sheet_id.in_(sa.select(sheet.c.id).where(sheet.c.batch_id == batch_id))
    return sa.or_(job.c.batch_id == batch_id, sa.and_(job.c.status == JobStatus.PENDING, claimed))


def batch_counts(db: sa.Connection, batch_id: int) -> dict[JobStatus, int]:
    return dict(
        db.execute(sa.select(job.c.status, sa.func.count()).where(_in_batch(batch_id)).group_by(job.c.status)).all()
    )


def _has(column: sa.ColumnElement[str], search: str) -> sa.ColumnElement[bool]:
    return column.icontains(search.replace("\0", "").strip(), autoescape=True)


def _page(db: sa.Connection, query: sa.Select, limit: int, offset: int) -> tuple[int, Sequence[sa.Row]]:
    total = db.scalar(sa.select(sa.func.count()).select_from(query.order_by(None).subquery()))
    return total or 0, db.execute(query.limit(limit).offset(offset)).all()


def job_ids(
    db: sa.Connection, case: str, status: JobStatus | None, batch_id: int | None, search: str, limit: int, offset: int
) -> tuple[int, list[int]]:
    """How many jobs there are, and a page of them: those that need a person, and then the newest."""
    query = sa.select(job.c.id).join(file_info, file_info.c.id == job.c.file_id).where(job.c.case_id == case)
    query = query.where(job.c.status == status if status else job.c.status != JobStatus.SUPERSEDED)
    if batch_id:
        query = query.where(_in_batch(batch_id))
    if search:
        query = query.where(_has(file_info.c.file_name, search))
    urgency = sa.case((job.c.status == JobStatus.NEED_REVIEW, 0), (job.c.status == JobStatus.FAIL, 1), else_=2)
    total, rows = _page(db, query.order_by(urgency, job.c.id.desc()), limit, offset)
    return total, [row.id for row in rows]


def files(db: sa.Connection, case: str, search: str, limit: int, offset: int) -> tuple[int, list[StoredFile]]:
    """How many files the case has, and a page of them, newest first."""
    query = sa.select(file_info.c.id, file_info.c.file_name, file_info.c.sha256, file_info.c.create_time)
    query = query.where(file_info.c.case_id == case, file_info.c.kind == "file", _has(file_info.c.file_name, search))
    total, rows = _page(db, query.order_by(file_info.c.id.desc()), limit, offset)
    return total, [StoredFile(*row) for row in rows]


def rows_by_table(db: sa.Connection, batch_id: int) -> dict[str, int]:
    """The rows that a batch's jobs hold in each table, most first."""
    rows = sa.func.sum(job.c.rows_loaded)
    query = sa.select(job.c.table_name, rows).where(job.c.batch_id == batch_id, job.c.status == JobStatus.SUCCESS)
    return dict(db.execute(query.group_by(job.c.table_name).order_by(rows.desc())).all())


def learned_tables(db: sa.Connection) -> Sequence[tuple[int, str, str | None]]:
    """Each learned template's id and label, and the library template that it resembles."""
    query = sa.select(template.c.id, template.c.label, table_info.c.name).select_from(template.outerjoin(table_info))
    return db.execute(query).all()


def template_ids(db: sa.Connection, search: str, limit: int, offset: int) -> tuple[int, list[int]]:
    found = sa.or_(_has(template.c.label, search), _has(sa.type_coerce(template.c.headers, sa.Text), search))
    total, rows = _page(db, sa.select(template.c.id).where(found).order_by(template.c.id.desc()), limit, offset)
    return total, [row.id for row in rows]
