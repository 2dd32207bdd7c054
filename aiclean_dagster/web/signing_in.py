"""The page on which a browser trades the token for a cookie."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response

from aiclean_dagster.web import security
from aiclean_dagster.web.common import TheHome
from aiclean_dagster.web.rendering import render_bare

router = APIRouter(include_in_schema=False)


@router.get("/login")
def login_page(request: Request, home: TheHome) -> Response:
    return render_bare(request, "login.html", wrong=False) if home.settings.token else RedirectResponse("/", 303)


@router.post("/login")
def sign_in(request: Request, home: TheHome, token: Annotated[str, Form()] = "", then: str = "/") -> Response:
    if not security.is_token(token.strip(), home.settings):
        return render_bare(request, "login.html", 401, wrong=True)
    # To a browser, //host and /\host are other sites.
    response = RedirectResponse(then if re.match(r"/\w|/\?", then) else "/", 303)
    secure = request.url.scheme == "https"
    response.set_cookie(security.SESSION_COOKIE, security.session_key(home.settings), httponly=True, secure=secure)
    return response
