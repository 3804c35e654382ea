"""A stand-in for a model's server, on loopback, so that an agent program can be put to work at no cost.

It asks for one shell command, if it was given one, and then says OK.
"""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Events = list[dict[str, Any]]

_CALL = "call_of_the_stand_in"


def _anthropic(command: str | None, request: str) -> Events:
    usage = {"input_tokens": 0, "output_tokens": 0}
    message = {"id": "msg", "type": "message", "role": "assistant", "model": "none", "content": [], "usage": usage}
    block: dict[str, Any] = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "OK"}
    if command:
        block = {"type": "tool_use", "id": _CALL, "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if command else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(command: str | None, request: str) -> Events:
    """Some of Codex's models call tools directly, and the others through JavaScript."""
    arguments = json.dumps({"cmd": command})
    item: dict[str, Any] = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "OK"}]}
    if command and any(tool.get("name") == "exec_command" for tool in json.loads(request).get("tools") or ()):
        item = {"type": "function_call", "call_id": _CALL, "name": "exec_command", "arguments": arguments}
    elif command:
        script = f"text(await tools.exec_command({arguments}))"
        item = {"type": "custom_tool_call", "call_id": _CALL, "name": "exec", "input": script}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


def _completions(command: str | None, request: str) -> Events:
    function = {"name": "bash", "arguments": json.dumps({"command": command, "description": "A trial"})}
    call = {"index": 0, "id": _CALL, "type": "function", "function": function}
    delta = {"role": "assistant", **({"tool_calls": [call]} if command else {"content": "OK"})}
    return [{"choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls" if command else "stop"}]}]


def _gemini(command: str | None, request: str) -> Events:
    call = {"functionCall": {"id": _CALL, "name": "run_shell_command", "args": {"command": command}}}
    content = {"role": "model", "parts": [call if command else {"text": "OK"}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


_FORMATS: dict[str, Callable[[str | None, str], Events]] = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/completions": _completions,
    ":streamGenerateContent": _gemini,
}


def _frame(event: dict[str, Any]) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class StandIn(ThreadingHTTPServer):
    def __init__(self, command: str | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.command = command

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Yields its URL."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        with self:
            try:
                yield f"http://127.0.0.1:{self.server_address[1]}"
            finally:
                self.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_GET(self) -> None:
        # With this status Codex gives up on WebSocket at once.
        self._answer(426 if "upgrade" in self.headers else 404)

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers.get("content-length", 0))).decode(errors="replace")
        path = self.path.partition("?")[0]
        speak = next((speak for ending, speak in _FORMATS.items() if path.endswith(ending)), None)
        if speak is None:
            self._answer(404)
            return
        command = self.server.command
        self.server.command = None
        events = speak(command, request)
        self._answer(200, "".join(map(_frame, events)).encode())

    def _answer(self, status: int, body: bytes = b"") -> None:
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", "text/event-stream")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
