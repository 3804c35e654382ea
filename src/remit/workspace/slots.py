"""Numbered folders for workspaces. A lock shows that one is in use, so a crash leaves nothing claimed.

A seat's folder gets a label. If Remit dies, that folder is kept until the same job has taken what is in it.
"""

import itertools
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from remit.errors import DiskFull, Refusal
from remit.folders import remove
from remit.rules.values import Value
from remit.workspace import histories, kept_checkouts, warm

SLOTS = 255
ORPHAN_SECONDS = 7 * 24 * 3600
LEAST_FREE_BYTES = 8 * 2**20

# Taking turns gives a port or a database that is named after a slot time to become free.
_turns = itertools.cycle(range(1, SLOTS + 1))


class Label(Value):
    ledger: str
    job: str
    work: str | None
    """The item's work when the seat began."""
    commit: str
    terms: str = ""
    """A hash of what the seat was started for."""
    began: float = 0
    """When its run did, by which the run is known again after the repository has moved."""

    def is_of(self, ledger: str, began: float) -> bool:
        return self.ledger == ledger or (self.began == began and not Path(self.ledger).exists())


def state_folder() -> Path:
    return user_state_path("remit").resolve()


def require_space(*folders: Path) -> None:
    """Raises DiskFull if little room is left.

    Tests then fail and files go missing for reasons that are not theirs, so no result can be trusted.
    """
    for folder in (_slots(), *folders):
        if shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
            kept_checkouts.trim(_slots(), 0)
            warm.trim(_slots(), 0)
            histories.trim(_slots(), 0)
            raise DiskFull(str(folder))


def _slots() -> Path:
    folder = state_folder() / "checkouts"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _lock(folder: Path) -> FileLock:
    return FileLock(f"{folder}.lock", blocking=False, thread_local=False)


def _label(folder: Path) -> Label | None:
    with suppress(OSError, ValueError):
        return Label.model_validate_json((folder / "label").read_bytes())
    return None


def put_label(folder: Path, label: Label) -> None:
    (folder / "label").write_text(label.model_dump_json())


def _clear(folder: Path) -> None:
    _disown(folder)
    remove(folder)


def _disown(folder: Path) -> None:
    """Comes before any removal, so that a folder that is half removed is never taken for a seat's work."""
    (folder / "label").unlink(missing_ok=True)
    kept_checkouts.give_back(folder)


@contextmanager
def _held(folder: Path, lock: FileLock) -> Iterator[None]:
    try:
        yield
        _disown(folder)
    except BaseException:
        if not _label(folder):
            _clear(folder)
        lock.release()
        raise
    # No job waits for this, but the process does before it exits.
    threading.Thread(target=_remove_and_release, args=(folder, lock), daemon=False).start()


def _remove_and_release(folder: Path, lock: FileLock) -> None:
    try:
        remove(folder)
    finally:
        lock.release()


@contextmanager
def slot() -> Iterator[Path]:
    """An empty folder, whose name no other workspace of this user has for now."""
    slots = _slots()
    for number in itertools.islice(_turns, 2 * SLOTS):
        folder = slots / str(number)
        lock = _lock(folder)
        try:
            lock.acquire()
        except Timeout:
            continue
        if _label(folder):
            lock.release()
            continue
        with _held(folder, lock):
            _clear(folder)
            folder.mkdir()
            yield folder
        return
    raise Refusal(f"All {SLOTS} checkouts are in use.", f"Resume or stop your other runs, or empty {slots}.")


@contextmanager
def abandoned(
    ledger: str, job: str, work: str | None, patience: float, began: float = 0
) -> Iterator[tuple[Path, Label] | None]:
    """The folder in which this job's seat sat when an earlier Remit died, if there is one."""
    for folder in _folders():
        if (label := _label(folder)) and (label.job, label.work) == (job, work) and label.is_of(ledger, began):
            lock = _lock(folder)
            try:
                lock.acquire(blocking=True, timeout=patience)
            except Timeout:
                break
            with _held(folder, lock):
                yield folder, label
            return
    yield None


def sweep(still_wanted: Callable[[Label], bool]) -> None:
    """Remove what a killed Remit has left, and no job will come back for."""
    for folder in _folders():
        with suppress(Timeout), _lock(folder):
            if not ((label := _label(folder)) and (still_wanted(label) or _may_have_moved(folder, label))):
                _clear(folder)
    kept_checkouts.trim(_slots(), kept_checkouts.MOST)
    warm.trim(_slots())
    histories.trim(_slots())


def labels() -> list[Label]:
    return [label for folder in _folders() if (label := _label(folder))]


def _may_have_moved(folder: Path, label: Label) -> bool:
    return not Path(label.ledger).exists() and time.time() < (folder / "label").stat().st_mtime + ORPHAN_SECONDS


def _folders() -> list[Path]:
    return [folder for folder in _slots().iterdir() if folder.name.isdigit()]
