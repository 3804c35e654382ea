"""Which processes are at work on this machine. Each holds a file lock, so a crash leaves nothing claimed."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO


@dataclass(frozen=True)
class Presence:
    folder: Path

    @contextmanager
    def following(self, run: int) -> Iterator[int]:
        """Say that this process wants the run carried on. A run that nobody follows is dormant."""
        with self._open(f"followers/{run}") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            yield file.fileno()

    def is_followed(self, run: int) -> bool:
        return self._is_held(f"followers/{run}")

    def take_run(self, run: int) -> IO[bytes] | None:
        """The right to do the run's jobs, until the file is closed. None if another of its followers has it."""
        return self._try(f"followers/{run}.jobs")

    @contextmanager
    def serving(self) -> Iterator[None]:
        with self._open("serve.lock") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            yield

    def is_served(self) -> bool:
        return self._is_held("serve.lock")

    def keep_servers_out(self) -> IO[bytes] | None:
        """Stops any process from serving jobs until the file is closed. None if one already serves."""
        return self._try("serve.lock")

    def _open(self, name: str) -> IO[bytes]:
        (self.folder / name).parent.mkdir(exist_ok=True)
        return (self.folder / name).open("ab")

    def _try(self, name: str) -> IO[bytes] | None:
        file = self._open(name)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file

    def _is_held(self, name: str) -> bool:
        # Those who ask take turns, or each would take the other for a holder.
        with self._open("asking.lock") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            if (file := self._try(name)) is None:
                return True
            file.close()
            return False
