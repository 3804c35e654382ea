"""Keeps keys out of the record: those of a known format, and those that Remit has been handed."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from remit.errors import Refusal
from remit.rules import keys

SHORTEST_SECRET = 8
REDACTED = "[redacted]"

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
_REFERENCE = re.compile(r"\[vault:([0-9a-f]{16})\]")


class Redactor:
    def __init__(self, vault: Path) -> None:
        self.vault = vault
        self._known: frozenset[str] = frozenset()
        self.learn_from(os.environ)

    def learn(self, secrets: Iterable[str]) -> None:
        self._known |= {secret for secret in secrets if len(secret) >= SHORTEST_SECRET}

    def learn_from(self, variables: Mapping[str, str]) -> None:
        self.learn(value for name, value in variables.items() if keys.is_secret(name, value))

    def text(self, text: str, instead: Callable[[str], str] = lambda _: REDACTED) -> str:
        for secret in sorted({*self._known, *keys.in_full(text)}, key=len, reverse=True):
            if secret in text:
                text = text.replace(secret, instead(secret))
        return text

    def fact(self, data: dict[str, Any]) -> dict[str, Any]:
        """A configuration's secrets are needed again, so they move to private files beside the ledger."""
        if "settings" not in data:
            return dict(_mapped(data, self.text, _IDENTIFIERS))
        self.learn_from(data["settings"]["project"]["env"])
        settings = _mapped(data["settings"], lambda text: self.text(text, self._lock_away), _IDENTIFIERS)
        return {**_mapped({**data, "settings": None}, self.text, _IDENTIFIERS), "settings": settings}

    def _lock_away(self, secret: str) -> str:
        self.vault.mkdir(mode=0o700, exist_ok=True)
        # Salted, since the name goes on the record and a weak password could be guessed from its plain hash.
        name = hashlib.sha256(os.urandom(16) + secret.encode()).hexdigest()[:16]
        (self.vault / name).write_text(secret)
        return f"[vault:{name}]"

    def restore(self, settings: dict[str, Any]) -> dict[str, Any]:
        def fetch(reference: re.Match[str]) -> str:
            if not (self.vault / reference[1]).exists():
                raise Refusal(f"A secret of this run's configuration is gone from {self.vault}.", "Start a new run.")
            secret = (self.vault / reference[1]).read_text()
            self.learn([secret])
            return secret

        return dict(_mapped(settings, lambda text: _REFERENCE.sub(fetch, text), frozenset()))


def _mapped(value: Any, change: Callable[[str], str], left_alone: frozenset[str]) -> Any:
    if isinstance(value, dict):
        kept = {key for key in left_alone.intersection(value) if not isinstance(value[key], dict)}
        return {key: one if key in kept else _mapped(one, change, left_alone) for key, one in value.items()}
    if isinstance(value, list):
        return [_mapped(one, change, left_alone) for one in value]
    return change(value) if isinstance(value, str) else value
