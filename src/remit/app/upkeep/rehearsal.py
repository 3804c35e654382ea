"""Proof that each agent program starts in the sandbox and runs a shell command there. It spends nothing.

The program gets a made-up key, and reaches only a stand-in for its model.
"""

import json
import os
import shlex
from pathlib import Path

from remit.agents import acp, adapter, program
from remit.agents.base import Call, Launch
from remit.agents.stand_in import StandIn
from remit.app.starting.preflight import Line, Say
from remit.errors import Refusal
from remit.rules import hosts
from remit.rules.grants import GRANTS
from remit.rules.settings import Agent
from remit.rules.words import short
from remit.sandbox.process import Ran, Watch
from remit.sandbox.reach import Reach
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import Workspace, workspace

SECONDS = 90
_SHOW_ITS_FILES = "If it lacks a file of yours, list that in read under [sandbox]."


def rehearse(spec: WorkspaceSpec, commit: str, say: Say) -> None:
    """Try each program once, if Remit knows how to point it at a stand-in."""
    known = filter(_can_be_tried, spec.settings.agents.values())
    by_program = {(agent.kind, agent.preset, agent.command): agent for agent in known}
    for agent in by_program.values():
        with workspace(spec, commit) as space:
            say(Line("Program", f"{_rehearse(space, agent)} starts in the sandbox, and runs a shell command there"))


def _can_be_tried(agent: Agent) -> bool:
    if agent.preset:
        return acp.PRESETS[agent.preset].STAND_IN_MODEL is not None
    return agent.kind in ("claude", "codex")


def _rehearse(space: Workspace, agent: Agent) -> str:
    """Returns the program's version."""
    folder, inside = space.share("agent", writable=True)
    command = f'touch "$TMPDIR/tried" && touch {shlex.quote(str(inside / "ran"))}'
    with StandIn(command).serving() as url:
        model = acp.PRESETS[agent.preset].STAND_IN_MODEL if agent.preset else None
        unpaid = Agent(kind=agent.kind, preset=agent.preset, command=agent.command, model=model)
        schema = {"type": "object", "properties": {}}
        call = Call(
            unpaid,
            GRANTS["builder"],
            schema,
            space.root,
            folder,
            inside,
            _made_up_environment(space.folder / "owner", url),
        )
        launch = adapter(agent.kind).launch(call)
        argv = program.locate(agent, os.environ).argv
        version = space.run([*argv, "--version"], Watch(SECONDS), env=launch.env, read=launch.read)
        if version.code != 0:
            raise Refusal(f"{argv[0]} does not start in the sandbox: {_last_line(version)}", _SHOW_ITS_FILES)
        ran = _run(space, launch, url, folder / "ran")
    if not (folder / "ran").exists():
        reader = adapter(agent.kind).reader(call)
        for line in ran.output.splitlines():
            reader.feed(line)
        reader.close(ran.code, ran.errors)
        why = reader.progress.failure.text if reader.progress.failure else _last_line(ran)
        raise Refusal(f"{argv[0]} starts in the sandbox, but runs no shell command there: {why}", _SHOW_ITS_FILES)
    return _last_line(version)


def _run(space: Workspace, launch: Launch, url: str, proof: Path) -> Ran:
    watch = Watch(SECONDS, cancelled=proof.exists, on_line=lambda _: None)
    network = Reach(tuple(hosts.in_urls([url])))
    return space.run(launch.argv, watch, network=network, env=launch.env, read=launch.read, stdin=b"Try the shell.")


def _made_up_environment(folder: Path, url: str) -> dict[str, str]:
    """The environment of an owner who has the same programs, and a key for the stand-in in place of each login."""
    options = {"baseURL": f"{url}/v1", "apiKey": "made-up"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"none": {}}}
    (folder / "opencode").mkdir(parents=True)
    (folder / "opencode/opencode.json").write_text(json.dumps({"provider": {"stand-in": provider}}))
    homes = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
    return {
        **{name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ},
        **dict.fromkeys(homes, str(folder)),
        **dict.fromkeys(("ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"), "made-up"),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), url),
        "OPENAI_BASE_URL": f"{url}/v1",
    }


def _last_line(ran: Ran) -> str:
    lines = (ran.output + ran.errors).strip().splitlines()
    return short(lines[-1], 300) if lines else "no output"
