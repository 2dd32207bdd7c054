"""Puts the page and the API together."""

from fastapi import FastAPI
from fastapi.responses import JSONResponse

from aiclean_dagster.store.home import Home
from aiclean_dagster.web.security import Guard


def create_app(home: Home, dagster_url: str | None = None) -> FastAPI:
    """`dagster_url` is where a browser finds the Dagster UI, if it is served."""
    app = FastAPI(title="aiclean", docs_url=None, redoc_url=None)
    app.state.home, app.state.dagster_url = home, dagster_url
    app.add_middleware(Guard, settings=home.settings, refuse=lambda _, error: JSONResponse({"error": str(error)}, 403))
    return app
