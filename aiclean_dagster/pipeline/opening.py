"""Which of a sheet's blocks a batch works on, and under which jobs."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from aiclean_dagster.domain.base import Text
from aiclean_dagster.domain.block import Block
from aiclean_dagster.domain.decision import Decision, Region
from aiclean_dagster.domain.job import Job, Sheet
from aiclean_dagster.domain.status import IN_FLIGHT, JobStatus
from aiclean_dagster.store import jobs, sheets

_LANDED = (JobStatus.SUCCESS, JobStatus.SKIP)
_UNLANDED = (*IN_FLIGHT, JobStatus.NEED_REVIEW, JobStatus.FAIL)


class Opening(NamedTuple):
    # A job with no id yet is a new one.
    taken: list[tuple[Job, Block]]
    # Jobs that loaded nothing, and give way at once. One that loaded rows gives way only when its successor lands.
    superseded: list[int]


def request(db: sa.Connection, earlier: Job, decision: Decision | None = None, *, rematch: bool = False) -> Job:
    """Ask for one block to be done again, under a pending job.

    An earlier decision is carried over unless it was reverted; with `rematch`, all but its template and bindings.
    """
    assert earlier.sheet_id
    kept = None if earlier.status == JobStatus.REVERTED else earlier.decision
    if kept and rematch:
        kept = Decision(region=kept.region, answers=kept.answers)
    [sheet] = sheets.by_ids(db, [earlier.sheet_id])
    job = new_job(sheet, earlier.block_no, jobs.last_versions(db, [sheet.id])[sheet.id] + 1)
    job.decision = decision.over(kept or Decision()) if decision else kept
    jobs.add(db, [job])
    if earlier.status in _UNLANDED:
        jobs.move(db, [earlier.id], JobStatus.SUPERSEDED)
    sheets.release(db, [sheet.id])
    return job


def new_job(sheet: Sheet, block_no: int, ver: int) -> Job:
    return Job(
        case_id=sheet.case_id,
        file_id=sheet.pid or sheet.id,
        file_name=sheet.file_name or sheet.file_path or "",
        sheet_id=sheet.id,
        sheet_name=sheet.sheet_name,
        block_no=block_no,
        ver=ver,
    )


def regions(standing: Sequence[Job]) -> dict[int, Region]:
    """Where people have said that the sheet's tables lie."""
    return {n: job.decision.region for n, job in jobs.latest(standing).items() if job.decision and job.decision.region}


def open_sheet(sheet: Sheet, blocks: Sequence[Block], standing: Sequence[Job], ver: int) -> Opening:
    """If some jobs are unfinished, take those and any block that has moved; otherwise rerun them all.

    A reverted block stays reverted, and a person's decision passes to the block's next job.
    """
    latest = jobs.latest(standing)
    rerun = not any(job.status in IN_FLIGHT for job in latest.values())
    current = {block.block_no: block for block in blocks}
    taken = []
    for block in blocks:
        earlier = latest.get(block.block_no)
        job = new_job(sheet, block.block_no, ver)
        if earlier and earlier.status in IN_FLIGHT:
            job.id, job.ver = earlier.id, earlier.ver
        elif earlier and (earlier.status == JobStatus.REVERTED or not (rerun or _moved(earlier, block))):
            continue
        job.decision = earlier.decision if earlier else None
        job.replaces = tuple(old.id for old in standing if old.status in _LANDED and _displaces(block, old, current))
        taken.append((job, block))
    untouched = current.keys() - {job.block_no for job, _ in taken}
    resumed = {job.id for job, _ in taken}
    gone = [j.id for j in standing if j.status in _UNLANDED and j.block_no not in untouched and j.id not in resumed]
    return Opening(taken, gone)


def end_sheet(
    sheet: Sheet, standing: Sequence[Job], ver: int, status: JobStatus, reason: Text
) -> tuple[list[Job], list[int]]:
    """The jobs of a sheet that cannot be probed, all finished, and the ids of those that they supersede."""
    latest = jobs.latest(standing)
    ended = [job for job in latest.values() if job.status in IN_FLIGHT]
    gone = []
    if not ended:
        earlier = next((job for job in latest.values() if job.status != JobStatus.REVERTED), None)
        if latest and (earlier is None or earlier.status == status == JobStatus.SKIP):
            return [], []
        ended = [new_job(sheet, earlier.block_no if earlier else 0, ver)]
        ended[0].decision = earlier.decision if earlier else None
        gone = [earlier.id] if earlier and earlier.status in _UNLANDED else []
    for job in ended:
        job.status, job.reason = status, reason
    return ended, gone


def _moved(earlier: Job, block: Block) -> bool:
    return earlier.block is not None and (earlier.block.region, earlier.block.spans) != (block.region, block.spans)


def _displaces(block: Block, old: Job, current: dict[int, Block]) -> bool:
    """Whether keeping the old job's rows beside the block's could count a source row twice."""
    if old.block_no == block.block_no or old.block_no not in current:
        return True
    if old.block is None or not _moved(old, current[old.block_no]):
        return False
    a, b = block.region, old.block.region
    return (
        a.first_row <= b.last_row
        and b.first_row <= a.last_row
        and a.first_col <= b.last_col
        and b.first_col <= a.last_col
    )
