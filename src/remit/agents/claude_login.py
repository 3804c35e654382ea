"""Finds the login that the owner's own Claude Code would use, and the server that it would go to."""

import json
from dataclasses import replace
from pathlib import Path

from remit.agents import logins, program
from remit.agents.base import Environment
from remit.agents.logins import Login, Subscription
from remit.errors import Refusal
from remit.rules.settings import Agent

CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": "Bedrock",
    "CLAUDE_CODE_USE_VERTEX": "Vertex",
    "CLAUDE_CODE_USE_FOUNDRY": "Foundry",
}
KEYS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
SERVER = (
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
)
LOG_IN = "Run: claude auth login"


def find(agent: Agent, host: Environment) -> Login:
    argv = program.locate(agent, host).argv
    moved = host.get("CLAUDE_CONFIG_DIR")
    folder = Path(moved) if moved else program.home(host) / ".claude"
    # Claude Code lays the `env` of the owner's settings over the environment, and it often names a gateway.
    env = {**host, **{name: str(value) for name, value in logins.saved(folder / "settings.json", "env").items()}}
    server = {name: env[name] for name in SERVER if env.get(name)}

    for switch, cloud in CLOUDS.items():
        if env.get(switch, "").lower() in ("1", "true", "yes", "on"):
            if switch not in agent.pass_env:
                raise Refusal(
                    f"Claude Code is set up for {cloud}, but its seats would not be.",
                    f"List {switch} and that cloud's variables in the agent's `pass_env`.",
                )
            return Login(cloud, server | program.passed(agent, env))

    if keys := {name: env[name] for name in KEYS if env.get(name)}:
        return Login(next(iter(keys)), server | keys)
    if logins.saved(folder / "settings.json").get("apiKeyHelper"):
        raise Refusal("Claude Code gets its key from apiKeyHelper, which seats do not run.", "Set ANTHROPIC_API_KEY.")

    file = folder / ".credentials.json"
    if lent := Subscription(file, _expiry, _copy, [*argv, "auth", "status"], host, LOG_IN).lend():
        return replace(lent, env=server)

    state = logins.saved((folder if moved else program.home(host)) / ".claude.json")
    if key := state.get("primaryApiKey"):
        return Login("saved Console key", server | {"ANTHROPIC_API_KEY": str(key)})
    if state.get("oauthAccount"):
        raise Refusal(
            "Claude Code keeps its login in the keychain, which a seat cannot read.",
            "Run `claude setup-token`, and set CLAUDE_CODE_OAUTH_TOKEN to the token that it prints.",
        )
    raise Refusal("Claude Code is not logged in.", LOG_IN)


def _copy(file: Path) -> Login | None:
    copy = {key: value for key, value in logins.saved(file, "claudeAiOauth").items() if key != "refreshToken"}
    if not copy.get("accessToken"):
        return None
    return Login("subscription", {}, {file.name: json.dumps({"claudeAiOauth": copy})}, (copy["accessToken"],))


def _expiry(file: Path) -> float | None:
    milliseconds = logins.saved(file, "claudeAiOauth").get("expiresAt")
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else None
