"""No sandbox: the process has a checkout and an environment of its own, and otherwise all the owner's powers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from remit.sandbox import lifeline, process
from remit.sandbox.base import Room
from remit.sandbox.process import Ran, Watch


class NoSandbox:
    name = "none"
    confines = False
    isolates = False

    def overlays(self, source: Path, layers: Path) -> bool:
        return False

    def run(self, room: Room, argv: Sequence[str], env: Mapping[str, str], stdin: bytes, watch: Watch) -> Ran:
        with lifeline.held() as line:
            proxies = room.network.proxies if room.network else {}
            return process.run(argv, room.cwd, {**proxies, **env}, stdin, watch, line)
