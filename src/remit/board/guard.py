"""Who may talk to the board.

The secret is the first part of each path. A cookie would also be sent to any other port of this machine, where a
seat can listen. Pages link to each other relatively, so none of them holds the secret.
"""

import hmac
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@dataclass(frozen=True, repr=False)
class Guard:
    app: ASGIApp
    port: int
    secret: str

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host")
        origin = headers.get("origin")
        if host not in (f"127.0.0.1:{self.port}", f"localhost:{self.port}"):
            return "The board answers only at the address that it printed."
        if origin != f"http://{host}" and (origin is not None or scope["method"] not in ("GET", "HEAD")):
            return "The board takes requests only from its own pages."
        prefix = f"/{self.secret}/".encode()
        if not hmac.compare_digest(scope["raw_path"][: len(prefix)], prefix):
            return "Open the whole link that `remit board` printed. Each start makes a new one."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if objection := self._objection(scope):
            await PlainTextResponse(objection, 403)(scope, receive, with_headers)
        else:
            cut = len(self.secret) + 1
            inner = {**scope, "path": scope["path"][cut:], "raw_path": scope["raw_path"][cut:]}
            await self.app(inner, receive, with_headers)
