"""Reads what the bridge prints of an ACP agent.

The presets' programs do not tell when a limit ends, and a swapped model may go unreported. An unusually worded error
counts as a crash.
"""

import json
from typing import Any

from remit.agents.events import EventReader, api_failure, no_reply
from remit.agents.last_object import MAX_CHARACTERS, LastObject
from remit.rules.values import Failure, Tokens, ToolCall
from remit.rules.words import short

NEEDS_LOGIN = -32000
SUBJECTS = ("command", "filePath", "file_path", "pattern", "url", "query")


class AcpReader(EventReader):
    def __init__(self, model: str | None, counts_tokens: bool) -> None:
        super().__init__()
        self.progress.model = model
        self._counts_tokens = counts_tokens
        self._index_of_call: dict[str, int] = {}
        self._running: set[str] = set()
        self._chunks: list[str] = []
        self._size = 0

    def take(self, event: Any) -> None:
        match event:
            case {"update": {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}}:
                self._size += len(text)
                if text and self._size <= MAX_CHARACTERS:
                    self._chunks.append(text)
            case {"update": {"sessionUpdate": "tool_call" | "tool_call_update", "toolCallId": str(key)} as call}:
                self._track(key, call)
            # A model with no known price is reported as free.
            case {"update": {"cost": {"currency": "USD", "amount": int(cost) | float(cost)}}} if 0 < cost < 1e12:
                self.progress.cost_usd = float(cost)
            case {"options": list(options)}:
                models = (str(option["currentValue"]) for option in options if option.get("category") == "model")
                self.progress.model = next(models, self.progress.model)
            case {"error": {"unfit": str(text)}}:
                advice = "Change that, or give the role another agent under [roles]."
                self.finish(Failure(kind="setup", text=f"{short(text)} {advice}"))
            case {"error": {"code": code, "message": str(message)} as error}:
                details = f" {json.dumps(error['data'])}" if error.get("data") else ""
                # Gemini CLI gives the HTTP status as the code.
                codes = "authentication" if code == NEEDS_LOGIN else f"status {code}"
                self.finish(api_failure(message + details, codes=codes))
            case {"result": dict(result)}:
                self.finish(self._outcome(result.get("stopReason")))
                self._settle_usage(result)

    def _track(self, key: str, call: dict[str, Any]) -> None:
        tools = self.progress.tools
        if key not in self._index_of_call:
            tools.append(
                ToolCall(name=short(str(call.get("kind", "other"))), summary=short(str(call.get("title", ""))))
            )
            self._index_of_call[key] = len(tools) - 1
            self._running.add(key)
            # The reply is what follows the last tool call.
            self._chunks = []
            self._size = 0
        if call.get("status") in ("completed", "failed"):
            self._running.discard(key)
        self.progress.busy = bool(self._running)
        arguments = call.get("rawInput") or {}
        subject = next((arguments[name] for name in SUBJECTS if name in arguments), None)
        if subject:
            index = self._index_of_call[key]
            tools[index] = tools[index].but(summary=short(str(subject)))

    def _outcome(self, reason: object) -> dict[str, Any] | Failure:
        if reason != "end_turn":
            return Failure(kind="invalid", text=f"The agent stopped before it replied: {short(str(reason))}.")
        text = "".join(self._chunks)
        last_object = LastObject()
        for line in text.split("\n"):
            last_object.feed(line)
        if last_object.found is None or self._size > MAX_CHARACTERS:
            return no_reply(text)
        return last_object.found

    def _settle_usage(self, result: dict[str, Any]) -> None:
        match result:
            case {"_meta": {"quota": {"model_usage": [*_, {"model": str(model)}]}}}:
                self.progress.model = model
        if self._counts_tokens and (usage := result.get("usage")):
            read = usage.get("cachedReadTokens") or 0
            written = usage.get("cachedWriteTokens") or 0
            # Agents differ on whether the input includes the cache. The total tells.
            cache_is_apart = usage["totalTokens"] >= usage["inputTokens"] + read + written + usage["outputTokens"]
            fresh = usage["inputTokens"] if cache_is_apart else max(usage["inputTokens"] - read - written, 0)
            output = usage["outputTokens"] + (usage.get("thoughtTokens") or 0)
            self.progress.tokens = Tokens(input=fresh, cache_read=read, cache_write=written, output=output)
