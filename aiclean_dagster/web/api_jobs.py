"""The API that lists jobs, explains them, corrects them and takes them back."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from aiclean_dagster.domain.binding import Match
from aiclean_dagster.domain.block import Block, RowRole
from aiclean_dagster.domain.layout import Layout
from aiclean_dagster.domain.rule import Gate, Verdict
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.pipeline import evidence, overview, queries, reverting, review
from aiclean_dagster.pipeline.changes import Changes
from aiclean_dagster.pipeline.preview import Trial
from aiclean_dagster.web import common
from aiclean_dagster.web.common import READ_WAIT_SECONDS, WRITE_WAIT_SECONDS, Case, JobId, Lang, TheHome
from aiclean_dagster.web.replies import JobReply, Jobs, Row

router = APIRouter(prefix="/aiClean", tags=["Jobs"])

_SAMPLE_ROWS = 50


class SourceRow(BaseModel):
    row_no: int
    role: RowRole | None
    cells: dict[int, str] = Field(description="By column number, from 1.")


class Evidence(BaseModel):
    job: JobReply
    block: Block | None
    layout: Layout | None
    match: Match | None
    verdict: Verdict | None
    rows: list[SourceRow] = Field(description="Some of the sheet's rows, from `start` on.")
    rejected: list[Row] = Field(description="Some of the rejected rows, from `start` on.")
    same_question: list[int] = Field(description="The other jobs that the same answer would settle.")


class Matched(BaseModel):
    layout: Layout | None
    match: Match | None


class Verification(BaseModel):
    job: JobReply = Field(description="The job that `apply` would make, going by the rows that were tried.")
    last_row: int | None = Field(description="The last row that was tried; null if every row was.")
    gates: list[Gate]
    rows: list[Row]
    rejected: list[Row]


@router.get("/jobs")
def jobs(
    home: TheHome,
    case: Case,
    language: Lang,
    status: JobStatus | None = None,
    batch_id: common.BatchId = None,
    search: common.Search = "",
    page: common.PageNo = 1,
    limit: common.Limit = 100,
) -> Jobs:
    """The case's jobs: those that need a person, then the newest. `search` looks in file names."""
    total, found = overview.find_jobs(home, case, page, limit, status, batch_id, search)
    return Jobs.of(found, language, total)


@router.get("/evidence")
def job_evidence(home: TheHome, language: Lang, job_id: JobId, start: common.RowNo = None) -> Evidence:
    """Why a job came out as it did: what each stage concluded, and a window on its sheet."""
    job = queries.job(home, job_id)
    rows = []
    if grid := evidence.grid(home, job):
        for row_no, role, cells in evidence.window(grid, job.block, start).lines:
            filled = {col: cell for col, cell in zip(grid.cols, cells, strict=True) if cell}
            rows.append(SourceRow(row_no=row_no, role=role, cells=filled))
    return Evidence(
        job=JobReply.of(job, language),
        block=job.block,
        layout=job.layout,
        match=job.match,
        verdict=job.verdict,
        rows=rows,
        rejected=evidence.rejected(home, job, _SAMPLE_ROWS, start or 1, READ_WAIT_SECONDS),
        same_question=[other.id for other in review.same_question(home, job)],
    )


@router.post("/match")
def match(home: TheHome, job_id: JobId, changes: Changes | None = None) -> Matched:
    """Match the job's block again, under any changes: candidates, bindings and their evidence. Stores nothing."""
    trial = Trial(home, job_id)
    job = trial.preview(trial.decision(changes or Changes())).job
    return Matched(layout=job.layout, match=job.match)


@router.post("/verify")
def verify(home: TheHome, language: Lang, job_id: JobId, changes: Changes | None = None) -> Verification:
    """Preview the changes. Of a large sheet only the first rows are tried. Stores nothing."""
    trial = Trial(home, job_id)
    preview = trial.preview(trial.decision(changes or Changes()))
    verified = preview.verified
    return Verification(
        job=JobReply.of(preview.job, language),
        last_row=preview.last_row,
        gates=list(verified.verdict.gates) if verified else [],
        rows=verified.rows.slice(0, _SAMPLE_ROWS).to_pylist() if verified else [],
        rejected=verified.rejected.slice(0, _SAMPLE_ROWS).to_pylist() if verified else [],
    )


@router.post("/apply")
def apply(
    home: TheHome,
    language: Lang,
    job_id: JobId,
    changes: Changes | None = None,
    also: Annotated[list[int] | None, Query(description="Jobs with the same question, to answer alike.")] = None,
) -> Jobs:
    """Approve the changes: verify every row, and load in place of the earlier job. The new jobs are returned."""
    trial = Trial(home, job_id)
    decision = trial.decision(changes or Changes())
    return Jobs.of(review.approve(home, trial.job, decision, also or (), WRITE_WAIT_SECONDS), language)


@router.post("/promote")
def promote(home: TheHome, case: Case, language: Lang, table: str) -> Jobs:
    """Send a learned table's rows (exit A3) to the library template that it resembles."""
    return Jobs.of(review.promote(home, case, table, WRITE_WAIT_SECONDS), language)


@router.post("/revert")
def revert(home: TheHome, language: Lang, job_id: JobId) -> JobReply:
    """Remove what a job loaded, or dismiss one that waits."""
    return JobReply.of(reverting.revert(home, job_id, WRITE_WAIT_SECONDS), language)
