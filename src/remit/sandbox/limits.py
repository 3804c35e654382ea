"""Memory, processes and disk for one sandbox.

An ordinary user often has no cgroup or quota to set, and under a resource limit a test would merely fail. So Remit
looks several times a second, and ends a sandbox that has passed a limit.
"""

import os
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from remit.errors import Refusal
from remit.rules.settings import Limits
from remit.sandbox import process_trees

MB = 2**20
MOST_DISK_MB = 50 * 1024
LOOK_SECONDS = 0.2
WALK_SECONDS = 20
"""Other programs can free as much disk as a sandbox takes, so its files are also counted this often."""

_SPARE_TASKS = 10_000


class OverLimit(Refusal):
    def __init__(self, key: str, limit: int) -> None:
        what = {"memory_mb": "MB of memory", "processes": "processes", "disk_mb": "MB of disk"}[key]
        super().__init__(
            f"A sandbox was ended for using more than {limit:,} {what} (limits.{key}). That says nothing of any test.",
            f"If it really needs more, raise {key} under [limits].",
        )


@dataclass(frozen=True)
class Allowance:
    memory_mb: int
    processes: int
    disk_mb: int
    folder: Path
    """Holds all that the sandbox can write, but for what the owner has opened to it."""

    @staticmethod
    def of(limits: Limits, folder: Path) -> "Allowance":
        half_of_ram = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MB // 2
        # On a disk that is nearly full, it is the disk that the owner must hear of.
        half_of_free = max(1024, min(MOST_DISK_MB, shutil.disk_usage(folder).free // MB // 2))
        return Allowance(limits.memory_mb or half_of_ram, limits.processes, limits.disk_mb or half_of_free, folder)

    @property
    def prelude(self) -> list[str]:
        """Goes before a command in a user namespace, for what is too quick to be seen.

        The kernel then ends it before any other program if memory runs out, and a fork bomb cannot use up the ids.
        """
        tasks = self.processes + _SPARE_TASKS
        script = f"echo 1000 >/proc/self/oom_score_adj; ulimit -u {tasks} || ulimit -p {tasks}"
        return ["/bin/sh", "-c", f'{{ {script}; }} 2>/dev/null; exec "$@"', "sh"]


class Meter:
    """Measures one sandbox against its allowance. Make it just before the sandbox starts."""

    def __init__(self, allowance: Allowance) -> None:
        self.allowance = allowance
        # File times lag by a few milliseconds, so no file of the checkout is taken for the sandbox's.
        self._began = time.time()
        self._next_look = time.monotonic() + LOOK_SECONDS
        self._next_walk = time.monotonic() + WALK_SECONDS
        self._written = 0
        self._least_used = shutil.disk_usage(allowance.folder).used

    def look(self, leader: int) -> None:
        """Raise OverLimit if the sandbox has passed a limit. A call soon after the last one does nothing."""
        if time.monotonic() < self._next_look:
            return
        tree = process_trees.tree_of(leader)
        allowance = self.allowance
        if len(tree) > allowance.processes:
            raise OverLimit("processes", allowance.processes)
        # Resident sizes are quick to read, but count a page once for each process that shares it.
        room = allowance.memory_mb * MB - _in_memory_files(tree)
        resident = sum(map(_resident, tree))
        if resident + getattr(psutil.virtual_memory(), "shared", 0) > room:
            room -= _in_nameless_memory_files(tree)
        if resident > room and sum(map(_own_share, tree)) > room:
            raise OverLimit("memory_mb", allowance.memory_mb)
        self.look_at_the_disk(tree)
        self._next_look = time.monotonic() + LOOK_SECONDS

    def look_at_the_disk(self, tree: list[psutil.Process]) -> None:
        most = self.allowance.disk_mb * MB
        used = shutil.disk_usage(self.allowance.folder).used
        self._least_used = min(self._least_used, used)
        if 2 * (used - self._least_used) < most - self._written and time.monotonic() < self._next_walk:
            return
        began = time.monotonic()
        files = (*_files_in(self.allowance.folder), *(file for process in tree for file in _deleted_files(process)))
        sizes = {file.st_ino: file.st_blocks * 512 for file in files if _is_new(file, self._began)}
        self._written = sum(sizes.values())
        self._least_used = used
        self._next_walk = time.monotonic() + max(WALK_SECONDS, 20 * (time.monotonic() - began))
        if self._written > most:
            raise OverLimit("disk_mb", self.allowance.disk_mb)


def _is_new(file: os.stat_result, since: float) -> bool:
    """Whether the file took space since then. An unpacked file keeps its old mtime, and a new link takes none."""
    return file.st_mtime >= since or (file.st_ctime >= since and file.st_nlink == 1)


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error, OSError):
        return process.memory_info().rss
    return 0


def _own_share(process: psutil.Process) -> int:
    """Linux divides shared pages between their users."""
    with suppress(psutil.Error, OSError):
        memory = process.memory_full_info()
        return getattr(memory, "pss", memory.rss)
    return _resident(process)


def _in_memory_files(tree: list[psutil.Process]) -> int:
    """What lies in the sandbox's own /dev/shm. The last process of the tree is its deepest."""
    with suppress(OSError, IndexError):
        shared = Path(f"/proc/{tree[-1].pid}/root/dev/shm")
        if shared.stat().st_dev != Path("/dev/shm").stat().st_dev:
            return shutil.disk_usage(shared).used
    return 0


def _in_nameless_memory_files(tree: list[psutil.Process]) -> int:
    sizes = {}
    descriptors = [descriptor for process in tree for descriptor in _descriptors(process)]
    for descriptor in descriptors:
        with suppress(OSError):
            if str(descriptor.readlink()).startswith("/memfd:"):
                sizes[descriptor.stat().st_ino] = descriptor.stat().st_blocks * 512
    return sum(sizes.values())


def _descriptors(process: psutil.Process) -> list[Path]:
    with suppress(OSError):
        return list(Path(f"/proc/{process.pid}/fd").iterdir())
    return []


def _files_in(folder: Path) -> Iterator[os.stat_result]:
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                yield os.lstat(f"{parent}/{name}")


def _deleted_files(process: psutil.Process) -> Iterator[os.stat_result]:
    """The files that the process holds open and that have no name, as temporary files often do not."""
    for descriptor in _descriptors(process):
        with suppress(OSError):
            file = descriptor.stat()
            if file.st_nlink == 0 and stat.S_ISREG(file.st_mode):
                yield file
