"""The lock under which one process at a time lands, or asks whether a landing has happened."""

import fcntl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from remit.git.obstacles import Obstacle
from remit.git.repo import Repo, run_git

# By repository, the descriptors of the locks that this thread holds.
_held: ContextVar[Mapping[str, int]] = ContextVar("held")


class Busy(Obstacle):
    """Another landing did not end in time."""


@contextmanager
def turn(repo: Repo, seconds: float) -> Iterator[None]:
    """Wait up to `seconds` for the lock, and hold it. A thread that already holds it goes straight on."""
    held = _held.get({})
    if str(repo.common) in held:
        yield
        return
    (repo.common / "remit").mkdir(mode=0o700, exist_ok=True)
    with (repo.common / "remit/landing.lock").open("ab") as lock:
        _acquire(lock.fileno(), seconds)
        token = _held.set({**held, str(repo.common): lock.fileno()})
        try:
            yield
        finally:
            _held.reset(token)
            # Closing would not be enough if something that git started still had the descriptor.
            fcntl.flock(lock, fcntl.LOCK_UN)


def _acquire(lock: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        if time.monotonic() >= deadline:
            raise Busy(f"a landing is still under way after {seconds:g} s. Let it finish")
        time.sleep(0.02)


def git_in_turn(repo: Repo, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> None:
    """Run a git that shares this thread's turn, which then lasts until that git ends even if Remit is killed."""
    run_git(repo.folder, *args, stdin=stdin, env=env, lock=_held.get()[str(repo.common)])
