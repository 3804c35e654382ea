"""The ACP preset for Gemini CLI."""

import json
import re
import uuid
from pathlib import Path
from typing import Any

from remit.agents import clouds, logins, program
from remit.agents.base import Call, Environment, Launch
from remit.agents.logins import Login
from remit.errors import Refusal
from remit.rules import hosts
from remit.rules.grants import Grant
from remit.rules.settings import Agent

COUNTS_TOKENS = True
STAND_IN_MODEL = "gemini-2.5-pro"
KEY = "GEMINI_API_KEY"
SERVER = "GOOGLE_GEMINI_BASE_URL"
VERTEX = "GOOGLE_GENAI_USE_VERTEXAI"
SETTINGS = dict.fromkeys((".gemini/settings.json", ".gemini/.env", ".gemini/policies/*", ".gemini/extensions/*/*"), "")
"""Gemini CLI loads these from a folder that it trusts, so a seat with MCP servers does not start beside one."""


def find(agent: Agent, host: Environment) -> Login:
    if program.passed(agent, host).get(VERTEX) == "true":
        return clouds.on_google(Login("Vertex"), {**host, **program.passed(agent, host)}, "GOOGLE_CLOUD_LOCATION")
    env = {**_saved_variables(_folder(host) / ".env"), **host}
    if env.get(KEY):
        provider = tuple(hosts.in_urls([env.get(SERVER) or "https://generativelanguage.googleapis.com"]))
        return Login(KEY, {name: env[name] for name in (KEY, SERVER) if env.get(name)}, provider=provider)
    raise Refusal("Gemini CLI has no key, and a seat cannot use a Google sign-in.", f"Set {KEY}.")


def prepare(call: Call) -> Launch:
    access = find(call.agent, call.host)
    model = call.agent.model or logins.saved(_folder(call.host) / "settings.json", "model").get("name")
    settings = _settings(call.grant, access)
    if model:
        settings["model"] = {"name": model}
    trust = {}
    if call.mcp_servers:
        # It starts no MCP server in a folder that it does not trust. See `SETTINGS`.
        trust = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
        # Over ACP, a rule for one server never matches. Only the granted servers are loaded.
        settings["tools"]["core"] += ["mcp_*"]
        settings["context"] = {"fileName": f"{uuid.uuid4().hex}.md"}
    logins.write_private(call.folder / ".gemini", access.files | {"settings.json": json.dumps(settings)})
    own_variables = {"GEMINI_CLI_HOME": str(call.folder_inside), "GEMINI_CLI_NO_RELAUNCH": "1"}
    env = access.variables(call.folder_inside / ".gemini") | own_variables | trust
    return Launch(("--acp",), env, secrets=access.secrets, provider=access.provider)


def unsafe_files(call: Call) -> dict[str, str]:
    return SETTINGS if call.mcp_servers else {}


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
