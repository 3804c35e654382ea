"""The board's routes, and the server on loopback."""

import mimetypes
import os
import secrets
import socket
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from remit.app.project import Project
from remit.app.serving.handover import Handover
from remit.app.starting import attachments
from remit.app.starting.preflight import Line
from remit.app.views import dossier
from remit.board import actions, pages
from remit.board.guard import Guard
from remit.errors import NoSuchBranch, Refusal
from remit.rules import keys
from remit.rules.text import safe

LONGEST_BODY = 2**20
FRESH_SECONDS = 30
"""A page also changes with no new fact, as when the Remit that followed a run is killed."""


@dataclass(frozen=True)
class Board:
    project: Project
    config: Path | None
    handover: Handover

    def page(self, request: Request) -> Response:
        ledger = self.project.ledger
        with self.handover.lock:
            version = f"{ledger.last_seq()}-{ledger.is_served()}-{time.time() // FRESH_SECONDS}"
            if request.headers.get("remit-version") == version:
                return Response(status_code=204)
            try:
                name = request.path_params.get("name", "")
                return HTMLResponse(pages.named(self.project, name, request.query_params, version))
            except Refusal as refusal:
                return HTMLResponse(pages.refused(self.project, _safe_to_show(refusal.in_a_form), version), 404)

    def preview(self, request: Request) -> Response:
        id = request.path_params["id"]
        name = request.path_params["name"]
        try:
            image = dossier.preview(self.project, id, name)
        except Refusal:
            image = None
        if image is None:
            return Response(status_code=404)
        return Response(image, media_type=mimetypes.guess_type(name)[0])

    async def decide(self, request: Request) -> Response:
        body = bytearray()
        longest = LONGEST_BODY
        if request.path_params["name"] == "request":
            # Attachments grow when they are encoded.
            longest += 2 * attachments.MOST_BYTES
        async for chunk in request.stream():
            body += chunk
            if len(body) > longest:
                return JSONResponse({"error": "That is too long for the board.\nGive it in the terminal."}, 413)
        form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
        return await run_in_threadpool(self._decide, request.path_params["name"], form)

    def _decide(self, name: str, form: dict[str, str]) -> Response:
        lines: list[Line] = []
        try:
            done = actions.act(self.project, self.config, name, form, lines.append)
        except NoSuchBranch as refusal:
            return JSONResponse({"error": _safe_to_show(refusal.in_a_form), "new_branch": form["onto"].strip()}, 409)
        except Refusal as refusal:
            return JSONResponse({"error": _safe_to_show(refusal.in_a_form)}, 409)
        if done.run:
            self.handover.carry_on(done.run)
        warnings = [_safe_to_show(f"{line.topic}: {line.text}") for line in lines if line.status != "ok"]
        return JSONResponse(
            {"said": _safe_to_show(done.message), "warnings": warnings, "go": done.run if done.is_new else None}
        )


def _safe_to_show(message: str) -> str:
    return safe(keys.hidden(message))


def listen(project: Project, config: Path | None, port: int) -> tuple[str, uvicorn.Server, Callable[[], None]]:
    """The link, the server, and a function that serves until the server is told to exit."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise Refusal(f"The board cannot listen on port {port}: {why}.", "Leave --port out for a free one.") from None
    board = Board(project, config, Handover(project))
    port = listener.getsockname()[1]
    secret = secrets.token_urlsafe(24)
    app = Starlette(
        routes=[
            Route("/", board.page),
            Route("/{name}", board.page),
            Route("/do/{name}", board.decide, methods=["POST"]),
            Route("/previews/{id}/{name}", board.preview),
            Mount("/static", StaticFiles(directory=pages.STATIC)),
        ]
    )
    app.router.redirect_slashes = False
    # The ledger is read before the link is printed, so that the link opens at once.
    pages.named(project, "", {}, "")
    # An access log would hold the secret.
    settings = uvicorn.Config(
        Guard(app, port, secret),
        access_log=False,
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    server = uvicorn.Server(settings)

    def serve() -> None:
        with closing(board.handover):
            server.run([listener])

    return f"http://127.0.0.1:{port}/{secret}/", server, serve
