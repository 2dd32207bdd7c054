"""Puts the page and the API together."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.limits import MB
from aiclean_dagster.store.home import Home
from aiclean_dagster.web import (
    api_data,
    api_intake,
    api_jobs,
    api_templates,
    case_pages,
    errors,
    home_pages,
    job_pages,
    signing_in,
)
from aiclean_dagster.web.replies import Error
from aiclean_dagster.web.security import Guard


def create_app(home: Home, dagster_url: str | None = None) -> FastAPI:
    """`dagster_url` is where a browser finds the Dagster UI, if it is served."""
    app = FastAPI(
        title="aiclean",
        version=version("aiclean"),
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Error}, 503: {"model": Error, "description": "The case is busy."}},
        max_body_size=MB,
        # An environment variable could otherwise send traces, with case data in them, off the machine.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.home, app.state.dagster_url = home, dagster_url
    app.include_router(api_intake.router, max_body_size=home.settings.upload_limit_mb * MB)
    for module in (api_jobs, api_data, api_templates, case_pages, job_pages, home_pages, signing_in):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    for kind in (Refusal, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, errors.answer)
    app.add_middleware(Guard, settings=home.settings, refuse=errors.answer)
    return app
