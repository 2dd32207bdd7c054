"""Reading and writing `ai_clean_job`."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from aiclean_dagster.domain.base import NotFound
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.store.database import chunks, insert_all
from aiclean_dagster.store.schema import file_info, job

_EVIDENCE = ("block", "layout", "match", "verdict")
_WRITTEN = tuple(column.name for column in job.c if column.name not in ("id", "create_time"))
SUMMARY = tuple(name for name in _WRITTEN if name not in _EVIDENCE)
OUTCOME = ("status", "reason", "table_name", "rows_loaded", "rows_rejected", "rows_set_aside")
_file, _sheet = file_info.alias("file"), file_info.alias("sheet")
_NAMED = job.join(_file, _file.c.id == job.c.file_id).outerjoin(_sheet, _sheet.c.id == job.c.sheet_id)
_FILE_NAME = sa.func.coalesce(_file.c.file_name, _file.c.file_path, "").label("file_name")


def _conditions(filters: dict[str, Any]) -> list[sa.ColumnElement[bool]]:
    return [
        job.c[name].in_(value) if isinstance(value, list | tuple) else job.c[name] == value
        for name, value in filters.items()
        if value is not None
    ]


def find(
    db: sa.Connection,
    *,
    evidence: Iterable[str] = (),
    reports: bool = True,
    newest_first: bool = False,
    limit: int | None = None,
    offset: int = 0,
    **filters: Any,
) -> list[Job]:
    """Jobs whose columns equal the filters (or are in them, for lists). `evidence` names the heavy parts to read.

    Without `reports` it takes half the time.
    """
    unread = set(_EVIDENCE).difference(evidence).union(() if reports else ["reports"])
    columns = [column for column in job.c if column.name not in unread]
    query = sa.select(*columns, _FILE_NAME, _sheet.c.sheet_name).select_from(_NAMED)
    query = query.where(*_conditions(filters)).order_by(job.c.id.desc() if newest_first else job.c.id)
    return [Job(**row) for row in db.execute(query.limit(limit).offset(offset or None)).mappings()]


def count(db: sa.Connection, **filters: Any) -> dict[JobStatus, int]:
    query = sa.select(job.c.status, sa.func.count()).where(*_conditions(filters)).group_by(job.c.status)
    return dict(db.execute(query).all())


def statuses(db: sa.Connection, **filters: Any) -> dict[int, JobStatus]:
    query = sa.select(job.c.id, job.c.status).where(*_conditions(filters)).order_by(job.c.id)
    return dict(db.execute(query).all())


def get(db: sa.Connection, job_id: int) -> Job:
    """The job, with all its evidence."""
    found = find(db, evidence=_EVIDENCE, id=job_id) if 0 < job_id < 2**31 else []
    if not found:
        raise NotFound(f"There is no job {job_id}.", f"任务 {job_id} 不存在。")
    return found[0]


def of_sheets(
    db: sa.Connection, sheet_ids: Sequence[int], evidence: Iterable[str] = (), *, reports: bool = True
) -> dict[int, list[Job]]:
    """Each sheet's jobs that no later one has superseded, oldest first."""
    standing = [status for status in JobStatus if status != JobStatus.SUPERSEDED]
    found: dict[int, list[Job]] = {sheet_id: [] for sheet_id in sheet_ids}
    for chunk in chunks(sheet_ids):
        for one in find(db, evidence=evidence, reports=reports, sheet_id=list(chunk), status=standing):
            found[one.sheet_id or 0].append(one)
    return found


def latest(sheet_jobs: Iterable[Job]) -> dict[int, Job]:
    """The newest job of each block of one sheet, by block number."""
    return {one.block_no: one for one in sheet_jobs}


def add(db: sa.Connection, jobs: Sequence[Job]) -> None:
    """Insert the jobs and give them their ids."""
    ids = insert_all(db, job, [{name: getattr(one, name) for name in _WRITTEN} for one in jobs])
    for one, job_id in zip(jobs, ids, strict=True):
        one.id = job_id


def save(db: sa.Connection, jobs: Sequence[Job], *columns: str) -> None:
    """Write the named columns of the jobs."""
    rows = [{"job_id": one.id} | {name: getattr(one, name) for name in columns} for one in jobs]
    if rows:
        db.execute(job.update().where(job.c.id == sa.bindparam("job_id")), rows)


def move(db: sa.Connection, job_ids: Sequence[int], status: JobStatus) -> None:
    for chunk in chunks(job_ids):
        db.execute(job.update().where(job.c.id.in_(chunk)).values(status=status))


def last_versions(db: sa.Connection, sheet_ids: Sequence[int]) -> dict[int, int]:
    """The highest `ver` among each sheet's jobs."""
    query = sa.select(job.c.sheet_id, sa.func.max(job.c.ver)).group_by(job.c.sheet_id)
    return {
        sheet_id: ver
        for chunk in chunks(sheet_ids)
        for sheet_id, ver in db.execute(query.where(job.c.sheet_id.in_(chunk)))
    }


def cases_of_table(db: sa.Connection, table: str) -> list[str]:
    query = sa.select(job.c.case_id).where(job.c.table_name == table).distinct().order_by(job.c.case_id)
    return list(db.scalars(query))


def loaded(db: sa.Connection, case: str | None) -> Sequence[Any]:
    """The number of loaded `jobs` and of their `rows`, for each `exit` and `matched_by`."""
    sums = sa.func.count().label("jobs"), sa.func.sum(job.c.rows_loaded).label("rows")
    query = sa.select(job.c.exit, job.c.matched_by, *sums).group_by(job.c.exit, job.c.matched_by)
    return db.execute(query.where(*_conditions({"case_id": case, "status": JobStatus.SUCCESS}))).all()


def model_use(db: sa.Connection, case: str | None) -> Sequence[Any]:
    """Each model, with its calls, tokens, cost and seconds."""
    sums = (sa.func.sum(job.c[name]) for name in ("llm_calls", "llm_tokens", "llm_cost", "llm_seconds"))
    query = sa.select(job.c.model, *sums).where(job.c.model.is_not(None), *_conditions({"case_id": case}))
    return db.execute(query.group_by(job.c.model).order_by(job.c.model)).all()
