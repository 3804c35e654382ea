"""Ending a process tree that no namespace holds together, even if Remit itself is killed.

A shell waits on a pipe that only Remit holds. If the pipe closes, the shell runs this module.
"""

import contextlib
import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

MARK = "REMIT_TREE"

_WAIT = 'read -r leader; read -r never; exec "$@" "${leader:-0}"'


@dataclass(frozen=True)
class Lifeline:
    mark: str
    """Processes inherit it in their environment, so it finds those that left their session and their parent."""
    pipe: IO[bytes]

    def hold(self, leader: int) -> None:
        self.pipe.write(b"%d\n" % leader)


@contextlib.contextmanager
def held(scratch: Path | None = None) -> Iterator[Lifeline]:
    """If Remit dies meanwhile, the tree ends and `scratch` is removed."""
    mark = secrets.token_hex(16)
    argv = ["/bin/sh", "-c", _WAIT, "sh", sys.executable, "-P", __file__, mark, str(scratch or "")]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        argv, bufsize=0, cwd="/", stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as watcher:
        assert watcher.stdin
        try:
            yield Lifeline(mark, watcher.stdin)
        finally:
            watcher.kill()


def end(mark: str, leader: int) -> None:
    """Kill the leader's session, whatever has the mark, and their descendants."""
    import psutil

    frozen: set[psutil.Process] = set()
    while True:
        members: set[psutil.Process] = set()
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if (leader and os.getsid(process.pid) == leader) or process.environ().get(MARK) == mark:
                    members |= {process, *process.children(recursive=True)}
        if members <= frozen:
            break
        # Killed one by one, a shell would see its child end and start its next command.
        for process in members - frozen:
            with contextlib.suppress(psutil.Error):
                process.suspend()
        frozen |= members
    for process in frozen:
        with contextlib.suppress(psutil.Error):
            process.kill()


if __name__ == "__main__":
    end(sys.argv[1], int(sys.argv[3]))
    if sys.argv[2]:
        shutil.rmtree(sys.argv[2], ignore_errors=True)
