"""Receipts: what a case file says that it holds for each job."""

from collections.abc import Sequence
from typing import NamedTuple

from aiclean_dagster.domain.sql import literal, quote
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.store.casefile import CaseFile, id_list, tables


class Receipt(NamedTuple):
    job_id: int
    status: JobStatus
    table_name: str | None
    rows_loaded: int
    rows_rejected: int
    rows_set_aside: int


def read(db: CaseFile) -> dict[int, Receipt]:
    rows = db.execute(f"SELECT {', '.join(Receipt._fields)} FROM ai_receipt").fetchall()
    return {job_id: Receipt(job_id, JobStatus(status), *rest) for job_id, status, *rest in rows}


def erase(db: CaseFile, job_ids: Sequence[int]) -> None:
    """Delete the jobs' rows and their receipts too, inside the caller's transaction."""
    found = db.execute(f"SELECT job_id FROM ai_receipt WHERE job_id IN {id_list(job_ids)}").fetchall()
    if ids := [job_id for (job_id,) in found]:
        withdraw(db, ids, JobStatus.REVERTED)
        db.execute(f"DELETE FROM ai_receipt WHERE job_id IN {id_list(ids)}")


def withdraw(db: CaseFile, job_ids: Sequence[int], status: JobStatus) -> None:
    """Delete what the jobs loaded and say so on their receipts, inside the caller's transaction."""
    if not job_ids:
        return
    ids = id_list(job_ids)
    held = {name for (name,) in db.execute(f"SELECT table_name FROM ai_receipt WHERE job_id IN {ids}").fetchall()}
    for table in held & tables(db) | {"ai_set_aside"}:
        db.execute(f"DELETE FROM {quote(table)} WHERE ai_job_id IN {ids}")
    db.execute(f"UPDATE ai_receipt SET status = {literal(status)} WHERE job_id IN {ids} AND status <> 'REVERTED'")
