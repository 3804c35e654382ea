"""Finds the login that the owner's own Codex would use, and the server that it would go to."""

import base64
import json
import tomllib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from remit.agents import logins, program
from remit.agents.base import Environment
from remit.agents.logins import Login, Subscription
from remit.errors import Refusal
from remit.rules import hosts
from remit.rules.hosts import Host
from remit.rules.settings import Agent

LOG_IN = "Run: codex login"
_LOCAL_PORTS = {"ollama": 11434, "lmstudio": 1234}


def owner_config(host: Environment) -> dict[str, Any]:
    path = _folder(host) / "config.toml"
    try:
        return tomllib.loads(path.read_text(encoding="utf-8"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise Refusal(f"{path} cannot be read: {error}", "Mend the file.") from error


def find(agent: Agent, host: Environment) -> tuple[Login, dict[str, Any]]:
    """The login, and the settings that name its server."""
    argv = program.locate(agent, host).argv
    owner = owner_config(host)
    server: dict[str, Any] = {key: owner[key] for key in ("model_provider", "openai_base_url") if key in owner}
    name = owner.get("model_provider", "openai")
    if name != "openai":
        provider = owner.get("model_providers", {}).get(name, {})
        if provider:
            server["model_providers"] = {name: provider}
        if "env_key" in provider or not provider.get("requires_openai_auth"):
            return _of_provider(name, provider, host), server

    # Codex itself ignores OPENAI_BASE_URL, so it goes with a key from the environment and never with a saved login.
    beside_key = {"openai_base_url": host["OPENAI_BASE_URL"]} if host.get("OPENAI_BASE_URL") else {}
    if key := host.get("CODEX_API_KEY"):
        return Login("CODEX_API_KEY", {"CODEX_API_KEY": key}), beside_key | server
    if access := _of_file(_folder(host) / "auth.json", argv, host):
        return access, server
    if key := host.get("OPENAI_API_KEY"):
        return Login("OPENAI_API_KEY", {"CODEX_API_KEY": key}), server | beside_key
    if owner.get("cli_auth_credentials_store") in ("keyring", "auto"):
        raise Refusal(
            "Codex keeps its login in the keyring, which a seat cannot read.",
            "Run: codex login -c cli_auth_credentials_store=file",
        )
    raise Refusal("Codex is not logged in.", LOG_IN)


def servers(login: Login, settings: dict[str, Any]) -> tuple[Host, ...] | None:
    """The hosts that Codex will talk to, or None if that is unknown. `settings` are those that `find` returned."""
    name = settings.get("model_provider", "openai")
    if named := hosts.in_urls([json.dumps(settings)]):
        return tuple(named)
    if name in _LOCAL_PORTS:
        return (Host("localhost", _LOCAL_PORTS[name]),)
    if name == "openai" or "model_providers" in settings:
        return (Host("chatgpt.com" if login.subscription else "api.openai.com"),)
    return None


def models_of_the_account(host: Environment) -> list[dict[str, Any]]:
    """The models that Codex last heard of from its server. An account may lack some of the built-in ones."""
    with suppress(Refusal):
        return list(logins.saved(_folder(host) / "models_cache.json").get("models") or ())
    return []


def _folder(host: Environment) -> Path:
    return Path(host.get("CODEX_HOME") or program.home(host) / ".codex")


def _of_provider(name: str, provider: dict[str, Any], host: Environment) -> Login:
    key = provider.get("env_key", "")
    if key and not host.get(key):
        raise Refusal(f"Codex's provider {name} takes its key from {key}, which is not set.", f"Set {key}.")
    env = {
        variable: host[variable]
        for variable in (key, *provider.get("env_http_headers", {}).values())
        if variable in host
    }
    secrets = (*env.values(), provider.get("experimental_bearer_token", ""))
    return Login(f"{key} for provider {name}" if key else f"provider {name}", env, secrets=secrets)


def _of_file(file: Path, argv: tuple[str, ...], host: Environment) -> Login | None:
    renew = partial(logins.run_to_renew, [*argv, "debug", "models"], file.parent, host)
    if lent := Subscription(file, partial(logins.saved, file), _expiry, _copy, renew, LOG_IN).lend():
        return lent
    if key := logins.saved(file).get("OPENAI_API_KEY"):
        return Login("saved API key", {"CODEX_API_KEY": str(key)})
    return None


def _copy(auth: dict[str, Any]) -> Login | None:
    tokens = auth.get("tokens")
    if auth.get("auth_mode") == "apikey" or not (isinstance(tokens, dict) and tokens.get("access_token")):
        return None
    copy = {key: value for key, value in auth.items() if key in ("auth_mode", "last_refresh")}
    # Codex does not accept the file without the field.
    copy["tokens"] = tokens | {"refresh_token": ""}
    secrets = (tokens["access_token"], tokens.get("id_token", ""))
    return Login("subscription", files={"auth.json": json.dumps(copy)}, secrets=secrets)


def _expiry(auth: dict[str, Any]) -> float | None:
    """When the access token ends. It is a JWT, which says so itself."""
    try:
        claims = auth["tokens"]["access_token"].split(".")[1]
        return float(json.loads(base64.urlsafe_b64decode(claims + "=="))["exp"])
    except (LookupError, ValueError, TypeError):
        return None
