"""Keeps keys out of the record: those of a known format, and those that Remit has been handed.

In prose a secret becomes a mark that says so. In settings, and in whatever Remit runs later, it becomes a reference to
the vault, which can be restored. Both are the same each time for the same secret.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from remit.errors import Refusal
from remit.rules import keys
from remit.rules.settings import McpServer
from remit.store.vault import NAME_LENGTH, Vault

SHORTEST_SECRET = 8
REDACTED = "[redacted]"
REFERENCE = re.compile(rf"\[vault:([0-9a-f]{{{NAME_LENGTH}}})\]")
LITERAL = "[redacted:literal]"
"""Recorded where a command itself says `[redacted]`, which earlier releases put in the place of a command's secret."""

# The fields of facts that Remit runs, or applies to files.
_RUN_LATER = frozenset(["probe", "accept", "renames", "test", "setup", "score"])
# Copied from the record, and compared with it. A secret that was learnt in between must not make them differ.
_ALREADY_RECORDED = frozenset(["script"])

# Remit's own names for things. A secret's value could equal one by chance, and the record must keep its meaning.
_IDENTIFIERS = frozenset(
    [
        "type",
        "item",
        "task",
        "id",
        "target",
        "root",
        "base",
        "head",
        "tree",
        "commit",
        "change",
        "files",
        "path",
        "paths",
        "gap",
        "finding",
        "question",
        "gate",
        "by",
        "about",
        "installed_for",
        "config_file",
        "folder",
        "kind",
        "tier",
        "role",
        "agent",
        "status",
        "severity",
        "verdict",
        "outcome",
        "class",
        "name",
        "without",
    ]
)


class SecretLost(Refusal):
    """A command has a mark for its secret, from an earlier release or copied from a brief, so no machine can run it."""


class SecretMissing(Refusal):
    """This machine does not know the secret that a reference stands for."""


class Redactor:
    def __init__(self, vault: Path) -> None:
        self.vault = Vault(vault)
        self._known: frozenset[str] = frozenset()
        # What one process has locked away, the next must too, or the same command would be recorded in two ways.
        self.learn(self.vault.contents())
        self.learn_from(os.environ)

    def learn(self, secrets: Iterable[str]) -> None:
        self._known |= {secret for secret in secrets if len(secret) >= SHORTEST_SECRET and not REFERENCE.search(secret)}

    def learn_from(self, variables: Mapping[str, str]) -> None:
        self.learn(secret for name, value in variables.items() for secret in keys.secrets_of(name, value))

    def text(self, text: str) -> str:
        return self._replaced(text, lambda secret: f"[redacted secret:{self.vault.name_of(secret)[:8]}]")

    def known_in(self, content: bytes) -> list[str]:
        """The secrets that Remit has been handed, and that this holds."""
        return [secret for secret in self._known if os.fsencode(secret) in content]

    def lock_away(self, text: str) -> str:
        """The text with a reference for each secret. `unlock` reverses it."""
        return self._replaced(text, lambda secret: f"[vault:{self.vault.put(secret)}]")

    def unlock(self, text: str) -> str:
        return REFERENCE.sub(self._secret_behind, text)

    def fact(self, data: dict[str, Any]) -> dict[str, Any]:
        if "settings" in data:
            self.learn_from(data["settings"]["project"]["env"])
            for server in data["settings"].get("mcp", {}).values():
                self.learn(McpServer.model_validate(server).secrets)
        return dict(_mapped(data, self._recorded))

    def command(self, recorded: str) -> str:
        """A recorded command as it was written. Raises SecretLost or SecretMissing."""
        if REDACTED in recorded or keys.MARK.search(recorded):
            raise SecretLost(
                f"This command has a mark in the place of a secret, so it was not run: {recorded}",
                "It has to be written again, with the real text or the variable that holds it.",
            )
        return self.unlock(recorded).replace(LITERAL, REDACTED)

    def restore(self, recorded: dict[str, Any]) -> dict[str, Any]:
        """Recorded settings, or a plan, as they were written."""
        return dict(_mapped(recorded, self._restored))

    def _recorded(self, text: str, fields: tuple[str, ...]) -> str:
        if fields[-1] in _ALREADY_RECORDED and "settings" not in fields:
            return text
        if _RUN_LATER.intersection(fields):
            return self.lock_away(text).replace(REDACTED, LITERAL)
        if fields[-1] in _IDENTIFIERS:
            return text
        return self.lock_away(text) if "settings" in fields else self.text(text)

    def _restored(self, text: str, fields: tuple[str, ...]) -> str:
        return self.command(text) if _RUN_LATER.intersection(fields) else self.unlock(text)

    def _replaced(self, text: str, instead: Callable[[str], str]) -> str:
        found = {secret for secret in (*self._known, *keys.in_full(text)) if secret in text}
        if not found:
            return text
        # References and marks are matched too, so that a secret which is part of one by chance leaves it whole.
        pattern = "|".join(
            [f"({REFERENCE.pattern}|{keys.MARK.pattern})", *map(re.escape, sorted(found, key=len, reverse=True))]
        )
        return re.sub(pattern, lambda match: match[0] if match[1] else instead(match[0]), text)

    def _secret_behind(self, reference: re.Match[str]) -> str:
        name = reference[1]
        secret = self.vault.get(name) or next((known for known in self._known if self.vault.name_of(known) == name), "")
        if not secret:
            raise SecretMissing(
                f"The secret behind {reference[0]} is not in {self.vault.folder}, so what needs it was not run.",
                f"Copy the file {name} there from the clone that recorded it, and retry. Or start a new run.",
            )
        self.learn([secret])
        return secret


def _mapped(value: Any, change: Callable[[str, tuple[str, ...]], str], fields: tuple[str, ...] = ()) -> Any:
    """Applies `change` to each text in the value. It also gets the names of the fields that lead to the text."""
    if isinstance(value, dict):
        return {key: _mapped(part, change, (*fields, key)) for key, part in value.items()}
    if isinstance(value, list):
        return [_mapped(part, change, fields) for part in value]
    return change(value, fields) if isinstance(value, str) else value
