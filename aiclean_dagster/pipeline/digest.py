"""What Dagster's history may know of sheets and tables: names, codes, counts and positions, but never a cell.

Reasons and findings can quote cells, so they are shown only where no cell had been read.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from aiclean_dagster.domain.job import Job, Sheet
from aiclean_dagster.domain.status import IN_FLIGHT, JobStatus
from aiclean_dagster.store import jobs, sheets
from aiclean_dagster.store.database import chunks
from aiclean_dagster.store.home import Home

# A sheet has the first of these that any of its blocks has.
_PRECEDENCE = (JobStatus.FAIL, *IN_FLIGHT, JobStatus.NEED_REVIEW, JobStatus.SUCCESS, JobStatus.REVERTED, JobStatus.SKIP)


class SheetDigest(NamedTuple):
    sheet: Sheet
    # The newest job of each block.
    jobs: list[Job]
    stamp: str

    @property
    def status(self) -> JobStatus:
        found = {job.status for job in self.jobs}
        return next((status for status in _PRECEDENCE if status in found), JobStatus.PENDING)

    @property
    def finished(self) -> bool:
        return not self.sheet.attempts and self.status not in IN_FLIGHT

    @property
    def loaded(self) -> list[Job]:
        return [job for job in self.jobs if job.status == JobStatus.SUCCESS]

    def facts(self) -> dict[str, str | int]:
        """Those that there is something to say about."""
        sheet = self.sheet
        words = {
            "file": sheet.file_name or sheet.file_path or "",
            "sheet": sheet.sheet_name or "",
            "case": sheet.case_id,
            "status": self.status.value,
            "jobs": self._each(lambda job: str(job.id)),
            "exit": self._each(lambda job: job.exit if job.status != JobStatus.FAIL else None),
            "table": self._each(lambda job: job.table_name),
            "matched_by": self._each(lambda job: job.matched_by),
            "rule_version": self._each(lambda job: job.rule_ver),
            "bindings": self._each(_bindings),
            "findings": self._each(_findings),
            "reason": self._each(_reason),
        }
        return {name: text for name, text in words.items() if text} | {
            "rows_loaded": sum(job.rows_loaded for job in self.loaded),
            "rows_rejected": sum(job.rows_rejected for job in self.loaded),
        }

    def _each(self, describe: Callable[[Job], object]) -> str:
        several = len(self.jobs) > 1
        told = [(job.block_no, text) for job in self.jobs if (text := describe(job))]
        return "; ".join(f"block {block_no}: {text}" if several else str(text) for block_no, text in told)


def _bindings(job: Job) -> str:
    return ", ".join(f"{one.field} ← {'+'.join(map(str, one.source_cols)) or 'caption'}" for one in job.reports)


def _findings(job: Job) -> str:
    return ", ".join(one.code + (f" (row {one.row_no})" if one.row_no else "") for one in job.findings)


def _reason(job: Job) -> str | None:
    if job.status == JobStatus.NEED_REVIEW and job.question:
        return f"Waits for review ({job.question.code}); `aiclean review {job.id}` has the question."
    if job.status not in (JobStatus.FAIL, JobStatus.SKIP) or not job.reason:
        return None
    if job.block is None:
        return job.reason.en
    what = "Failed after its cells were read" if job.status == JobStatus.FAIL else "Has no rows to load"
    return f"{what}; `aiclean jobs` has the reason under job {job.id}."


def of_sheets(home: Home, sheet_ids: Sequence[int]) -> list[SheetDigest]:
    with home.read() as db:
        standing, stamps = jobs.of_sheets(db, sheet_ids), sheets.stamps(db, sheet_ids)
        _read_blocks(db, [job for own in standing.values() for job in own if job.reason])
        found = sheets.by_ids(db, sheet_ids)
    return [SheetDigest(one, list(jobs.latest(standing[one.id]).values()), stamps.get(one.id, "")) for one in found]


def _read_blocks(db: sa.Connection, wanting: Sequence[Job]) -> None:
    for chunk in chunks(wanting):
        blocks = {job.id: job.block for job in jobs.find(db, evidence=["block"], id=[job.id for job in chunk])}
        for job in chunk:
            job.block = blocks[job.id]
