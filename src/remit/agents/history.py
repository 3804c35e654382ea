"""The file in which a program keeps a conversation. The seat could write to it, so nothing about it is trusted."""

import json
import os
import re
import stat
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LARGEST_FILE = 8 * 2**20
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Conversation:
    id: str
    text: str
    """One JSON object a line."""


@dataclass(frozen=True)
class History:
    """Both paths lie in the seat's folder, with `{}` for the conversation's id."""

    pattern: str
    place: str
    """One path that fits the pattern."""
    wanted: Callable[[dict[str, Any]], bool]
    """Which lines to keep. Without the running totals, the next seat reports only what it used itself."""

    def put(self, folder: Path, conversation: Conversation) -> None:
        file = folder / self.place.format(conversation.id)
        file.parent.mkdir(parents=True)
        file.write_text(conversation.text, encoding="utf-8")

    def take(self, folder: Path, id: str) -> Conversation | None:
        """Read the conversation from the seat's folder. Call this only once the seat's processes have ended."""
        if not _UUID.fullmatch(id):
            return None
        try:
            [file] = (folder.parent.resolve() / folder.name).glob(self.pattern.format(id))
            entries = [json.loads(line) for line in _read(file).splitlines()]
            # Written anew, so that no escape hides a key from the redaction.
            wanted = filter(self.wanted, entries)
            lines = [json.dumps(entry, ensure_ascii=False, separators=(",", ":")) for entry in wanted]
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError):
            return None
        return Conversation(id, "".join(f"{line}\n" for line in lines)) if lines else None


def _read(file: Path) -> bytes:
    """The file's content, or nothing unless it is a plain file of a bounded size that no link leads to."""
    if file.resolve() != file:
        return b""
    with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as opened:
        status = os.fstat(opened.fileno())
        plain = stat.S_ISREG(status.st_mode) and status.st_nlink == 1 and status.st_size <= LARGEST_FILE
        return opened.read(LARGEST_FILE) if plain else b""
