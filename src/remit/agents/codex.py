"""Codex.

Codex gives each conversation its own cache key, so seats may share nothing of the provider's prompt cache.
"""

import json
import subprocess
import tempfile
from typing import Any

import tomlkit

from remit.agents import codex_login, lease, logins, program
from remit.agents.base import Call, Environment, Launch, Reader
from remit.agents.codex_events import CodexReader
from remit.agents.history import History
from remit.agents.strict_schema import strict
from remit.errors import Refusal
from remit.rules.settings import Agent, McpServer
from remit.sandbox.host import PROXIES

# Codex's own sandbox is off: it makes .git read-only, and leaves the commands that it denies out of the events.
FLAGS = ("exec", "--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox")

FEATURES_OFF = (
    "apps",
    "browser_use",
    "computer_use",
    "goals",
    "hooks",
    "image_generation",
    "plugins",
    "shell_snapshot",
    "unbounded_connection_retries",
)


def _is_part_of_the_conversation(entry: dict[str, Any]) -> bool:
    kinds = ("session_meta", "turn_context", "world_state", "response_item", "compacted", "event_msg")
    return entry["type"] in kinds and entry["payload"].get("type") != "token_count"


HISTORY = History(
    "codex/sessions/2???/[01]?/[0-3]?/rollout-*-{}.jsonl",
    "codex/sessions/2000/01/01/rollout-2000-01-01T00-00-00-{}.jsonl",
    _is_part_of_the_conversation,
)


def discover(host: Environment) -> dict[str, Agent]:
    if program.which("codex", host) is None:
        return {}
    owner = codex_login.owner_config(host)
    offered = codex_login.models_of_the_account(host) or _catalog(Agent(kind="codex"), host)
    listed = [model for model in offered if model.get("visibility") == "list"]
    names = [model["slug"] for model in sorted(listed, key=lambda model: model["priority"])]
    first = owner.get("model") or next(iter(names), None)
    agents = {"codex": Agent(kind="codex", model=first)}
    # What comes before the owner's own choice is stronger than it, not faster.
    weaker = names[names.index(first) + 1 :] if first in names else names[1:]
    if weaker and owner.get("model_provider", "openai") == "openai":
        agents["codex-fast"] = Agent(kind="codex", model=weaker[0])
    return agents


def login(agent: Agent, host: Environment) -> str:
    access, _ = codex_login.find(agent, host)
    return access.how


def launch(call: Call) -> Launch:
    located = program.locate(call.agent, call.host)
    access, server = codex_login.find(call.agent, call.host)
    inside = call.folder_inside / "codex"
    config = server | _config(call, hidden=list(access.env))
    files = access.files | {"schema.json": json.dumps(strict(call.schema))}
    if call.grant.writes == "nothing" and (models := _catalog(call.agent, call.host)):
        # No setting removes the edit tool, but a model's entry in the catalog does.
        files["models.json"] = json.dumps({"models": [model | {"apply_patch_tool_type": None} for model in models]})
        config["model_catalog_json"] = str(inside / "models.json")
    logins.write_private(call.folder / "codex", files | {"config.toml": tomlkit.dumps(config)})
    env = program.passed(call.agent, call.host) | access.env | {"CODEX_HOME": str(inside)}
    if "TZ" in call.host:
        # Codex tells the end of a limit in local time.
        env["TZ"] = call.host["TZ"]
    argv = (*located.argv, *FLAGS, "--output-schema", str(inside / "schema.json"))
    if call.earlier:
        HISTORY.put(call.folder, call.earlier)
        # It would otherwise work in the earlier checkout, which by now may be another seat's.
        argv += ("--cd", str(call.cwd), "resume", call.earlier.id)
    elif not call.keeps_history:
        argv += ("--ephemeral",)
    secrets = logins.secrets(env, *access.secrets)
    provider = codex_login.servers(access, server)
    ready = Launch((*argv, "-"), env, located.read, secrets, history=HISTORY, provider=provider)
    return lease.tended(ready, access.subscription, call.folder / "codex")


def reader(call: Call) -> Reader:
    return CodexReader(_model(call))


def _model(call: Call) -> str | None:
    return call.agent.model or codex_login.owner_config(call.host).get("model")


def _config(call: Call, hidden: list[str]) -> dict[str, Any]:
    chosen = {"model": _model(call), "model_reasoning_effort": call.agent.effort}
    return {name: value for name, value in chosen.items() if value} | {
        "web_search": "live" if call.grant.web else "disabled",
        "project_doc_max_bytes": 0,
        # A login shell would replace the PATH that the seat was given.
        "allow_login_shell": False,
        "features": dict.fromkeys(FEATURES_OFF, False) | {"shell_tool": call.grant.shell},
        "agents": {"enabled": False},
        "analytics": {"enabled": False},
        "skills": {"include_instructions": False, "bundled": {"enabled": False}},
        "projects": {str(call.cwd): {"trust_level": "untrusted"}},
        "shell_environment_policy": {"exclude": hidden},
        "mcp_servers": {name: _mcp_server(server) for name, server in call.mcp_servers.items()},
    }


def _mcp_server(server: McpServer) -> dict[str, Any]:
    shared = {"required": True, "startup_timeout_sec": 120, "default_tools_approval_mode": "approve"}
    if server.url:
        return shared | {"url": server.url}
    # Codex passes only a few variables on by itself.
    passed = [*PROXIES, "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"]
    return shared | {"command": server.command[0], "args": server.command[1:], "env": server.env, "env_vars": passed}


def _catalog(agent: Agent, host: Environment) -> list[dict[str, Any]]:
    """The models built into the program, or none if it will not tell. This needs no network and no login."""
    try:
        argv = [*program.locate(agent, host).argv, "debug", "models", "--bundled"]
        with tempfile.TemporaryDirectory() as empty:
            env = {**host, "CODEX_HOME": empty}
            done = subprocess.run(argv, cwd=empty, env=env, input=b"", capture_output=True, timeout=30)
        return list(json.loads(done.stdout)["models"])
    except (Refusal, OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError):
        return []
