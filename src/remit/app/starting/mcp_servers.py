"""Proof that each MCP server answers, before a seat is paid for that would have to do without it."""

import json
import os

from remit.agents import mcp
from remit.app.starting.preflight import Line, Say
from remit.errors import Refusal
from remit.rules.settings import McpServer
from remit.rules.words import short
from remit.sandbox.process import Watch
from remit.store.redaction import Redactor
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import workspace

SECONDS = 90

_ENDED = "remit: the server has ended"
_GREETING = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "remit", "version": "1"}},
}
# A server may end as soon as its input does, so that is held open.
_HOLDING_ITS_INPUT = f'{{ cat; sleep {SECONDS}; }} | {{ "$@"; echo "{_ENDED}"; }}'


def greet(spec: WorkspaceSpec, commit: str, redactor: Redactor, say: Say) -> None:
    for name, written in spec.settings.mcp.items():
        granted = mcp.granted(spec.settings.but(mcp={name: written}), written.roles[0], os.environ)
        server = granted.servers[name]
        redactor.learn(granted.secrets)
        trouble = _greet_an_address(server) if server.url else _greet_a_program(spec, commit, server, granted)
        if trouble:
            fix = f"Mend [mcp.{name}] in .remit/config.toml."
            if server.command:
                fix += " If it lacks a file of yours, list that in read under [sandbox]."
            raise Refusal(f"The MCP server {name} does not answer: {short(redactor.text(trouble), 400)}", fix)
        say(Line("MCP", f"{name} answers; granted to {', '.join(server.roles)}"))


def _greet_a_program(spec: WorkspaceSpec, commit: str, server: McpServer, granted: mcp.Granted) -> str | None:
    output: list[str] = []

    def has_answered() -> bool:
        return any('"protocolVersion"' in line and '"result"' in line for line in output)

    watch = Watch(SECONDS, cancelled=lambda: has_answered() or _ENDED in output, on_line=output.append)
    with workspace(spec, commit) as space:
        ran = space.run(
            ["/bin/sh", "-c", _HOLDING_ITS_INPUT, "mcp", *server.command],
            watch,
            network=spec.reach(granted.hosts),
            env=server.env,
            read=granted.read,
            stdin=json.dumps(_GREETING).encode() + b"\n",
        )
    if has_answered():
        return None
    last_words = [line for line in (*output, *ran.errors.splitlines()) if line.strip() and line != _ENDED]
    if last_words:
        return " ".join(last_words[-2:])
    return "it ended" if _ENDED in output else f"it was silent for {SECONDS} s"


def _greet_an_address(server: McpServer) -> str | None:
    import httpx

    accepted = {"accept": "application/json, text/event-stream"}
    try:
        with httpx.stream("POST", server.url or "", json=_GREETING, headers=accepted, timeout=20) as answer:
            return f"it says {answer.status_code} {answer.reason_phrase}" if answer.is_error else None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return str(error) or type(error).__name__
