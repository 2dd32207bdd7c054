"""Making a case's tables again from the stored files, rules and decisions."""

from pathlib import Path

from aiclean_dagster.domain.base import NotFound
from aiclean_dagster.domain.status import IN_FLIGHT, JobStatus
from aiclean_dagster.pipeline import settling
from aiclean_dagster.pipeline.batch import Batch, open_batch
from aiclean_dagster.store import jobs, sheets
from aiclean_dagster.store.home import Home


def rebuild(home: Home, case: str) -> Batch:
    """Move the case file aside, and return the batch that loads its jobs again. Hold the case until that has run."""
    path = home.case_path(case)
    with home.read() as db:
        if case not in sheets.cases(db):
            raise NotFound(f'There is no case "{case}".', f"案件“{case}”不存在。")
    with home.lock("file", case):
        aside = Path(f"{path}.damaged")
        # If an earlier rebuild was cut short, what it moved aside is the file worth keeping.
        if path.exists() and not aside.exists():
            path.replace(aside)
        path.unlink(missing_ok=True)
    settling.recover(home, case)
    with home.read() as db:
        owed = jobs.find(db, case_id=case, status=[*IN_FLIGHT, JobStatus.FAIL])
    return Batch(home, open_batch(home, case, sorted({job.sheet_id for job in owed if job.sheet_id})))
