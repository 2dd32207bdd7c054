"""Undoing jobs."""

from collections.abc import Sequence

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.pipeline import settling
from aiclean_dagster.store import jobs, receipts
from aiclean_dagster.store.casefile import open_case, transaction
from aiclean_dagster.store.home import Home


def revert(home: Home, job_id: int, wait_seconds: float | None = None) -> Job:
    """Remove what the job loaded, or dismiss it if it waits. Reverting twice changes nothing."""
    with home.read() as db:
        case = jobs.get(db, job_id).case_id
    with home.hold(case, wait_seconds):
        settling.recover(home, case)
        with home.read() as db:
            job = jobs.get(db, job_id)
            same_sheet = jobs.of_sheets(db, [job.sheet_id])[job.sheet_id] if job.sheet_id else [job]
        block = [one for one in same_sheet if one.block_no == job.block_no]
        if job.status == JobStatus.SUPERSEDED:
            raise _superseded(job, block)
        # A later attempt that still waits would let a rerun bring the rows back.
        withdraw(home, case, [one for one in block if one.id >= job.id and job.status != JobStatus.REVERTED])
    with home.read() as db:
        return jobs.get(db, job_id)


def _superseded(job: Job, block: Sequence[Job]) -> Refusal:
    successor = block[-1].id if block else "?"
    return Refusal(
        f"Job {job.id} holds no rows: job {successor} took its place. Revert that one.",
        f"任务 {job.id} 已由任务 {successor} 取代，不再持有数据。请撤销后者。",
    )


def withdraw(home: Home, case: str, doomed: Sequence[Job]) -> None:
    """Revert jobs of a case that the caller holds."""
    with home.write() as db:
        jobs.move(db, [job.id for job in doomed if job.status != JobStatus.SUCCESS], JobStatus.REVERTED)
    with open_case(home, case, write=True) as case_db:
        with transaction(case_db):
            receipts.withdraw(case_db, [job.id for job in doomed], JobStatus.REVERTED)
        settling.catch_up(home, case, case_db)
        settling.govern(home, case_db)
    with home.write() as db:
        settling.update_states(db, list({job.sheet_id for job in doomed if job.sheet_id}))
