"""Any program that reads a brief on standard input and prints a JSON reply."""

from typing import Any

from remit.agents import logins, mcp, program
from remit.agents.base import Call, Environment, Launch, Progress, Reader
from remit.agents.events import ended, no_reply
from remit.agents.last_object import LastObject
from remit.rules.settings import Agent
from remit.rules.values import Tokens


def discover(host: Environment) -> dict[str, Agent]:
    return {}


def login(agent: Agent, host: Environment) -> str:
    program.locate(agent, host)
    return "no login"


def launch(call: Call) -> Launch:
    located = program.locate(call.agent, call.host)
    env = program.passed(call.agent, call.host)
    if call.mcp_servers:
        logins.write_private(call.folder, {"mcp.json": mcp.as_json(call.mcp_servers)})
        env["REMIT_MCP_CONFIG"] = str(call.folder_inside / "mcp.json")
    return Launch(located.argv, env, located.read, logins.secrets(env))


def reader(call: Call) -> Reader:
    return CommandReader(call)


class CommandReader:
    def __init__(self, call: Call) -> None:
        self.progress = Progress(model=call.agent.model)
        self._schema = call.schema
        self._output = LastObject()
        self._last_line = ""

    def feed(self, line: str) -> None:
        self._output.feed(line)
        self._last_line = line.strip()[-200:] or self._last_line
        self.progress.finished = self._output.at_end and self._is_reply(self._output.found)

    def close(self, exit_code: int | None, stderr: str) -> None:
        last_object = self._output.found
        if last_object is not None:
            self._take_usage(last_object.get("usage"))
        if exit_code or (exit_code is None and not self._is_reply(last_object)):
            self.progress.failure = ended(exit_code, stderr)
        elif last_object is None:
            self.progress.failure = no_reply(self._last_line)
        else:
            self.progress.reply = {key: value for key, value in last_object.items() if key != "usage"}

    def _is_reply(self, last_object: dict[str, Any] | None) -> bool:
        """Tells a reply from a line of a JSON log."""
        if last_object is None:
            return False
        if required := self._schema.get("required"):
            return all(key in last_object for key in required)
        properties = self._schema.get("properties", {})
        telling_keys = ("items", "question") if "items" in properties else properties
        return any(key in last_object for key in telling_keys)

    def _take_usage(self, usage: object) -> None:
        if not isinstance(usage, dict):
            return
        sane = {key: value for key, value in usage.items() if type(value) in (int, float) and 0 <= value < 1e12}
        if "cost_usd" in sane:
            self.progress.cost_usd = float(sane["cost_usd"])
        counts = {key: value for key, value in sane.items() if isinstance(value, int)}
        if counts.keys() & {"input_tokens", "output_tokens"}:
            self.progress.tokens = Tokens(input=counts.get("input_tokens", 0), output=counts.get("output_tokens", 0))
