"""Claude Code's saved subscription, in its file or in the keychain of macOS, and how it is renewed."""

import getpass
import hashlib
import json
import subprocess
import sys
import unicodedata
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from remit.agents import logins, program
from remit.agents.base import Environment
from remit.agents.logins import Login, Subscription

LOG_IN = "Run: claude auth login"
FILE = ".credentials.json"
KEYCHAIN_SECONDS = 10

_ONE_REQUEST = (
    "--print", "--model=haiku", "--max-turns=1", "--tools=", "--setting-sources=", "--strict-mcp-config",
    "--disable-slash-commands", "--no-session-persistence", "Say OK.",
)  # fmt: skip


def of(argv: tuple[str, ...], folder: Path, env: Environment) -> Subscription:
    renew = partial(_renew, argv, folder, env)
    if sys.platform == "darwin" and _in_the_keychain(env):
        read = partial(_in_the_keychain, env)
        return Subscription(folder / FILE, read, _expiry, _copy, renew, LOG_IN, KEYCHAIN_SECONDS)
    return Subscription(folder / FILE, partial(logins.saved, folder / FILE), _expiry, _copy, renew, LOG_IN)


def _in_the_keychain(env: Environment) -> dict[str, Any]:
    """Claude Code itself reads it with `security`, so macOS does not ask the owner."""
    service = "Claude Code-credentials"
    if moved := env.get("CLAUDE_CONFIG_DIR"):
        service += "-" + hashlib.sha256(unicodedata.normalize("NFC", moved).encode()).hexdigest()[:8]
    security = program.which("security", env) or "/usr/bin/security"
    argv = [str(security), "find-generic-password", "-a", env.get("USER") or getpass.getuser(), "-s", service, "-w"]
    with suppress(OSError, ValueError, TypeError, subprocess.TimeoutExpired):
        return dict(json.loads(subprocess.run(argv, env=env, input=b"", capture_output=True, timeout=10).stdout))
    return {}


def _renew(argv: tuple[str, ...], folder: Path, env: Environment) -> None:
    """Claude Code waits for a renewal only before it asks a model. So it asks a stand-in, which costs nothing.

    `claude auth status` begins a renewal and exits, which can spend the refresh token without saving the new one.
    """
    from remit.agents.stand_in import StandIn

    with StandIn().serving() as url:
        exempt = ",".join(filter(None, ("127.0.0.1", env.get("no_proxy") or env.get("NO_PROXY"))))
        own = {"ANTHROPIC_BASE_URL": url, "NO_PROXY": exempt, "no_proxy": exempt}
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_MAX_RETRIES": "0"}
        logins.run_to_renew([*argv, *_ONE_REQUEST], folder, {**env, **own, **quiet})


def _copy(saved: dict[str, Any]) -> Login | None:
    copy = {key: value for key, value in (saved.get("claudeAiOauth") or {}).items() if key != "refreshToken"}
    if not copy.get("accessToken"):
        return None
    return Login("subscription", {}, {FILE: json.dumps({"claudeAiOauth": copy})}, (copy["accessToken"],))


def _expiry(saved: dict[str, Any]) -> float | None:
    milliseconds = (saved.get("claudeAiOauth") or {}).get("expiresAt")
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else None
