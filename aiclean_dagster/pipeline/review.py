"""A person's decision on a block."""

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.decision import Decision
from aiclean_dagster.domain.job import Job
from aiclean_dagster.pipeline import opening, settling
from aiclean_dagster.pipeline.batch import Batch, open_batch
from aiclean_dagster.store import jobs
from aiclean_dagster.store.home import Home


def decide(home: Home, job_id: int, decision: Decision, wait_seconds: float | None = None) -> Job:
    """Do the job's block again under the decision, and return the new job. It passes the same gates as any other."""
    with home.read() as db:
        case = jobs.get(db, job_id).case_id
    with home.hold(case, wait_seconds):
        settling.recover(home, case)
        with home.write() as db:
            earlier = jobs.get(db, job_id)
            if earlier.sheet_id is None:
                raise Refusal(f"Job {job_id} has no sheet to review.", f"任务 {job_id} 没有可复核的工作表。")
            newest = jobs.latest(jobs.of_sheets(db, [earlier.sheet_id])[earlier.sheet_id]).get(
                earlier.block_no, earlier
            )
            job = opening.request(db, newest, decision)
        Batch(home, open_batch(home, case, [earlier.sheet_id])).run()
    with home.read() as db:
        return jobs.get(db, job.id)
