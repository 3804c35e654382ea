"""Any program that speaks the Agent Client Protocol. A preset adds one program's login and settings."""

import json
import os
import sys
from pathlib import Path
from typing import Protocol

from remit.agents import gemini, logins, mcp, opencode, program
from remit.agents.acp_events import AcpReader
from remit.agents.base import Call, Environment, Launch, Reader
from remit.agents.logins import Login
from remit.errors import Refusal
from remit.rules.grants import Grant
from remit.rules.settings import Agent


class Preset(Protocol):
    """A module that knows one ACP program."""

    COUNTS_TOKENS: bool
    """Whether the usage that the program reports is that of the whole seat."""

    @property
    def STAND_IN_MODEL(self) -> str | None:
        """The model to ask for when `doctor` tries the program against a stand-in. None if it cannot be tried."""

    def find(self, agent: Agent, host: Environment) -> Login:
        """Finds the owner's login, or raises a Refusal that says how to log in."""

    def prepare(self, call: Call) -> Launch:
        """Writes the seat's settings into `call.folder`. Returns the program's arguments, without its name."""

    def unsafe_files(self, call: Call) -> dict[str, str]:
        """Files that it would load from a checkout whatever its settings say. A seat does not start beside one.

        Each glob has an expression that the file's text must match, which is empty for any text.
        """


PRESETS: dict[str, Preset] = {"gemini": gemini, "opencode": opencode}
BRIDGE = Path(__file__).with_name("acp_bridge.py")


def discover(host: Environment) -> dict[str, Agent]:
    return {}


def login(agent: Agent, host: Environment) -> str:
    _locate(agent, host)
    return PRESETS[agent.preset].find(agent, host).how if agent.preset else "no login"


def launch(call: Call) -> Launch:
    agent = call.agent
    located = _locate(agent, call.host)
    preset = PRESETS[agent.preset].prepare(call) if agent.preset else Launch((), {})
    # A preset names the model in the program's settings.
    wanted = {"model": None if agent.preset else agent.model, "thought_level": agent.effort}
    instructions = {
        "denied": _denied(call.grant),
        "options": {name: value for name, value in wanted.items() if value},
        "unsafe": PRESETS[agent.preset].unsafe_files(call) if agent.preset else {},
        "mcp": str(call.folder_inside / "mcp.json"),
    }
    logins.write_private(call.folder, {"mcp.json": mcp.for_acp(call.mcp_servers)})
    python = os.path.realpath(sys.executable)
    bridge = program.locate(Agent(kind="command", command=(python, "-I", "-S", str(BRIDGE))), call.host)
    env = program.passed(agent, call.host) | preset.env
    argv = (*bridge.argv, json.dumps(instructions), *located.argv, *preset.argv)
    return Launch(
        argv, env, (*bridge.read, *located.read), logins.secrets(env, *preset.secrets), provider=preset.provider
    )


def reader(call: Call) -> Reader:
    agent = call.agent
    return AcpReader(agent.model, counts_tokens=PRESETS[agent.preset].COUNTS_TOKENS if agent.preset else True)


def _locate(agent: Agent, host: Environment) -> program.Program:
    if not (agent.preset or agent.command):
        raise Refusal(
            'An agent of kind "acp" names no program.', f"Give it a command or a preset: {', '.join(PRESETS)}."
        )
    return program.locate(agent, host)


def _denied(grant: Grant) -> list[str]:
    edits = grant.writes != "nothing"
    allowed = {"execute": grant.shell, "edit": edits, "delete": edits, "move": edits, "fetch": grant.web}
    return [kind for kind, granted in allowed.items() if not granted]
