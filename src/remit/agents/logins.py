"""What the programs' logins share."""

import json
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from remit.agents.base import Environment
from remit.errors import Refusal
from remit.rules.hosts import Host
from remit.rules.keys import has_secret_name

RENEW_SECONDS = 300
"""Both programs renew a token only this close to its end, so asking earlier would do nothing."""

COMMENT = r"//[^\n]*+|/\*.*?\*/"
NOT_JSON = re.compile(rf'("(?:[^"\\]|\\.)*+")|{COMMENT}|,(?=(?>\s|{COMMENT})*+[]}}])', re.DOTALL)
"""A string, which is kept, or else a comment or a last comma, which OpenCode's settings may have."""


@dataclass(frozen=True)
class Login:
    how: str
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """Names and contents, for the program's own folder."""
    secrets: tuple[str, ...] = ()
    """The secrets that `secret_names` would not find in `env`."""
    subscription: "Subscription | None" = None
    provider: tuple[Host, ...] | None = None
    """The servers that it is for. None if Remit cannot know them."""
    file_variables: dict[str, str] = field(default_factory=dict)
    """The variables that name one of `files`."""
    proxies: dict[str, str] = field(default_factory=dict)

    def with_file(self, variable: str, file: Path) -> "Login":
        try:
            text = file.read_text(encoding="utf-8")
        except (OSError, ValueError) as error:
            raise Refusal(f"{variable} names {file}, which cannot be read: {error}", "Mend it.") from None
        name = variable.lower()
        return replace(self, files=self.files | {name: text}, file_variables=self.file_variables | {variable: name})

    def variables(self, folder: Path) -> dict[str, str]:
        """`folder` is where the seat sees `files`."""
        return self.env | {variable: str(folder / name) for variable, name in self.file_variables.items()}


def secret_names(env: Environment) -> list[str]:
    return [name for name, value in env.items() if value and has_secret_name(name)]


def secrets(env: Environment, *more: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, [*(env[name] for name in secret_names(env)), *more])))


def saved(path: Path, *keys: str) -> dict[str, Any]:
    """The object under `keys` in one of a program's JSON files; empty if there is none."""
    try:
        value = json.loads(NOT_JSON.sub(lambda match: match[1] or "", path.read_text(encoding="utf-8-sig")))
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


@dataclass(frozen=True)
class Subscription:
    """A saved login whose refresh token works once. So seats never get it, and one process at a time may spend it."""

    file: Path
    """Where a program that has no keychain keeps it."""
    read: Callable[[], dict[str, Any]]
    expiry: Callable[[dict[str, Any]], float | None]
    copy: Callable[[dict[str, Any]], Login | None]
    """What a seat gets of it, if it is a subscription."""
    have_it_renewed: Callable[[], None]
    fix: str
    look_seconds: float = 0
    """How often it may be read."""

    def lend(self) -> Login | None:
        if self.copy(self.read()):
            self.renew()
        copy = self.copy(self.read())
        return replace(copy, subscription=self) if copy else None

    def renew(self) -> None:
        """Have the program renew the login, if it is about to end."""
        if not self._ends_within(RENEW_SECONDS):
            return
        with suppress(OSError), FileLock(self.file.with_name("remit-refresh.lock"), timeout=120):
            if self._ends_within(RENEW_SECONDS):
                self.have_it_renewed()
        if self._ends_within(60):
            raise Refusal(f"The login of {self.file.parent} has expired, and renewing it did not work.", self.fix)

    def _ends_within(self, seconds: float) -> bool:
        end = self.expiry(self.read())
        return end is not None and end < time.time() + seconds


def run_to_renew(argv: Sequence[str], folder: Path, env: Environment) -> None:
    """Run the program so that it renews its login. It has no sandbox, so `folder` must not be the repository."""
    # Neither Ctrl-C nor a short time-out may come between spending the old token and saving the new one.
    with suppress(subprocess.TimeoutExpired):
        subprocess.run(argv, cwd=folder, env=env, input=b"", capture_output=True, timeout=110, start_new_session=True)
