"""The app holds case data, so it answers only the browser that has its token, and only its own forms."""

import hmac
from secrets import token_urlsafe
from typing import Any

from flask import Flask, Response, abort, redirect, request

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
    cookie = f"evidstat-{port}"  # a browser does not keep cookies apart by port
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
                "that "
                "it printed, or start evidstat again and it will open the page for you.",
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


def _is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
