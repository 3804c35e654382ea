"""The ACP preset for OpenCode."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from remit.agents import logins, program
from remit.agents.base import Call, Environment, Launch
from remit.agents.logins import Login
from remit.errors import Refusal
from remit.rules import hosts
from remit.rules.grants import Grant
from remit.rules.hosts import Host
from remit.rules.settings import Agent

OFF = ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "AUTOUPDATE", "LSP_DOWNLOAD")
ENV = {f"OPENCODE_DISABLE_{name}": "1" for name in OFF} | {"OPENCODE_PURE": "1"}

_PROVIDERS = {
    "anthropic": ("api.anthropic.com",),
    "openai": ("api.openai.com",),
    "google": ("generativelanguage.googleapis.com",),
    "openrouter": ("openrouter.ai",),
    "opencode": ("opencode.ai",),
}
_CATALOG = ("models.dev", "models.opencode.ai")

COUNTS_TOKENS = False
"""OpenCode reports only its last request, which would pass for the whole seat."""
STAND_IN_MODEL = "stand-in/none"

NAMES_A_PLUGIN = r'"plugins?"|"\w*\\u00'
PLUGINS = {".opencode/plugin*/*.[jt]s": ""} | {
    f"{folder}opencode.{ending}": NAMES_A_PLUGIN for folder in ("", ".opencode/") for ending in ("json", "jsonc")
}
"""OpenCode runs a project's plugins in spite of all the switches above, so a seat does not start beside one."""


def find(agent: Agent, host: Environment) -> Login:
    """Only the provider of the seat's model is handed over. Keys go in files, which keeps them from the shell."""
    folder = Path(host.get("XDG_CONFIG_HOME") or program.home(host) / ".config") / "opencode"
    owner = logins.saved(folder / "opencode.json") | logins.saved(folder / "opencode.jsonc")
    model = agent.model or owner.get("model")
    if not isinstance(model, str) or "/" not in model:
        raise Refusal("OpenCode needs a model with its provider.", 'Give the agent model = "provider/name".')
    name = model.partition("/")[0]
    table, filled = _filled(owner.get("provider", {}).get(name, {}), folder, host)
    config = {"model": model, "small_model": model, "enabled_providers": [name], "provider": {name: table}}
    files = {"opencode.json": json.dumps(config)}
    secrets = (*filled, table.get("options", {}).get("apiKey", ""))
    servers = hosts.in_urls([json.dumps(table)]) or list(map(Host, _PROVIDERS.get(name, ())))
    provider = (*servers, *map(Host, _CATALOG)) if servers else None

    data = Path(host.get("XDG_DATA_HOME") or program.home(host) / ".local/share") / "opencode"
    saved = logins.saved(data / "auth.json", name)
    variable = re.sub(r"\W", "_", name).upper() + "_API_KEY"
    if saved.get("type") == "api" and saved.get("key"):
        how = "saved API key"
        key = saved["key"]
    else:
        how = variable
        key = host.get(variable)
    if key:
        files["auth.json"] = json.dumps({name: {"type": "api", "key": key}})
        return Login(how, files=files, secrets=(*secrets, key), provider=provider)
    if saved and not any(secrets):
        raise Refusal(f"OpenCode is signed in to {name} with an account, which a seat cannot use.", f"Set {variable}.")
    if not (table or agent.pass_env or name == "opencode"):
        raise Refusal(f"OpenCode has no key for {name}.", "Run: opencode auth login")
    return Login(f"provider {name}", files=files, secrets=secrets, provider=provider)


def unsafe_files(call: Call) -> dict[str, str]:
    return PLUGINS


def prepare(call: Call) -> Launch:
    access = find(call.agent, call.host)
    logins.write_private(call.folder / "opencode", access.files)
    folders = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), str(call.folder_inside))
    env = ENV | folders | {"OPENCODE_CONFIG_CONTENT": json.dumps(_settings(call.grant, call.mcp_servers))}
    return Launch(("acp",), env, secrets=access.secrets, provider=access.provider)


def _settings(grant: Grant, mcp_servers: Iterable[str]) -> dict[str, Any]:
    # Not `read`: it adds the AGENTS.md of the file's folder as instructions, whatever the settings say.
    tools = dict.fromkeys(("glob", "grep", "list", "external_directory"), True)
    tools |= {"bash": grant.shell, "edit": grant.writes != "nothing", "webfetch": grant.web, "websearch": grant.web}
    tools |= {f"{name}_*": True for name in mcp_servers}
    return {
        "permission": {"*": "deny"} | {name: "allow" for name, granted in tools.items() if granted},
        "agent": {"title": {"disable": True}},
        "share": "disabled",
        "snapshot": False,
        "formatter": False,
        "lsp": False,
    }


def _filled(table: dict[str, Any], folder: Path, host: Environment) -> tuple[dict[str, Any], list[str]]:
    """Fills in OpenCode's `{env:NAME}` and `{file:PATH}`, which a seat could not, and returns their values too."""
    values = []

    def fill(match: re.Match[str]) -> str:
        try:
            path = folder / program.expand(match[2], host)
            values.append(host[match[2]] if match[1] == "env" else path.read_text(encoding="utf-8").strip())
        except (KeyError, OSError, ValueError):
            raise Refusal(f"OpenCode's provider needs {match[0]}, which has no value.", f"Set {match[2]}.") from None
        return json.dumps(values[-1])[1:-1]

    return json.loads(re.sub(r"\{(env|file):([^}]+)\}", fill, json.dumps(table))), values
