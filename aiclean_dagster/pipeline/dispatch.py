"""Giving waiting sheets to batches, and taking them back from batches that died."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import duckdb
import sqlalchemy as sa
from filelock import FileLock, Timeout

from aiclean_dagster.domain.base import Busy, Refusal, Text, say
from aiclean_dagster.domain.cases import case_name
from aiclean_dagster.domain.job import BatchRecord, Sheet
from aiclean_dagster.domain.status import BatchStage, JobStatus
from aiclean_dagster.pipeline import opening, settling
from aiclean_dagster.pipeline.intake import refuse_near_twin
from aiclean_dagster.store import batches, jobs, sheets
from aiclean_dagster.store.home import Home

# The most sheets in a batch, at each attempt. A sheet that kills its process ends up alone, and fails alone.
BATCH_SIZES = (500, 500, 64, 8, 1)
_DIED = say("Its run stopped without finishing.", "运行未完成即中止。")
_CANCELED = say("Its run was cancelled. Rerun the sheet or add the file again.", "运行已取消。请重跑或重新添加文件。")


@contextmanager
def alive(home: Home, run_id: str) -> Iterator[None]:
    """Show, for as long as the block lasts and its process lives, that the run is being worked on."""
    path = home.folder("running") / run_id
    try:
        with FileLock(path):
            yield
    finally:
        path.unlink(missing_ok=True)


def is_alive(home: Home, run_id: str) -> bool:
    path = home.folder("running") / run_id
    try:
        with FileLock(path, timeout=0):
            pass
    except Timeout:
        return True
    path.unlink(missing_ok=True)
    return False


def owing(home: Home) -> list[BatchRecord]:
    """The batches with work left, oldest first."""
    with home.read() as db:
        return batches.owing(db)[::-1]


def claim_waiting(home: Home) -> list[int]:
    """Put the waiting sheets into new batches. Those of a case that is being worked on gather until it is free."""
    with home.read() as db:
        cases = {sheet.case_id for sheet in sheets.waiting(db)} - {one.case_id for one in batches.unfinished(db)}
    opened = []
    for case in sorted(cases):
        with suppress(Busy), home.hold(case, 0), home.write() as db:
            opened += _claim(db, case, sheets.waiting(db, case), BATCH_SIZES[0])
    return opened


def _claim(db: sa.Connection, case: str, taken: Sequence[Sheet], size: int) -> list[int]:
    opened = []
    for start in range(0, len(taken), size):
        opened.append(batches.add(db, case))
        sheets.claim(db, [sheet.id for sheet in taken[start : start + size]], opened[-1])
    return opened


def take_back(home: Home, batch: BatchRecord, *, canceled: bool = False) -> list[int]:
    """Close a batch whose run is over, in a case that the caller holds. Returns the batches that take over."""
    batch_id, case = batch.id, batch.case_id
    if batch not in owing(home):
        return []
    with suppress(Refusal, OSError, duckdb.Error):
        # Whatever stops this will stop the next attempt too, which reports it.
        settling.recover(home, case)
        settling.govern_case(home, case)
    with home.write() as db:
        left = sheets.unsettled(db, batch_id)
        spent = [sheet for sheet in left if canceled or sheet.attempts >= len(BATCH_SIZES)]
        again = [sheet for sheet in left if not canceled and sheet.attempts < len(BATCH_SIZES)]
        _fail(db, batch_id, spent, _CANCELED if canceled else _given_up(batch.reason or _DIED))
        batches.advance(db, batch_id, BatchStage.FAILED, batch.reason or _DIED)
        # Those that the switch now holds back are not claimed, and must wait.
        sheets.release(db, [sheet.id for sheet in again])
        # A batch that could say why it failed was not killed by one of its sheets.
        attempts = 0 if batch.reason else max((sheet.attempts for sheet in again), default=0)
        return _claim(db, case, again, BATCH_SIZES[attempts])


def _given_up(why: Text) -> Text:
    return say(
        f"Given up after {len(BATCH_SIZES)} attempts. {why.en} Once that is put right, rerun the sheet.",
        f"尝试 {len(BATCH_SIZES)} 次后放弃。{why.zh}排除故障后请重跑该工作表。",
    )


def fail_misnamed(home: Home, batch_id: int, case: str) -> list[int]:
    """End the batch if its case has a name that only plain SQL could have given it. Returns the failed sheets' ids."""
    with home.write() as db:
        try:
            refuse_near_twin(db, case_name(case))
        except Refusal as refusal:
            failed = sheets.of_batch(db, batch_id)
            _fail(db, batch_id, failed, refusal.text)
            batches.advance(db, batch_id, BatchStage.DONE)
            return [sheet.id for sheet in failed]
    return []


def _fail(db: sa.Connection, batch_id: int, failed: Sequence[Sheet], reason: Text) -> None:
    ids = [sheet.id for sheet in failed]
    standing, versions = jobs.of_sheets(db, ids), jobs.last_versions(db, ids)
    for sheet in failed:
        ver = versions.get(sheet.id, 0) + 1
        ended, gone = opening.end_sheet(sheet, standing[sheet.id], ver, JobStatus.FAIL, reason)
        for job in ended:
            job.batch_id = batch_id
        jobs.move(db, gone, JobStatus.SUPERSEDED)
        jobs.save(db, [job for job in ended if job.id], "batch_id", "status", "reason")
        jobs.add(db, [job for job in ended if not job.id])
    settling.update_states(db, ids)
