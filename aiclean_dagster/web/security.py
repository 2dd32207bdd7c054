"""Who may reach the page: this machine alone, or whoever has the token; and never a script of another site."""

import hashlib
import hmac
import socket
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from aiclean_dagster.domain.base import Refusal
from aiclean_dagster.domain.settings import Settings

SESSION_COOKIE = "aiclean_session"
_LEAST_TOKEN_LENGTH = 16
_OPEN_PATHS = ("/login", "/static/")
PROTECTIVE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Forbidden(Refusal):
    """The request comes from, or is addressed to, somewhere foreign."""


class Unauthorised(Refusal):
    """The token is missing or wrong."""


def check_bind(host: str, settings: Settings) -> None:
    """Refuse to listen beyond loopback without a token that is hard to guess."""
    token = settings.token.get_secret_value() if settings.token else ""
    if not _is_loopback(host) and len(token) < _LEAST_TOKEN_LENGTH:
        raise Refusal(
            f"Other machines can reach {host}. Set AICLEAN_TOKEN to a secret of at least {_LEAST_TOKEN_LENGTH} "
            "characters, or serve on 127.0.0.1.",
            f"其他计算机可以访问 {host}。请把 AICLEAN_TOKEN 设为至少 {_LEAST_TOKEN_LENGTH} 个字符的口令，"
            "或改用 127.0.0.1。",
        )


def is_token(offered: str, settings: Settings) -> bool:
    return settings.token is not None and _same(offered, settings.token.get_secret_value())


def session_key(settings: Settings) -> str:
    """What a signed-in browser holds in place of the token."""
    token = settings.token.get_secret_value() if settings.token else ""
    return hmac.new(token.encode(), SESSION_COOKIE.encode(), hashlib.sha256).hexdigest()


class Guard:
    """Checks each request before its body is read, and puts the protective headers on each reply."""

    def __init__(self, app: ASGIApp, settings: Settings, refuse: Callable[[Request, Exception], Response]) -> None:
        self._app, self._settings, self._refuse = app, settings, refuse
        named = [socket.gethostname(), *settings.allowed_hosts.split(",")]
        self._own_names = {name.strip().lower() for name in named} - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(PROTECTIVE_HEADERS)
                # Case data must not stay behind in a browser's cache.
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            await send(message)

        request = Request(scope)
        refusal = self._foreign_host(request) or _foreign_origin(request) or self._no_token(request)
        await (self._refuse(request, refusal) if refusal else self._app)(scope, receive, send_protected)

    def _foreign_host(self, request: Request) -> Refusal | None:
        """A foreign name that resolves to this machine would let that name's site read the page."""
        host = _host_name(request.headers.get("host", ""))
        if self._settings.token:
            allowed = _is_loopback(host) or _address(host) is not None or host in self._own_names
        else:
            allowed = _is_loopback(host) and (request.client is None or _is_loopback(request.client.host))
        if allowed:
            return None
        return Forbidden(
            "aiclean is not served at this address. Use 127.0.0.1, or set AICLEAN_TOKEN and AICLEAN_ALLOWED_HOSTS.",
            "aiclean 不在此地址提供服务。请使用 127.0.0.1，或设置 AICLEAN_TOKEN 和 AICLEAN_ALLOWED_HOSTS。",
        )

    def _no_token(self, request: Request) -> Refusal | None:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if (
            self._settings.token is None
            or request.scope["path"].startswith(_OPEN_PATHS)
            or (scheme.lower() == "bearer" and is_token(offered, self._settings))
            or _same(request.cookies.get(SESSION_COOKIE, ""), session_key(self._settings))
        ):
            return None
        return Unauthorised(
            "Sign in, or send the header `Authorization: Bearer <AICLEAN_TOKEN>`.",
            "请先登录，或发送请求头 `Authorization: Bearer <AICLEAN_TOKEN>`。",
        )


def _foreign_origin(request: Request) -> Refusal | None:
    """Another site may link to the page, and do nothing else."""
    headers, origin = request.headers, request.headers.get("origin")
    linked = request.method == "GET" and headers.get("sec-fetch-mode") == "navigate"
    own_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    if (own_site or linked) and (origin is None or origin.partition("://")[2].lower() == headers["host"].lower()):
        return None
    return Forbidden("Requests from other sites are refused.", "已拒绝来自其他网站的请求。")


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host.strip("[]"))
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _same(offered: str, expected: str) -> bool:
    return hmac.compare_digest(offered.encode(), expected.encode())
