"""Of several threads or processes that want the same result, one works it out and the others wait for it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from remit.workspace.slots import state_folder
from remit.workspace.workspace import Cancelled

_LOOK_SECONDS = 0.2


@contextmanager
def claim(name: str, patience: float, is_cancelled: Callable[[], bool]) -> Iterator[None]:
    """Waits until nobody else works on `name`, and then holds it.

    That only saves work, and the holder may be suspended, so after `patience` seconds the caller goes on anyway.
    """
    file = state_folder() / "claims" / name
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(file)
    deadline = time.monotonic() + patience
    while not lock.is_locked and time.monotonic() < deadline:
        with suppress(Timeout):
            lock.acquire(timeout=_LOOK_SECONDS, poll_interval=0.02)
        if not lock.is_locked and is_cancelled():
            raise Cancelled
    try:
        yield
    finally:
        if lock.is_locked:
            file.unlink(missing_ok=True)
            lock.release()
