"""The pages that look across cases: templates, the dashboard and the API's reference."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.pipeline import catalog, merging, overview
from aiclean_dagster.pipeline.coverage import coverage
from aiclean_dagster.pipeline.stats import stats
from aiclean_dagster.web.common import PAGE_SIZE, READ_WAIT_SECONDS, PageCase, PageNo, Search, TheHome
from aiclean_dagster.web.rendering import render

router = APIRouter(include_in_schema=False)

_SUGGESTIONS = 5


@router.get("/templates")
def templates_page(
    request: Request, home: TheHome, case: PageCase, search: Search = "", page: PageNo = 1
) -> HTMLResponse:
    total, learned = overview.find_learned(home, page, PAGE_SIZE, search)
    listed = {"learned": learned, "total": total, "search": search, "page": page, "limit": PAGE_SIZE}
    similar = merging.suggestions(home)[:_SUGGESTIONS]
    return render(request, "templates.html", case, library=catalog.library(home), similar=similar, **listed)


@router.get("/templates/{name}")
def template_page(request: Request, home: TheHome, case: PageCase, name: str) -> HTMLResponse:
    template = overview.template(home, name)
    return render(request, "template.html", case, template=template, categories=catalog.categories(home))


@router.get("/dashboard")
def dashboard_page(request: Request, home: TheHome, case: PageCase, every_case: bool = False) -> HTMLResponse:
    held: dict[str, Any] = {"accounts": [], "trouble": None}
    try:
        held["accounts"] = [] if every_case else coverage(home, case, READ_WAIT_SECONDS)
    except Refusal as refusal:
        held["trouble"] = refusal.text
    figures = stats(home, None if every_case else case)
    return render(request, "dashboard.html", case, stats=figures, every_case=every_case, **held)


@router.get("/docs")
def api_page(request: Request, case: PageCase) -> HTMLResponse:
    """Drawn here from the OpenAPI document, since FastAPI's own page loads its scripts from the internet."""
    return render(request, "api.html", case, api=request.app.openapi())
