"""How a request that cannot be met is answered: with a page for a browser, and with JSON for a program."""

from urllib.parse import urlencode

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from starlette.exceptions import HTTPException

from aiclean_dagster.domain.base import Busy, NotFound, Refusal
from aiclean_dagster.pipeline.errors import explain
from aiclean_dagster.web.language import Language, catalogue, language_of, message
from aiclean_dagster.web.rendering import render_bare
from aiclean_dagster.web.security import PROTECTIVE_HEADERS, Forbidden, Unauthorised

_STATUSES = {Unauthorised: 401, Forbidden: 403, NotFound: 404, Busy: 503, Refusal: 400, RequestValidationError: 422}
# A fault is answered outside the guard, which would otherwise add its headers.
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 500: PROTECTIVE_HEADERS, 503: {"Retry-After": "3"}}


def answer(request: Request, error: Exception) -> Response:
    status, text = _status(error), _text(error, language_of(request))
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"error": text}, status, _HEADERS.get(status))
    if status == 401:
        return RedirectResponse("/login?" + urlencode({"then": f"{request.url.path}?{request.url.query}"}), 303)
    page = render_bare(request, "error.html", status, status=status, text=text)
    page.headers.update(_HEADERS.get(status, {}))
    return page


def _status(error: Exception) -> int:
    if isinstance(error, HTTPException):
        return error.status_code
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)


def _text(error: Exception, language: Language) -> str:
    if isinstance(error, RequestValidationError):
        problems = "; ".join(f"{one['loc'][-1]}: {one['msg']}" for one in error.errors())
        return message(language, "error.invalid", problems=problems)
    if isinstance(error, HTTPException):
        key = f"http.{error.status_code}"
        return message(language, key) if key in catalogue() else error.detail
    text = explain(error)
    return getattr(text, language) if text else message(language, "error.fault", kind=type(error).__name__)
