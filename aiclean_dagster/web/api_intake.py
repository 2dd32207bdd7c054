"""The API that takes files in and follows their batch."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.sse import EventSourceResponse
from starlette.concurrency import run_in_threadpool

from aiclean_dagster.domain.job import BatchRecord
from aiclean_dagster.pipeline import overview, upload
from aiclean_dagster.store.home import Home
from aiclean_dagster.web.common import BatchId, Case, Lang, TheHome
from aiclean_dagster.web.receiving import OPENAPI, Received
from aiclean_dagster.web.replies import Jobs, Progress

router = APIRouter(prefix="/aiClean", tags=["Files in"])

_POLL_SECONDS = 0.25


def _start_run(home: Home, batch_id: int) -> None:
    from aiclean_dagster.defs.runs import submit

    submit(home, batch_id)


def _batch(home: TheHome, case: Case, batch_id: BatchId = None) -> BatchRecord:
    return overview.progress(home, case, batch_id)


TheBatch = Annotated[BatchRecord, Depends(_batch)]


@router.post("/submit", openapi_extra=OPENAPI)
def submit(home: TheHome, case: Case, language: Lang, received: Received) -> Jobs:
    """Take files in without cleaning them. The sensor, or `smartClean` with no files, does the rest."""
    return Jobs.of(upload.add(home, case, received), language)


@router.post("/smartClean", openapi_extra=OPENAPI, status_code=202)
def smart_clean(home: TheHome, case: Case, language: Lang, received: Received) -> Progress:
    """Clean the upload as one batch, in a Dagster run that starts at once; with no files, the case's waiting sheets.

    Asking again while it runs returns the same batch.
    """
    return Progress.of(overview.progress(home, case, upload.clean(home, case, received, _start_run)), language)


@router.get("/smartClean/status")
def status(batch: TheBatch, language: Lang) -> Progress:
    """The stage, the counts and what needs review, of one batch or of the case's newest."""
    return Progress.of(batch, language)


@router.get("/smartClean/events", response_class=EventSourceResponse)
async def events(home: TheHome, batch: TheBatch, language: Lang) -> AsyncIterator[Progress]:
    """The same as server-sent events: one now, and one at each change until the batch ends."""
    yield Progress.of(batch, language)
    while not batch.ended:
        await asyncio.sleep(_POLL_SECONDS)
        before, batch = batch, await run_in_threadpool(overview.progress, home, batch.case_id, batch.id)
        if batch != before:
            yield Progress.of(batch, language)
