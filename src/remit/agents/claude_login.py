"""Finds the login that the owner's own Claude Code would use, and the server that it would go to."""

import json
import re
from dataclasses import replace
from pathlib import Path

from remit.agents import claude_subscription, clouds, logins, program
from remit.agents.base import Environment
from remit.agents.claude_subscription import LOG_IN
from remit.agents.logins import Login
from remit.errors import OtherProvider, Refusal
from remit.rules import hosts
from remit.rules.hosts import Host
from remit.rules.settings import Agent
from remit.sandbox.host import PROXIES

CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": "Bedrock",
    "CLAUDE_CODE_USE_MANTLE": "Bedrock Mantle",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": "Claude on AWS",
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
    "CLAUDE_CODE_CERT_STORE",
    "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
)
CERTIFICATES = ("NODE_EXTRA_CA_CERTS", "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY")

_MANAGED = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
# Any other variable that begins like this is taken to choose a provider.
_SWITCH = re.compile(r"CLAUDE_CODE_USE_(?!POWERSHELL_TOOL$|NATIVE_FILE_SEARCH$|COWORK_PLUGINS$|CCR_V\d+$)\w+")
_ON_AWS = {
    "CLAUDE_CODE_USE_BEDROCK": ("bedrock-runtime.{}.amazonaws.com", "bedrock.{}.amazonaws.com"),
    "CLAUDE_CODE_USE_MANTLE": ("bedrock-mantle.{}.api.aws",),
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": ("aws-external-anthropic.{}.api.aws",),
}


def find(agent: Agent, host: Environment) -> Login:
    """The login for a seat. Its `env` includes the variables of the agent's `pass_env`."""
    moved = host.get("CLAUDE_CONFIG_DIR")
    folder = Path(moved) if moved else program.home(host) / ".claude"
    # Claude Code lays the `env` of the owner's settings over the environment, and it often names a gateway or a proxy.
    from_settings = _variables_in(folder / "settings.json", *_managed_settings())
    env = {**host, **from_settings}
    _require_the_projects_provider(env)
    handed = program.passed(agent, env) | {name: env[name] for name in SERVER if env.get(name)}
    if switches := [name for name in env if _SWITCH.fullmatch(name) and _is_on(env[name])]:
        login = _on_a_cloud(agent, switches, handed, env)
    else:
        login = _with_anthropic(program.locate(agent, host).argv, folder, env)
        provider = tuple(hosts.in_urls([env.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"]))
        login = replace(login, env=handed | login.env, provider=provider)
    for variable in CERTIFICATES:
        if not env.get(variable):
            continue
        file = Path(program.expand(env[variable], host))
        # Claude Code only warns of a missing CA file.
        if file.exists() or variable != "NODE_EXTRA_CA_CERTS":
            login = login.with_file(variable, file)
    proxies = {}
    for name in PROXIES:
        if name in from_settings:
            proxies[name.upper()] = from_settings[name]
            proxies[name.lower()] = from_settings[name]
    return replace(login, proxies=proxies)


def _variables_in(*files: Path) -> dict[str, str]:
    return {name: str(value) for file in files for name, value in logins.saved(file, "env").items()}


def _managed_settings() -> list[Path]:
    drop_ins = [file for folder in _MANAGED for file in sorted(folder.glob("managed-settings.d/*.json"))]
    return [*(folder / "managed-settings.json" for folder in _MANAGED), *drop_ins]


def _require_the_projects_provider(env: Environment) -> None:
    """Refuse if the repository's settings choose a provider that the owner's own do not.

    Anyone may have written them, so they are not obeyed. But to ignore them would send the code to another provider.
    """
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    for folder in dict.fromkeys((here, root)):
        chosen = _variables_in(folder / ".claude/settings.json", folder / ".claude/settings.local.json")
        ignored = [
            name
            for name in chosen
            if _SWITCH.fullmatch(name) and _is_on(chosen[name]) and not _is_on(env.get(name, ""))
        ]
        if chosen.get("ANTHROPIC_BASE_URL") and not env.get("ANTHROPIC_BASE_URL"):
            ignored.append("ANTHROPIC_BASE_URL")
        if ignored:
            raise OtherProvider(
                f"The settings in {folder / '.claude'} choose a provider with {', '.join(ignored)}. "
                "Seats do not read a repository's settings, so your code would go elsewhere.",
                "Set those variables in your environment or in ~/.claude/settings.json, or take them out there.",
            )


def _is_on(value: str) -> bool:
    return value.strip().lower() in ("1", "true", "yes", "on")


def _on_a_cloud(agent: Agent, switches: list[str], handed: dict[str, str], env: Environment) -> Login:
    """The login to a cloud provider. It never falls back on Anthropic, which the owner did not choose."""
    name = " and ".join(CLOUDS.get(switch, f"the provider of {switch}") for switch in switches)
    if missing := [switch for switch in switches if switch not in agent.pass_env]:
        raise OtherProvider(
            f"Claude Code is set up for {name}, but its seats would not be.",
            f"List {', '.join(missing)} and that cloud's variables in the agent's `pass_env`. In .remit/config.toml:\n"
            f'[agents.claude]\nkind = "claude"\npass_env = {json.dumps([*agent.pass_env, *missing])}',
        )
    is_known = CLOUDS.keys() >= set(switches)
    if not is_known:
        name += ", whose login Remit cannot check"
    login = Login(name, handed, provider=tuple(hosts.in_urls(handed.values())))
    if on_aws := [server for switch in switches for server in _ON_AWS.get(switch, ())]:
        login = clouds.on_aws(login, env, *on_aws)
    if {"CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD"}.intersection(switches):
        login = clouds.on_google(login, env, "CLOUD_ML_REGION", *(name for name in env if "VERTEX_REGION_" in name))
    if resource := handed.get("ANTHROPIC_FOUNDRY_RESOURCE"):
        on_azure = (Host(f"{resource.lower()}.services.ai.azure.com"), Host("login.microsoftonline.com"))
        login = replace(login, provider=(*(login.provider or ()), *on_azure))
    return login if is_known else replace(login, provider=None)


def _with_anthropic(argv: tuple[str, ...], folder: Path, env: Environment) -> Login:
    if keys := {name: env[name] for name in KEYS if env.get(name)}:
        return Login(next(iter(keys)), keys)
    if logins.saved(folder / "settings.json").get("apiKeyHelper"):
        raise Refusal("Claude Code gets its key from apiKeyHelper, which seats do not run.", "Set ANTHROPIC_API_KEY.")
    if lent := claude_subscription.of(argv, folder, env).lend():
        return lent
    state = logins.saved((folder if env.get("CLAUDE_CONFIG_DIR") else program.home(env)) / ".claude.json")
    if key := state.get("primaryApiKey"):
        return Login("saved Console key", {"ANTHROPIC_API_KEY": str(key)})
    if state.get("oauthAccount"):
        raise Refusal(
            "Claude Code keeps its login in a keychain that Remit could not read. It may be locked.",
            "Unlock it. Or run `claude setup-token`, and set CLAUDE_CODE_OAUTH_TOKEN to the token that it prints.",
        )
    raise Refusal("Claude Code is not logged in.", LOG_IN)
