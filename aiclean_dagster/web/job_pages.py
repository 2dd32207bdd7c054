"""The pages about one job: its evidence, and its review."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.pipeline import evidence, overview, queries, review
from aiclean_dagster.pipeline.changes import Changes
from aiclean_dagster.pipeline.preview import Trial
from aiclean_dagster.web.common import READ_WAIT_SECONDS, PageCase, PathId, RowNo, TheHome
from aiclean_dagster.web.rendering import render, render_bare

router = APIRouter(include_in_schema=False)

_REJECTED_ROWS = 100


@router.get("/jobs/{job_id}")
def job_page(request: Request, home: TheHome, job_id: PathId, start: RowNo = None, row: RowNo = None) -> HTMLResponse:
    job = queries.job(home, job_id)
    # The evidence is worth showing even while the case is busy, or if the stored sheet is gone.
    rows: dict[str, Any] = {"window": None, "outcome": None, "rejected": [], "trouble": None}
    try:
        if grid := evidence.grid(home, job):
            rows["window"] = evidence.window(grid, job.block, start, row)
            rows["outcome"] = evidence.loaded(home, job, rows["window"], READ_WAIT_SECONDS)
            rows["rejected"] = evidence.rejected(home, job, _REJECTED_ROWS, wait_seconds=READ_WAIT_SECONDS)
    except Refusal as refusal:
        rows["trouble"] = refusal.text
    batch = overview.progress(home, job.case_id, job.batch_id) if job.batch_id else None
    later = review.newest(home, job.id)
    feeds = evidence.feeds(job)
    return render(request, "job.html", job.case_id, job=job, later=later, batch=batch, feeds=feeds, marked=row, **rows)


@router.get("/review")
def queue_page(request: Request, home: TheHome, case: PageCase, after: int = 0) -> Response:
    """The first question, or the one that follows job `after`."""
    if waiting := [job.id for job in review.queue(home, case)]:
        return RedirectResponse(f"/review/{next((n for n in waiting if n > after), waiting[0])}", 303)
    return render(request, "review_done.html", case)


@router.get("/review/{job_id}")
def review_page(request: Request, home: TheHome, job_id: PathId) -> Response:
    if (newest := review.newest(home, job_id)).id != job_id:
        return RedirectResponse(f"/review/{newest.id}", 303)
    trial = Trial(home, job_id)
    job = trial.job
    others = [(other, review.same_source(job, other)) for other in review.same_question(home, job)]
    context = {"queue": review.queue(home, job.case_id), "others": others, "library": trial.library}
    return render(request, "review.html", job.case_id, **context, **_previewed(trial, Changes(), None))


@router.post("/review/{job_id}/preview")
def preview_part(request: Request, home: TheHome, job_id: PathId, changes: Changes, start: RowNo = None) -> Response:
    return render_bare(request, "preview.html", **_previewed(Trial(home, job_id), changes, start))


def _previewed(trial: Trial, changes: Changes, start: int | None) -> dict[str, Any]:
    preview = trial.preview(trial.decision(changes))
    window = evidence.window(trial.grid, preview.job.block, start)
    outcome = evidence.previewed(preview, window)
    return {
        "job": trial.job,
        "changes": changes,
        "preview": preview,
        "window": window,
        "outcome": outcome,
        "feeds": evidence.feeds(preview.job),
    }
