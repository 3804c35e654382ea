"""Reads Claude Code's stream-json output."""

from typing import Any

from remit.agents.events import EventReader, api_failure, no_reply
from remit.rules.values import Failure, Tokens, ToolCall
from remit.rules.words import short

STREAM_NAMES = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
RESULT_NAMES = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
SUBJECTS = ("command", "file_path", "notebook_path", "pattern", "url", "query")


class ClaudeReader(EventReader):
    def __init__(self) -> None:
        super().__init__()
        self._running: set[str] = set()
        self._usages: list[dict[str, int]] = []
        self._error = ""
        self._until: float | None = None

    def take(self, event: Any) -> None:
        match event:
            case {"type": "system", "subtype": "init", "session_id": str(id)}:
                self.progress.conversation = id
                servers = event.get("mcp_servers") or ()
                failed = [server["name"] for server in servers if server["status"] == "failed"]
                self.progress.failed_servers = tuple(failed)
            case {"type": "stream_event", "event": {"type": "message_start", "message": {"usage": dict(usage)}}}:
                self._usages.append(usage)
                self.progress.tokens = _tokens(self._usages, STREAM_NAMES)
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": {"output_tokens": int(count)}}}:
                self._usages[-1]["output_tokens"] = count
                self.progress.tokens = _tokens(self._usages, STREAM_NAMES)
            case {"type": "assistant", "message": {"model": "<synthetic>"}}:
                self._error = str(event.get("error", ""))
            case {"type": "assistant", "message": {"model": str(model), "content": list(blocks)}}:
                self.progress.model = model
                for block in blocks:
                    if block["type"] == "tool_use" and block["name"] != "StructuredOutput":
                        self._start(block)
            case {"type": "user", "message": {"content": list(blocks)}}:
                self._running -= {block.get("tool_use_id") for block in blocks}
                self.progress.busy = bool(self._running)
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": int(until)}}:
                self._until = until
            case {"type": "result"}:
                self.finish(self._outcome(event))
                self._settle_usage(event)

    def _start(self, block: dict[str, Any]) -> None:
        subject = next((block["input"][key] for key in SUBJECTS if key in block["input"]), "")
        self.progress.tools.append(ToolCall(name=block["name"], summary=short(str(subject))))
        self._running.add(block["id"])
        self.progress.busy = True

    def _outcome(self, result: dict[str, Any]) -> dict[str, Any] | Failure:
        text = str(result.get("result") or " ".join(result.get("errors") or []) or result.get("subtype"))
        reply = result.get("structured_output")
        if isinstance(reply, dict):
            return reply
        if not result.get("is_error") or result.get("subtype") == "error_max_structured_output_retries":
            return no_reply(text)
        if result.get("subtype") == "error_max_budget_usd":
            return Failure(kind="balance", text=short(text))
        return api_failure(text, codes=f"{self._error} status {result.get('api_error_status')}", until=self._until)

    def _settle_usage(self, result: dict[str, Any]) -> None:
        # After an error `usage` misses the last request; `modelUsage` does not.
        if usages := list(result["modelUsage"].values()):
            self.progress.tokens = _tokens(usages, RESULT_NAMES)
            # Claude Code makes up a price for a model that it does not know.
            if all(usage.get("costBasis") != "unknown" for usage in usages):
                self.progress.cost_usd = float(result["total_cost_usd"])


def _tokens(usages: list[dict[str, int]], names: tuple[str, ...]) -> Tokens:
    fresh, read, written, output = (sum(usage.get(name) or 0 for usage in usages) for name in names)
    return Tokens(input=fresh, cache_read=read, cache_write=written, output=output)
