"""Looking things up. This imports little, so that listing jobs or the tree is quick."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from aiclean_dagster.domain.job import BatchRecord, Job
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.store import batches, jobs
from aiclean_dagster.store.database import chunks
from aiclean_dagster.store.home import Home

if TYPE_CHECKING:
    from aiclean_dagster.store.tree import Node


def list_jobs(home: Home, case: str, status: JobStatus | None = None, limit: int | None = None) -> list[Job]:
    """The newest jobs, oldest of them first."""
    if not home.exists:
        return []
    with home.read() as db:
        return jobs.find(db, case_id=case, status=status, newest_first=True, limit=limit)[::-1]


def outcome(home: Home, batch_id: int, also: Sequence[Job] = ()) -> tuple[BatchRecord, list[Job]]:
    """The batch and its jobs, with any of `also` that it did not take, in the order of their files."""
    with home.read() as db:
        found = {job.id: job for job in jobs.find(db, batch_id=batch_id)}
        left = [job.id for job in also if job.id not in found]
        found |= {job.id: job for chunk in chunks(left) for job in jobs.find(db, id=list(chunk))}
        record = batches.get(db, batch_id)
    return record, sorted(found.values(), key=lambda job: (job.file_id, job.sheet_id or 0, job.block_no))


def tree(home: Home, case: str, wait_seconds: float | None = None) -> list[Node]:
    from aiclean_dagster.store import casefile, tree

    if not home.case_path(case).exists():
        return []
    with casefile.open_case(home, case, wait_seconds=wait_seconds) as db:
        return tree.read(db)


def job(home: Home, job_id: int) -> Job:
    with home.read() as db:
        return jobs.get(db, job_id)
