"""The app holds case data, so it answers only the browser that has its token, and only its own forms."""

import hmac
from secrets import token_urlsafe
from typing import Any

from flask import Flask, Response, abort, redirect, request
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error
from werkzeug.http import parse_cookie

# A body this small stays in memory, so a form from before a restart can get the app's own answer.
_SMALL_BODY = 1 << 16
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "frame-src 'self'; form-action 'self'; frame-ancestors 'self'; base-uri 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def guard(app: Flask, token: str, port: int) -> None:
    """The `token` comes once in the address, and then in a cookie. Forms carry a second secret."""
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
    cookie = _cookie(port)
    form_secret = app.jinja_env.globals["form_secret"] = token_urlsafe(24)

    @app.before_request
    def admit() -> Any:
        if request.headers.get("Host", "").removesuffix(":80") not in hosts:
            abort(403, "evidstat answers only at its own address.")
        if request.endpoint == "static":  # the refusal needs its style, and these hold no data
            return None
        if request.method == "GET" and _is_same(request.args.get("token", ""), token):
            response = redirect("/" + request.path.lstrip("/\\") if request.endpoint else "/")
            response.set_cookie(cookie, token, httponly=True, samesite="Lax")
            return response
        if not _is_same(request.cookies.get(cookie, ""), token):
            abort(
                403,
                "This page needs the key that evidstat makes each time it starts. Open the whole address "
                "that it printed, or start evidstat again and it will open the page for you.",
            )
        if request.method not in ("GET", "HEAD"):
            is_own = (
                request.headers.get("Origin", f"http://{request.host}") == f"http://{request.host}"
            )
            if not (is_own and _is_same(request.form.get("secret", ""), form_secret)):
                abort(
                    403, "This form is from another site, or from before evidstat was last started."
                )
        return None

    @app.after_request
    def with_headers(response: Response) -> Response:
        for name, value in _HEADERS.items():
            if name == "Cache-Control" or name not in response.headers:
                response.headers[name] = value
        return response


def guarded_parser(token: str, port: int) -> type[HTTPRequestParser]:
    """waitress stores a whole body before the app sees it. This refuses a stranger's at its headers."""

    class Forbidden(Error):
        code, reason = 403, "Forbidden"

    class GuardedParser(HTTPRequestParser):
        completed: bool

        def received(self, data: bytes) -> int:
            taken = super().received(data)
            is_large = self.chunked or self.content_length > _SMALL_BODY
            if self.headers_finished and is_large and not (self.completed or self.is_own()):
                self.error = Forbidden("Open the address that evidstat printed.")
                self.completed = True
                self.expect_continue = False
            return taken

        def is_own(self) -> bool:
            host = f"http://{self.headers.get('HOST')}"
            given = parse_cookie(self.headers.get("COOKIE", "")).get(_cookie(port), "")
            return _is_same(given, token) and self.headers.get("ORIGIN", host) == host

    return GuardedParser


def _cookie(port: int) -> str:
    """A browser does not keep cookies apart by port."""
    return f"evidstat-{port}"


def _is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
