"""The ACP preset for Gemini CLI."""

import json
import re
from pathlib import Path
from typing import Any

from remit.agents import logins, program
from remit.agents.base import Call, Environment, Launch
from remit.agents.logins import Login
from remit.errors import Refusal
from remit.rules.grants import Grant
from remit.rules.settings import Agent

KEY, SERVER, VERTEX = "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_USE_VERTEXAI"


def find(agent: Agent, host: Environment) -> Login:
    if program.passed(agent, host).get(VERTEX) == "true":
        return Login("Vertex")
    env = {**_saved_variables(_folder(host) / ".env"), **host}
    if env.get(KEY):
        return Login(KEY, {name: env[name] for name in (KEY, SERVER) if env.get(name)})
    raise Refusal("Gemini CLI has no key, and a seat cannot use a Google sign-in.", f"Set {KEY}.")


def prepare(call: Call) -> Launch:
    access = find(call.agent, call.host)
    model = call.agent.model or logins.saved(_folder(call.host) / "settings.json", "model").get("name")
    settings = _settings(call.grant, access) | ({"model": {"name": model}} if model else {})
    logins.write_private(call.folder / ".gemini", {"settings.json": json.dumps(settings)})
    own = {"GEMINI_CLI_HOME": str(call.folder_inside), "GEMINI_CLI_NO_RELAUNCH": "1"}
    return Launch(("--acp",), access.env | own)


def _folder(host: Environment) -> Path:
    return Path(host.get("GEMINI_CLI_HOME") or program.home(host)) / ".gemini"


def _saved_variables(file: Path) -> dict[str, str]:
    """Enough of a .env file for a key and an address."""
    try:
        text = file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return {}
    return dict(re.findall(r"""(?m)^ *(?:export +)?(\w+) *= *["']?([^\s"'#]+)""", text))


def _settings(grant: Grant, access: Login) -> dict[str, Any]:
    tools = ["read_file", "list_directory", "glob", "grep_search"]
    if grant.shell:
        tools += ["run_shell_command"]
    if grant.writes != "nothing":
        tools += ["write_file", "replace"]
    if grant.web:
        tools += ["google_web_search", "web_fetch"]
    return {
        "security": {
            "auth": {"selectedType": "gemini-api-key" if access.env else "vertex-ai"},
            # The checkout is not on the list of trusted folders, so its settings, hooks and servers do not load.
            "folderTrust": {"enabled": True},
            "environmentVariableRedaction": {"enabled": True},
        },
        "tools": {"core": tools},
        "advanced": {"ignoreLocalEnv": True},
        "general": {"maxAttempts": 4, "enableAutoUpdate": False},
        "experimental": {"enableAgents": False},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
