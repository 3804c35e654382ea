"""A scripted model server that speaks Anthropic Messages, OpenAI Responses, chat completions and Gemini.

A script is a list of conversations. The first whose `when` strings are all in the request's system prompt or user
text answers:

    {"when": ["builder"], "steps": [{"shell": "make"}, {"reply": {...}}], "served_model": "m"}
    {"when": [], "fail": {"status": 429, "headers": {...}, "body": {...}}}

A step is `shell`, `write` ({"path", "text"}), `read`, `reply`, `text`, or `tool`
with its `arguments`. The last step repeats. The step is chosen by counting the model's turns since the last
message that begins with a brief's goal, so retries, parallel and continued seats do not disturb one another.

A conversation can also be limited to requests that carry a `key`, to those from its `turn` on, or to so many `times`.
A `fail` with `resets_in` is a usage limit that ends so many seconds later.
An entry `{"renews_to": TOKEN, "certificate": FILE}` is no conversation: it lets Claude Code renew a subscription.
"""

import json
import ssl
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT, CACHE_READ, CACHE_WRITE, OUTPUT = 100, 1000, 200, 50
"""The tokens that every answer reports."""

NO_MATCH = {"fail": {"status": 400, "body": {"error": {"message": "no scripted conversation matches this request"}}}}


def user_text(body):
    """What the user said, without tool results."""
    texts = []
    for message in _history(body):
        if message.get("role") == "user":
            content = message.get("content") or message.get("parts", [])
            texts += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    return "\n".join(texts)


def _history(body):
    return body.get("messages") or body.get("input") or body.get("contents") or []


def _turns(body):
    calls = ("function_call", "custom_tool_call")
    turns = 0
    for entry in _history(body):
        turns += entry.get("role") in ("assistant", "model") or entry.get("type") in calls
        if user_text({"messages": [entry]}).startswith("# Goal\n"):
            turns = 0
    return turns


def _fresh(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def _anthropic(step, model, body):
    match step:
        case {"shell": command}:
            tool, arguments = "Bash", {"command": command}
        case {"write": {"path": path, "text": text}}:
            tool, arguments = "Write", {"file_path": path, "content": text}
        case {"read": path}:
            tool, arguments = "Read", {"file_path": path}
        case {"reply": reply}:
            tool, arguments = "StructuredOutput", reply
        case {"tool": tool, "arguments": arguments}:
            pass
        case _:
            tool, arguments = None, None
    if tool:
        block = {"type": "tool_use", "id": _fresh("toolu"), "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["text"]}
    usage = {
        "input_tokens": INPUT,
        "cache_read_input_tokens": CACHE_READ,
        "cache_creation_input_tokens": CACHE_WRITE,
        "output_tokens": 1,
    }
    message = {"id": _fresh("msg"), "type": "message", "role": "assistant", "model": model, "content": []}
    stop = {"stop_reason": "tool_use" if tool else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT}},
        {"type": "message_stop"},
    ]


def _said(step):
    return json.dumps(step["reply"]) if "reply" in step else step["text"]


def _codex_call(tool, arguments, body):
    """Some Codex models call tools directly; the others write JavaScript for the one tool `exec`."""
    call = {"call_id": _fresh("call"), "name": tool}
    if not any(offered.get("name") == "exec_command" for offered in body.get("tools") or []):
        script = f'// @exec: {{"yield_time_ms": 30000}}\ntext(await tools.{tool}({json.dumps(arguments)}))'
        return call | {"type": "custom_tool_call", "name": "exec", "input": script}
    if isinstance(arguments, str):
        return call | {"type": "custom_tool_call", "input": arguments}
    return call | {"type": "function_call", "arguments": json.dumps(arguments)}


def _openai(step, model, body):
    match step:
        case {"shell": command}:
            item = _codex_call("exec_command", {"cmd": command, "yield_time_ms": 30000}, body)
        case {"read": path}:
            item = _codex_call("exec_command", {"cmd": f"cat {path}"}, body)
        case {"write": {"path": path, "text": text}}:
            lines = "".join(f"+{line}\n" for line in text.splitlines())
            item = _codex_call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n", body)
        case {"tool": tool, "arguments": arguments}:
            item = _codex_call(tool, arguments, body)
        case _:
            content = [{"type": "output_text", "text": _said(step)}]
            item = {"type": "message", "id": _fresh("msg"), "role": "assistant", "content": content}
    usage = {
        "input_tokens": INPUT + CACHE_READ + CACHE_WRITE,
        "input_tokens_details": {"cached_tokens": CACHE_READ, "cache_write_tokens": CACHE_WRITE},
        "output_tokens": OUTPUT,
        "total_tokens": INPUT + CACHE_READ + CACHE_WRITE + OUTPUT,
    }
    response = {"id": _fresh("resp"), "model": model}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def _function(step, shell, write, read, path_name):
    match step:
        case {"shell": command}:
            return shell, {"command": command, "description": "A step"}
        case {"write": {"path": path, "text": text}}:
            return write, {path_name: path, "content": text}
        case {"read": path}:
            return read, {path_name: path}
        case {"tool": tool, "arguments": arguments}:
            return tool, arguments
    return None, None


def _chat(step, model, body):
    """With OpenCode's names for the tools."""
    name, arguments = _function(step, "bash", "write", "read", "filePath")
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"index": 0, "id": _fresh("call"), "type": "function", "function": function}
    delta = {"role": "assistant"} | ({"tool_calls": [call]} if name else {"content": _said(step)})
    usage = {
        "prompt_tokens": INPUT + CACHE_READ,
        "prompt_tokens_details": {"cached_tokens": CACHE_READ},
        "completion_tokens": OUTPUT,
    }
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if name else "stop"}
    return [{"id": _fresh("chat"), "model": model, "choices": [choice], "usage": usage}]


def _gemini(step, model, body):
    name, arguments = _function(step, "run_shell_command", "write_file", "read_file", "file_path")
    part = {"functionCall": {"id": _fresh("call"), "name": name, "args": arguments}} if name else {"text": _said(step)}
    usage = {
        "promptTokenCount": INPUT + CACHE_READ,
        "cachedContentTokenCount": CACHE_READ,
        "candidatesTokenCount": OUTPUT,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}]


FORMATS = {"messages": _anthropic, "responses": _openai, "completions": _chat, "streamGenerateContent": _gemini}


def _usage_limit(seconds):
    """Claude Code reads the headers, and Codex the body."""
    end = int(time.time()) + seconds
    unified = {"status": "rejected", "reset": end, "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in unified.items()}
    body = {"type": "error", "error": {"type": "usage_limit_reached", "message": "No.", "resets_at": end}}
    return {"status": 429, "headers": headers, "body": body}


def _frame(event):
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


def _fits(conversation, request):
    system = "\n".join(block["text"] for block in request["body"].get("system", []))
    return (
        all(part in system + request["text"] for part in conversation.get("when", []))
        and conversation.get("key", "") in json.dumps(request["headers"])
        and conversation.get("turn", 0) <= _turns(request["body"])
        and conversation.get("times") != 0
        and "renews_to" not in conversation
    )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        # 426 sends Codex from WebSocket to HTTP at once; any other refusal is retried for seconds.
        self.answer(426 if "upgrade" in self.headers else 404, "{}")

    def do_CONNECT(self):
        """As a proxy, it is every server that its certificate names."""
        self.server.tunnels.append(self.path)
        if self.server.tls is None:
            return self.answer(502, "{}")
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with suppress(OSError), self.server.tls.wrap_socket(self.connection, server_side=True) as inside:
            Handler(inside, self.client_address, self.server)
        self.close_connection = True
        return None

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        if path.endswith("/oauth/token"):
            return self.renew(json.loads(raw))
        speak = FORMATS.get(path.replace(":", "/").rpartition("/")[2])
        if speak is None:
            return self.answer(404, "{}")
        # Codex compresses with zstd under a subscription. Such a request counts as having no text and no turns.
        body = {} if "content-encoding" in self.headers else json.loads(raw)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = {"path": path, "headers": headers, "body": body, "text": user_text(body), "at": time.time()}
        self.server.requests.append(request)
        conversation = next((each for each in self.server.conversations if _fits(each, request)), NO_MATCH)
        if "times" in conversation:
            conversation["times"] -= 1
        if fail := conversation.get("fail"):
            fail = _usage_limit(fail["resets_in"]) if "resets_in" in fail else fail
            return self.answer(fail["status"], json.dumps(fail.get("body", {})), fail.get("headers"))
        steps = conversation["steps"]
        served = conversation.get("served_model")
        events = speak(steps[min(_turns(body), len(steps) - 1)], served or body.get("model"), body)
        stream = "".join(_frame(event) for event in events)
        rerouted = {"openai-model": served} if served else {}
        return self.answer(200, stream, {"content-type": "text/event-stream"} | rerouted)

    def renew(self, body):
        """Claude Code's token server. It is slow, so a program that does not wait for it saves nothing."""
        self.server.requests.append({"path": self.path, "headers": {}, "body": body, "text": "", "at": time.time()})
        time.sleep(1)
        [token] = [each["renews_to"] for each in self.server.conversations if "renews_to" in each]
        renewed = {"access_token": token, "refresh_token": "NEXT", "expires_in": 86400, "scope": "user:inference"}
        return self.answer(200, json.dumps(renewed))

    def answer(self, status, text, headers=None):
        data = text.encode()
        self.send_response(status)
        for name, value in (
            {"content-type": "application/json", "content-length": len(data)} | (headers or {})
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    def __init__(self, conversations, port):
        super().__init__(("127.0.0.1", port), Handler)
        self.conversations = conversations
        self.requests, self.tunnels, self.tls = [], [], None
        for certificate in (each["certificate"] for each in conversations if "certificate" in each):
            self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.tls.load_cert_chain(certificate)
