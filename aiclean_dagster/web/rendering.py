"""Turning templates into pages. Everything that a template prints is escaped."""

import json
import re
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any
from urllib.parse import urlencode

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

from aiclean_dagster.domain.base import Text
from aiclean_dagster.domain.status import JobStatus
from aiclean_dagster.pipeline import overview
from aiclean_dagster.pipeline.browse import DIRECTIONS
from aiclean_dagster.pipeline.changes import letters, range_text
from aiclean_dagster.web.common import home_of
from aiclean_dagster.web.language import LANGUAGE_COOKIE, Language, catalogue, language_of, message

_COOKIE_SECONDS = 365 * 24 * 3600


def _shown(value: object) -> str:
    """A loaded value as people read it. No digit is dropped."""
    if isinstance(value, Decimal):
        return f"{value:,f}"
    if isinstance(value, datetime):
        return value.isoformat(" ")
    return "" if value is None else str(value)


def _pairs(cells: str | None) -> str:
    """The JSON of `extra`, or of a rejected row, as one line."""
    return " · ".join(f"{label}: {value}" for label, value in json.loads(cells or "{}").items())


def _link(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{path}?{given}" if given else path


def _environment(language: Language) -> jinja2.Environment:
    def said(text: Text | None) -> str:
        return getattr(text, language) if text else ""

    def one_language(reason: str) -> str:
        """A rejected row's reason is stored in both, as `English（中文）`."""
        found = re.fullmatch(r"(?P<en>[ -~]+)（(?P<zh>.+)）", reason)
        return found[language] if found else reason

    def label(thing: Any) -> str:
        return (language == "en" and thing.label_en) or thing.label

    def named(section: str, name: str) -> str:
        """For names that other packages add to: one with no message yet is shown as it is."""
        return message(language, f"{section}.{name}") if f"{section}.{name}" in catalogue() else name

    made = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    made.globals.update(lang=language, t=partial(message, language), named=named, link=_link, directions=DIRECTIONS)
    made.filters.update(said=said, label=label, shown=_shown, pairs=_pairs, letters=letters, range_text=range_text)
    made.filters.update(number="{:,}".format, percent="{:.1%}".format, one_language=one_language)
    return made


_ENVIRONMENTS = {"en": _environment("en"), "zh": _environment("zh")}


def render_bare(request: Request, template: str, status_code: int = 200, /, **context: object) -> HTMLResponse:
    """A part of a page, or a page that shows nothing of any case."""

    asked = {name: value for name, value in request.query_params.items() if name != "lang"}
    asked |= {"case": str(context["case"])} if "case" in context else {}

    def here(**changed: object) -> str:
        return _link(request.url.path, **asked | changed)

    language = language_of(request)
    response = HTMLResponse(
        _ENVIRONMENTS[language].get_template(template).render(context, asked=asked, here=here), status_code
    )
    if "lang" in request.query_params:
        response.set_cookie(LANGUAGE_COOKIE, language, max_age=_COOKIE_SECONDS, httponly=True)
    return response


def render(request: Request, template: str, case: str, /, **context: object) -> HTMLResponse:
    """A whole page, with the case's navigation beside it."""
    home = home_of(request)
    counts = overview.job_counts(home, case)
    frame: dict[str, Any] = {
        "case": case,
        "cases": overview.cases(home),
        "counts": counts,
        "waiting": counts.get(JobStatus.NEED_REVIEW, 0),
        "ai_off": overview.ai_is_off(home, case),
        "tables": overview.tables(home),
        "dagster_url": request.app.state.dagster_url,
    }
    return render_bare(request, template, **frame, **context)
