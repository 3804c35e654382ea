"""What the Claude Code and Codex logins share."""

import json
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from remit.agents.base import Environment
from remit.errors import Refusal
from remit.rules.keys import has_secret_name

RENEW_SECONDS = 300
"""Both programs renew a token only this close to its end, so asking earlier would do nothing."""


@dataclass(frozen=True)
class Login:
    how: str
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """Names and contents, for the program's own folder."""
    secrets: tuple[str, ...] = ()
    """The secrets that `secret_names` would not find in `env`."""


def secret_names(env: Environment) -> list[str]:
    return [name for name, value in env.items() if value and has_secret_name(name)]


def secrets(env: Environment, *more: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, [*(env[name] for name in secret_names(env)), *more])))


def saved(path: Path, *keys: str) -> dict[str, Any]:
    """The object under `keys` in one of a program's JSON files; empty if there is none."""
    try:
        value = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise Refusal(f"{path} cannot be read: {error}", "Mend the file, or remove it and log in again.") from error
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def write_private(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    for name, text in files.items():
        (folder / name).touch(mode=0o600)
        (folder / name).write_text(text, encoding="utf-8")


def renew(path: Path, expiry: Callable[[Path], float | None], argv: Sequence[str], host: Environment, fix: str) -> None:
    """Have the program renew the login saved at `path`, if it is about to end.

    A refresh token works once. So seats never get it, and only one process at a time may spend it.
    """

    def ends_within(seconds: float) -> bool:
        end = expiry(path)
        return end is not None and end < time.time() + seconds

    if not ends_within(RENEW_SECONDS):
        return
    with suppress(OSError, subprocess.TimeoutExpired), FileLock(path.with_name("remit-refresh.lock"), timeout=120):
        if ends_within(RENEW_SECONDS):
            # Not in the repository, whose settings the program would load with no sandbox around it.
            subprocess.run(argv, cwd=path.parent, env=host, input=b"", capture_output=True, timeout=60)
    if ends_within(60):
        raise Refusal(f"The login in {path} has expired, and renewing it did not work.", fix)
