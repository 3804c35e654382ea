"""Logins to AWS and Google Cloud, which are often files in the owner's home, where no seat can look."""

import configparser
import json
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from remit.agents import logins, program
from remit.agents.base import Environment
from remit.agents.logins import Login
from remit.errors import Refusal
from remit.rules.hosts import Host

_AWS_KEYS = {
    "AWS_ACCESS_KEY_ID": "AccessKeyId",
    "AWS_SECRET_ACCESS_KEY": "SecretAccessKey",
    "AWS_SESSION_TOKEN": "SessionToken",
}
_NEEDS_NO_PROFILE = ("AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AWS_API_KEY")
_GOOGLE_FILE = "GOOGLE_APPLICATION_CREDENTIALS"


def on_aws(login: Login, env: Environment, *servers: str) -> Login:
    """Add the keys of the owner's chosen profile, and of no other. In `servers`, `{}` stands for the region."""
    profile = env.get("AWS_PROFILE") or "default"
    saved = _aws_profile(env, profile)
    region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION") or saved.get("region") or "us-east-1"
    handed = {name: value for name, value in login.env.items() if name != "AWS_PROFILE"} | {"AWS_REGION": region}
    if not any(handed.get(name) for name in _NEEDS_NO_PROFILE):
        static = {name: saved[name.lower()] for name in _AWS_KEYS if name.lower() in saved}
        keys = _exported_aws_keys(env)
        if not keys and "role_arn" not in saved:
            keys = static
        if not keys and env.get("AWS_PROFILE"):
            fix = f"Check that this works: aws configure export-credentials --profile {profile}"
            raise Refusal(f"The AWS profile {profile} gives no keys.", fix)
        handed |= keys
    provider = (*(login.provider or ()), *(Host(server.format(region)) for server in servers))
    return replace(login, env=handed, provider=provider)


def _aws_profile(env: Environment, profile: str) -> dict[str, str]:
    folder = program.home(env) / ".aws"
    parser = configparser.RawConfigParser(strict=False)
    files = [
        env.get("AWS_CONFIG_FILE") or folder / "config",
        env.get("AWS_SHARED_CREDENTIALS_FILE") or folder / "credentials",
    ]
    try:
        parser.read(files, encoding="utf-8-sig")
    except (configparser.Error, ValueError) as error:
        raise Refusal(f"A file in {folder} cannot be read: {type(error).__name__}.", "Mend it.") from None
    sections = filter(parser.has_section, (f"profile {profile}", profile))
    return {key: value for section in sections for key, value in parser.items(section)}


def _exported_aws_keys(env: Environment) -> dict[str, str]:
    """Only AWS's own program knows every kind of profile, such as single sign-on and roles."""
    aws = program.which("aws", env)
    if aws is None:
        return {}
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        argv = [str(aws), "configure", "export-credentials", "--format", "process"]
        exported = json.loads(subprocess.run(argv, cwd="/", env=env, input=b"", capture_output=True, timeout=60).stdout)
        return {name: exported[field] for name, field in _AWS_KEYS.items() if exported.get(field)}
    return {}


def on_google(login: Login, env: Environment, *regions: str) -> Login:
    """Add the owner's Google credentials and servers. `regions` are the variables that may name a region."""
    usual = Path(env.get("CLOUDSDK_CONFIG") or program.home(env) / ".config/gcloud")
    file = Path(env.get(_GOOGLE_FILE) or usual / "application_default_credentials.json")
    if file.is_file() or env.get(_GOOGLE_FILE):
        login = login.with_file(_GOOGLE_FILE, file)
        secrets = (str(value) for key, value in logins.saved(file).items() if key in ("refresh_token", "private_key"))
        login = replace(login, secrets=(*login.secrets, *secrets))
    named = {"us-east5", *(env[name] for name in regions if env.get(name))} - {"global"}
    servers = [f"{region}-aiplatform" if "-" in region else f"aiplatform.{region}.rep" for region in sorted(named)]
    provider = (Host(f"{name}.googleapis.com") for name in ("aiplatform", "oauth2", "www", "sts", *servers))
    return replace(login, provider=(*(login.provider or ()), *provider))
