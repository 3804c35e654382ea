"""Private files beside the ledger, for the secrets that Remit will need again."""

import fcntl
import hmac
import os
import secrets
import tempfile
from functools import cached_property
from pathlib import Path

NAME_LENGTH = 16


class Vault:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def _key(self) -> bytes:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with os.fdopen(os.open(self.folder / "key", os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            key = file.read().strip()
            if not key:
                key = secrets.token_hex(32).encode()
                file.write(key)
            return key

    def digest(self, text: str) -> str:
        """A hash that may go on the record: without the vault's key, no guess at the text can be tested against it."""
        return hmac.new(self._key, os.fsencode(text), "sha256").hexdigest()

    def name_of(self, secret: str) -> str:
        return self.digest(secret)[:NAME_LENGTH]

    def put(self, secret: str) -> str:
        name = self.name_of(secret)
        if not (self.folder / name).exists():
            # A full disk must not leave half a secret under its name.
            with tempfile.NamedTemporaryFile(dir=self.folder, prefix="draft-", delete=False) as draft:
                draft.write(os.fsencode(secret))
            Path(draft.name).replace(self.folder / name)
        return name

    def get(self, name: str) -> str | None:
        file = self.folder / name
        return os.fsdecode(file.read_bytes()) if file.exists() else None

    def contents(self) -> list[str]:
        return [os.fsdecode(file.read_bytes()) for file in self.folder.glob("[0-9a-f]" * NAME_LENGTH)]
