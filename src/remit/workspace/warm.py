"""Build caches that start warm. A checkout gets a private view of one, so nothing that a builder does reaches the next.

The owner's own cache serves if there is one and an overlay can show it. Otherwise Remit keeps what its first run of the
owner's own commit has built.
"""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from remit.folders import remove
from remit.git.repo import Repo
from remit.toolchains.base import BuildCache

SECONDS = 7 * 24 * 3600


def kept(repo: Repo, cache: BuildCache, slots: Path) -> Path:
    """Where Remit keeps its own copy of this build cache. It may not exist."""
    return slots.with_name("warm") / hashlib.sha256(bytes(repo.common) + bytes(cache.place)).hexdigest()[:16]


def keep(built: Path, place: Path) -> None:
    """Moves a freshly built cache to its place. Of several that were built at once, one's rename succeeds."""
    place.parent.mkdir(mode=0o700, exist_ok=True)
    if any(built.iterdir()):
        with suppress(OSError):
            built.rename(place)


def trim(slots: Path, seconds: float = SECONDS) -> None:
    """Removes old caches. A kept one never grows, so it is made anew once the project has moved on."""
    for cache in slots.with_name("warm").glob("*"):
        with suppress(FileNotFoundError):
            if cache.stat().st_mtime < time.time() - seconds:
                remove(cache.rename(cache.with_suffix(".old")))
