"""The public JSON report, and the exit status that goes with it."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from aiclean_dagster.domain.job import Job
from aiclean_dagster.domain.status import IN_FLIGHT, BatchStage, JobStatus

Json = dict[str, Any]
# 2, for wrong usage, is the argument parser's to give.
ALL_DONE, FAILED, WAITING = 0, 1, 3


def job_json(job: Job, language: str = "en") -> Json:
    """A job that holds no rows, reverted ones included, reports none."""
    loaded = job.status == JobStatus.SUCCESS
    return {
        "job_id": job.id or None,
        "file": job.file_name,
        "sheet": job.sheet_name,
        "block_no": job.block_no,
        "status": job.status,
        "exit": job.exit if job.status != JobStatus.FAIL else None,
        "matched_by": job.matched_by,
        "template": job.template,
        "table": job.table_name,
        "rows_loaded": job.rows_loaded if loaded else 0,
        "rows_rejected": job.rows_rejected if loaded else 0,
        "llm_calls": job.llm_calls,
        "reason": job.reason and getattr(job.reason, language),
        "findings": [{"code": one.code, "message": getattr(one.text, language)} for one in job.findings],
        "columns": [
            {"field": one.field, "label": one.label, "source_cols": list(one.source_cols), "scale": _number(one.scale)}
            for one in job.reports
        ],
    }


def _number(value: Decimal) -> int | float:
    return int(value) if value == int(value) else float(value)


def report(
    case: str, database: Path | None, batch_id: int | None, stage: BatchStage | None, jobs: Sequence[Job]
) -> Json:
    head = {"case": case, "database": database and str(database), "batch_id": batch_id, "stage": stage}
    return head | {"jobs": [job_json(job) for job in jobs]}


def stage_of(jobs: Sequence[Job]) -> BatchStage:
    unsettled = any(job.status in (JobStatus.FAIL, JobStatus.NEED_REVIEW) for job in jobs)
    return BatchStage.PARTIAL if unsettled else BatchStage.DONE


def exit_status(jobs: Sequence[Job]) -> int:
    if any(job.status == JobStatus.FAIL for job in jobs):
        return FAILED
    waits = (JobStatus.NEED_REVIEW, *IN_FLIGHT)
    return WAITING if any(job.status in waits or job.rows_rejected for job in jobs) else ALL_DONE
