"""Lets in only the operator's own browser, and tells it to trust nothing but this server.

The token is the first part of every path. A cookie would be sent to every other port of this
machine as well, and would let their pages act in the operator's name.
"""

from __future__ import annotations

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mathstation.web.rendering import POLICY

MOST_BYTES = 128 << 20
# Any port, since a tunnel may arrive by another.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_OWN = "'self'"
_HEADERS = {
    "content-security-policy": (
        f"{POLICY.format(_OWN)}; connect-src {_OWN}; form-action {_OWN}; frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope)
        await (PlainTextResponse(*refusal) if refusal else self._app)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> tuple[str, int] | None:
        headers = Headers(scope=scope)
        host, given = headers.get("host", ""), scope["path"][1:].partition("/")[0]
        if not _LOOPBACK.fullmatch(host):
            return "This server answers only as 127.0.0.1 or localhost.", 403
        if not secrets.compare_digest(given.encode(errors="replace"), self._token):
            return "Open the whole address that `mathstation serve` printed.", 403
        reads, own = scope["method"] in ("GET", "HEAD"), f"http://{host}"
        if headers.get("origin", own if reads else None) != own:
            return "Only the dashboard's own pages may ask this.", 403
        if reads:
            return None
        if "transfer-encoding" in headers or "content-length" not in headers:
            return "A request must state its length.", 411
        if int(headers["content-length"]) > MOST_BYTES:
            return f"A request may have at most {MOST_BYTES >> 20} MB.", 413
        return None
