"""Reading and writing `ai_clean_batch`."""

import sqlalchemy as sa

from aiclean_dagster.domain.base import NotFound, Text
from aiclean_dagster.domain.job import BatchRecord
from aiclean_dagster.domain.status import BatchStage, JobStatus
from aiclean_dagster.store import jobs
from aiclean_dagster.store.database import insert_all
from aiclean_dagster.store.schema import batch, file_info

_RUNNING = (BatchStage.JUDGING, BatchStage.CLEANING_EXISTING, BatchStage.LOADING_AI)


def add(db: sa.Connection, case: str) -> int:
    return insert_all(db, batch, [{"case_id": case, "stage": BatchStage.JUDGING, "counts": {}, "need_review": ()}])[0]


def _find(db: sa.Connection, *conditions: sa.ColumnElement[bool], limit: int | None = None) -> list[BatchRecord]:
    query = sa.select(batch).where(*conditions).order_by(batch.c.id.desc()).limit(limit)
    return [BatchRecord(**row) for row in db.execute(query).mappings()]


def get(db: sa.Connection, batch_id: int) -> BatchRecord:
    found = _find(db, batch.c.id == batch_id) if 0 < batch_id < 2**31 else []
    if not found:
        raise NotFound(f"There is no batch {batch_id}.", f"批次 {batch_id} 不存在。")
    return found[0]


def newest(db: sa.Connection, case: str) -> BatchRecord | None:
    return next(iter(_find(db, batch.c.case_id == case, limit=1)), None)


def unfinished(db: sa.Connection) -> list[BatchRecord]:
    return _find(db, batch.c.stage.in_(_RUNNING))


def owing(db: sa.Connection) -> list[BatchRecord]:
    """The unfinished batches, and the failed ones that still hold unfinished sheets."""
    holds_sheets = sa.exists().where(file_info.c.batch_id == batch.c.id, file_info.c.attempts > 0)
    return _find(db, sa.or_(batch.c.stage.in_(_RUNNING), sa.and_(batch.c.stage == BatchStage.FAILED, holds_sheets)))


def set_run(db: sa.Connection, batch_id: int, run_id: str) -> None:
    db.execute(batch.update().where(batch.c.id == batch_id).values(run_id=run_id))


def advance(db: sa.Connection, batch_id: int, stage: BatchStage, reason: Text | None = None) -> None:
    """Record the stage, with the counts as they stand. DONE becomes PARTIAL if a job failed or waits."""
    counts = jobs.count(db, batch_id=batch_id)
    waiting = tuple(jobs.statuses(db, batch_id=batch_id, status=JobStatus.NEED_REVIEW))
    if stage == BatchStage.DONE and (waiting or JobStatus.FAIL in counts):
        stage = BatchStage.PARTIAL
    values = {"stage": stage, "counts": counts, "need_review": waiting, "reason": reason}
    db.execute(batch.update().where(batch.c.id == batch_id).values(values))


def delete_of_case(db: sa.Connection, case: str) -> None:
    db.execute(batch.delete().where(batch.c.case_id == case))
