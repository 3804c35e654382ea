"""Where each repository's packed history is kept between checkouts."""

import hashlib
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from remit.folders import matching
from remit.git import history, partial
from remit.git.configuration import Configuration
from remit.git.history import History


def of(configuration: Configuration, slots: Path) -> History:
    """A shallow clone that is deepened has more history below the same commits."""
    repo = configuration.repo
    shallow = repo.common / "shallow"
    depth = hashlib.sha256(shallow.read_bytes()).hexdigest()[:8] if shallow.exists() else "whole"
    shelf = slots.with_name("history") / f"{key(repo.common)}-{depth}"
    return History(repo, shelf, is_partial=bool(partial.promisors(configuration)))


def key(git_directory: Path) -> str:
    return hashlib.sha256(bytes(git_directory)).hexdigest()[:16]


def trim(slots: Path, seconds: float = history.SECONDS, only: str = "") -> None:
    for shelf in slots.with_name("history").glob(f"{only}*"):
        with suppress(Timeout, OSError), FileLock(shelf / "lock", blocking=False):
            history.trim(shelf, seconds)


def size(slots: Path, only: str) -> int:
    """The bytes that the kept histories take. Folders share packs through links."""
    sizes = {}
    for file in matching(slots.with_name("history"), f"{only}*/**/*.pack"):
        with suppress(OSError):
            sizes[file.stat().st_ino] = file.stat().st_size
    return sum(sizes.values())
