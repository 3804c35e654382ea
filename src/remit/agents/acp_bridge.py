"""Makes a seat of an agent that speaks the Agent Client Protocol: a brief goes in, and its messages come out.

This runs in the sandbox, where Remit's packages are hidden, so it may import only the standard library.
Its arguments are a JSON object, then the agent's command. The object holds `denied` (kinds of tool), `options` (values
by category), `unsafe` (for each glob, a pattern that no such file of the checkout may hold) and `mcp` (a file that
lists servers).
"""

import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

PROTOCOL = 1
NO_SUCH_METHOD = -32601


class Failed(Exception):
    """Holds a JSON-RPC error."""


class Client:
    def __init__(self, agent: "subprocess.Popen[bytes]", denied: list[str]) -> None:
        assert agent.stdin and agent.stdout
        self._to = agent.stdin
        self._from = agent.stdout
        self._denied = denied
        self._kinds: dict[str, str] = {}

    def ask(self, method: str, **params: Any) -> Any:
        """Send a request, and return its result. Only one is open at a time, so the method's name serves as its id."""
        self._send(id=method, method=method, params=params)
        for line in self._from:
            try:
                message = json.loads(line)
            except ValueError:
                continue
            match message:
                case {"method": "session/update", "params": {"update": dict(update)}}:
                    if "toolCallId" in update and update.get("kind"):
                        self._kinds[update["toolCallId"]] = update["kind"]
                    say(update=update)
                case {"method": "session/request_permission", "id": key, "params": dict(request)}:
                    self._send(id=key, result={"outcome": self._permit(request)})
                case {"method": _, "id": key}:
                    self._send(id=key, error={"code": NO_SUCH_METHOD, "message": "Method not found"})
                case {"error": error} if error:
                    raise Failed(error)
                case {"id": key, "result": result} if key == method:
                    return result
        raise EOFError

    def _permit(self, request: dict[str, Any]) -> dict[str, str]:
        call = request["toolCall"]
        allowed = (call.get("kind") or self._kinds.get(call["toolCallId"])) not in self._denied
        # Some agents announce a call only by asking for it.
        say(update=call | {"sessionUpdate": "tool_call", "status": "pending" if allowed else "failed"})
        preferred = ("allow_once", "allow_always") if allowed else ("reject_once", "reject_always")
        for kind in preferred:
            for option in request["options"]:
                if option["kind"] == kind:
                    return {"outcome": "selected", "optionId": option["optionId"]}
        return {"outcome": "cancelled"}

    def _send(self, **message: Any) -> None:
        self._to.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._to.flush()


def say(**event: Any) -> None:
    sys.stdout.write(json.dumps(event) + "\n")
    sys.stdout.flush()


def converse(client: Client, brief: str, wanted: dict[str, str], servers: Any) -> Any:
    version = client.ask("initialize", protocolVersion=PROTOCOL, clientCapabilities={})["protocolVersion"]
    if version != PROTOCOL:
        raise Failed({"unfit": f"The agent speaks version {version} of ACP, and Remit speaks version {PROTOCOL}."})
    session = client.ask("session/new", cwd=str(Path.cwd()), mcpServers=servers)
    session_id = session["sessionId"]
    options = session.get("configOptions") or []
    for category, value in wanted.items():
        name = next((option["id"] for option in options if option.get("category") == category), None)
        if name is None:
            raise Failed({"unfit": f"The agent offers no choice of {category}, so it cannot be set to {value}."})
        options = client.ask("session/set_config_option", sessionId=session_id, configId=name, value=value)[
            "configOptions"
        ]
    say(options=options)
    return client.ask("session/prompt", sessionId=session_id, prompt=[{"type": "text", "text": brief}])


def main() -> int:
    instructions = json.loads(sys.argv[1])
    brief = sys.stdin.buffer.read().decode()
    for glob, pattern in instructions["unsafe"].items():
        for file in Path().glob(glob):
            if file.is_file() and re.search(pattern.encode(), file.read_bytes()):
                say(error={"unfit": f"The agent would run code from {file}, and no setting prevents that."})
                return 0
    servers = json.loads(Path(instructions["mcp"]).read_bytes())
    agent = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    try:
        say(result=converse(Client(agent, instructions["denied"]), brief, instructions["options"], servers))
    except Failed as failed:
        say(error=failed.args[0])
    except (EOFError, BrokenPipeError):
        with suppress(subprocess.TimeoutExpired):
            return agent.wait(5)
        return 1
    finally:
        agent.kill()
    return 0


if __name__ == "__main__":
    sys.exit(main())
