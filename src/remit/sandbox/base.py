"""What every sandbox is told."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol


@dataclass(frozen=True)
class Mount:
    source: Path
    target: Path
    mode: Literal["read", "write", "layer", "cache"] = "read"
    """A layer is a private, writable view of the source. So is a cache, but read-only if a view would need a copy."""


@dataclass(frozen=True)
class Room:
    mounts: tuple[Mount, ...]
    hidden: tuple[Path, ...]
    """Out of sight even where a mount would show them."""
    cwd: Path
    network: bool
    layers: Path
    """A host folder for what is written to layers."""


class Sandbox(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def isolates(self) -> bool:
        """If not, every host folder is seen at its own path, and mounts mean nothing."""

    def wrap(self, room: Room, argv: Sequence[str]) -> list[str]: ...
