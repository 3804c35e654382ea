"""Reads the output of `codex exec --json`."""

import json
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from remit.agents.events import EventReader, api_failure, no_reply
from remit.rules.values import Failure, Tokens, ToolCall
from remit.rules.words import short


class CodexReader(EventReader):
    def __init__(self, model: str | None) -> None:
        super().__init__()
        self.progress.model = model
        self._seen: set[str] = set()
        self._running: set[str] = set()
        self._last_message = ""

    def take(self, event: Any) -> None:
        match event:
            case {"type": "thread.started", "thread_id": str(id)}:
                self.progress.conversation = id
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                self._last_message = text
            case {"type": "item.completed", "item": {"type": "error", "message": str(message)}}:
                if rerouted := re.match(r"model rerouted: \S+ -> (\S+)", message):
                    self.progress.model = rerouted[1]
            case {"type": "item.started" | "item.completed" as stage, "item": {"id": str(key)} as item}:
                if call := _tool_call(item):
                    self._track(key, call, running=stage == "item.started")
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.finish(api_failure(message, until=_until(message)))
            case {"type": "turn.completed"}:
                self.finish(_reply(self._last_message))
                self.progress.tokens = _tokens(event["usage"])

    def _track(self, key: str, call: ToolCall, running: bool) -> None:
        if key not in self._seen:
            self._seen.add(key)
            self.progress.tools.append(call)
        if running:
            self._running.add(key)
        else:
            self._running.discard(key)
        self.progress.busy = bool(self._running)


def _tool_call(item: Any) -> ToolCall | None:
    match item:
        case {"type": "command_execution", "command": str(command)}:
            return ToolCall(name="shell", summary=short(command))
        case {"type": "file_change", "changes": list(changes)}:
            return ToolCall(name="apply_patch", summary=short(", ".join(change["path"] for change in changes)))
        case {"type": "web_search", "query": str(query)} if query:
            return ToolCall(name="web_search", summary=short(query))
        case {"type": "mcp_tool_call", "server": str(server), "tool": str(tool)}:
            return ToolCall(name=tool, summary=server)
    return None


def _reply(message: str) -> dict[str, Any] | Failure:
    """Codex passes the schema on, but does not hold the answer to it."""
    with suppress(ValueError):
        reply = json.loads(message)
        if isinstance(reply, dict):
            return reply
    return no_reply(message)


def _tokens(usage: dict[str, int]) -> Tokens:
    read = usage.get("cached_input_tokens", 0)
    written = usage.get("cache_write_input_tokens", 0)
    fresh = max(usage["input_tokens"] - read - written, 0)
    return Tokens(input=fresh, cache_read=read, cache_write=written, output=usage["output_tokens"])


def _until(message: str) -> float | None:
    """Codex gives the end of a limit only in words, cut to the minute, and with no date if it is today."""
    match = re.search(r"again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)", message)
    if match is None:
        return None
    day = f"{match[1]} {match[2]}" if match[1] else f"{datetime.now():%b %d %Y}"
    try:
        return datetime.strptime(f"{day} {match[3]}", "%b %d %Y %I:%M %p").timestamp() + 60
    except ValueError:
        return None
