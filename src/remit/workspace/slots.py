"""Numbered folders for workspaces. A lock shows that one is in use, so a crash leaves nothing claimed."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from remit.errors import Refusal
from remit.sandbox.folders import remove

SLOTS = 255

# Taking turns gives a port or a database that is named after a slot time to become free.
_turns = itertools.cycle(range(1, SLOTS + 1))


def state_folder() -> Path:
    return user_state_path("remit").resolve()


def _slots() -> Path:
    folder = state_folder() / "checkouts"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def slot() -> Iterator[Path]:
    """An empty folder, whose name no other workspace of this user has for now."""
    slots = _slots()
    for number in itertools.islice(_turns, 2 * SLOTS):
        folder, lock = slots / str(number), FileLock(slots / f"{number}.lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            continue
        try:
            remove(folder)
            folder.mkdir()
            yield folder
        finally:
            remove(folder)
            lock.release()
        return
    raise Refusal(f"All {SLOTS} checkouts are in use.", "Lower seats and checks under [limits].")


def sweep() -> None:
    """Remove what a killed Remit has left."""
    for folder in _slots().iterdir():
        if folder.name.isdigit():
            with suppress(Timeout), FileLock(f"{folder}.lock", blocking=False):
                remove(folder)
