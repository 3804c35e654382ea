"""What every sandbox is told."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Protocol

from remit.rules.hosts import Host
from remit.sandbox.process import Ran, Watch
from remit.sandbox.reach import Reach

SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys", "/snap", "/nix/store",
    "/gnu/store", "/run/current-system", "/home/linuxbrew",
)  # fmt: skip
# Root owns these, and keeps an owner's right to read them even without its capabilities.
SYSTEM_SECRETS = ("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private")
OR_NONE = 'Or run without a sandbox, and trust the agents with your account: kind = "none" under [sandbox].'


@dataclass(frozen=True)
class Mount:
    source: Path
    target: Path
    mode: Literal["read", "write", "layer", "cache"] = "read"
    """A layer is a private, writable view of the source. So is a cache, but read-only if a view would need a copy."""


@dataclass(frozen=True)
class Room:
    """What one sandboxed process can see and reach."""

    mounts: tuple[Mount, ...]
    hidden: tuple[Path, ...]
    """Out of sight even where a mount would show them."""
    cwd: Path
    network: Reach | None
    layers: Path
    """A host folder for what is written to layers."""
    services: tuple[int, ...] = ()
    """Ports of the host's loopback that are reached, with or without a network."""
    may_listen: bool = False
    """Only macOS asks. It has no loopback of a sandbox's own, so whatever may listen there reaches every local port."""
    on_attempt: Callable[[int | Path], None] | None = None
    """With this, each other port and socket on which the host listens has a stand-in, which reports who tries it."""

    @property
    def reach(self) -> Reach:
        """Its network, with its services."""
        reach = self.network or Reach(())
        return replace(reach, listed=(*reach.listed, *(Host("localhost", port) for port in self.services)))


class Sandbox(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def confines(self) -> bool:
        """Whether a process is kept to its mounts."""

    @property
    def isolates(self) -> bool:
        """If not, every host folder is seen at its own path, whatever a mount's target."""

    def overlays(self, source: Path, layers: Path) -> bool:
        """Whether it can give a layer over this folder without making a copy."""

    def run(self, room: Room, argv: Sequence[str], env: Mapping[str, str], stdin: bytes, watch: Watch) -> Ran: ...
