"""Large checkouts that are kept for the next workspace of the same repository.

Only git and Remit ever write to one. A sandbox sees it through an overlay, whose changes go with the workspace.
"""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from remit.folders import remove
from remit.git import checkout
from remit.git.repo import GitError, Repo

LEAST_FILES = 10_000
MOST = 8
SECONDS = 24 * 3600


def _key(repo: Repo) -> str:
    return hashlib.sha256(bytes(repo.common)).hexdigest()[:16]


def _shelf(slots: Path) -> Path:
    return slots.with_name("spares")


def _newest_first(slots: Path) -> list[Path]:
    """Lists the spare checkouts, which are named `TIME-KEY`."""
    return sorted(_shelf(slots).glob("[0-9]*-*"), reverse=True)


def take(repo: Repo, slot: Path) -> None:
    """Move a spare into the slot, if there is one. Of several takers, one's rename succeeds."""
    for spare in _newest_first(slot.parent):
        if spare.name.endswith(_key(repo)):
            with suppress(FileNotFoundError):
                spare.rename(slot / "checkout")
                return


def mark(repo: Repo, slot: Path) -> None:
    """Promise that no sandbox will write to the slot's checkout."""
    (slot / "overlaid").write_text(_key(repo))


def is_marked(slot: Path) -> bool:
    return (slot / "overlaid").exists()


def give_back(slot: Path) -> None:
    """Keeps the slot's checkout as a spare, if it can be kept. Call this before the slot is removed."""
    with suppress(OSError, GitError):
        key = (slot / "overlaid").read_text()
        # The mark goes first, so that a folder that is half removed is never kept.
        (slot / "overlaid").unlink()
        checkout.strip(slot / "checkout")
        _shelf(slot.parent).mkdir(mode=0o700, exist_ok=True)
        (slot / "checkout").rename(_shelf(slot.parent) / f"{time.time_ns()}-{key}")
        trim(slot.parent, MOST)


def trim(slots: Path, most: int) -> None:
    """Removes the oldest spares, and those that nobody has wanted for a day."""
    oldest = f"{time.time_ns() - SECONDS * 10**9}"
    for rank, spare in enumerate(_newest_first(slots)):
        if rank >= most or spare.name < oldest:
            # Under another name nobody takes it, and a removal that is cut short is finished by the next.
            with suppress(FileNotFoundError):
                spare.rename(spare.with_name(f"old-{spare.name}"))
    for old in _shelf(slots).glob("old-*"):
        remove(old)
