"""The pages about a whole case: upload, batches, jobs, files and data."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from aiclean_dagster.domain.base import Busy
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.pipeline import browse, overview
from aiclean_dagster.web.common import PAGE_SIZE, READ_WAIT_SECONDS, PageCase, PageNo, PathId, Search, TheHome
from aiclean_dagster.web.rendering import render

router = APIRouter(include_in_schema=False)

_RECENT_BATCHES = 8


class DataQuery(browse.Query):
    node: int | None = None
    every_field: bool = False


@router.get("/")
def upload_page(request: Request, home: TheHome, case: PageCase) -> HTMLResponse:
    batches = overview.recent_batches(home, case, _RECENT_BATCHES)
    return render(request, "upload.html", case, batches=batches, limit_mb=home.settings.upload_limit_mb)


@router.get("/batches/{batch_id}")
def batch_page(
    request: Request, home: TheHome, batch_id: PathId, status: JobStatus | None = None, page: PageNo = 1
) -> HTMLResponse:
    batch = overview.progress(home, "", batch_id)
    total, jobs = overview.find_jobs(home, batch.case_id, page, PAGE_SIZE, status, batch_id)
    listed = {"jobs": jobs, "total": total, "status": status, "page": page, "limit": PAGE_SIZE}
    destinations = overview.destinations(home, batch_id)
    return render(request, "batch.html", batch.case_id, batch=batch, destinations=destinations, **listed)


@router.get("/jobs")
def jobs_page(
    request: Request,
    home: TheHome,
    case: PageCase,
    status: JobStatus | None = None,
    search: Search = "",
    page: PageNo = 1,
) -> HTMLResponse:
    total, jobs = overview.find_jobs(home, case, page, PAGE_SIZE, status, search=search)
    listed = {"jobs": jobs, "total": total, "status": status, "page": page, "limit": PAGE_SIZE}
    return render(request, "jobs.html", case, search=search, **listed)


@router.get("/files")
def files_page(request: Request, home: TheHome, case: PageCase, search: Search = "", page: PageNo = 1) -> HTMLResponse:
    total, files = overview.find_files(home, case, page, PAGE_SIZE, search)
    return render(request, "files.html", case, files=files, total=total, search=search, page=page, limit=PAGE_SIZE)


@router.get("/data")
def data_page(request: Request, home: TheHome, case: PageCase, query: Annotated[DataQuery, Query()]) -> HTMLResponse:
    try:
        data = browse.page_or_first(home, case, query.node, query, READ_WAIT_SECONDS)
    except Busy:
        return render(request, "busy.html", case)
    return render(request, "data.html", case, data=data, every_field=query.every_field)
