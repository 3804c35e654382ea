"""The objects that a checkout gets: the history of its commit, and none of the owner's stashes or other branches.

Packing a long history is slow, so packs are kept. A folder that is named after a commit holds all of its history, as
hard links to the packs of an ancestor and one pack of its own.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from remit.git import changes
from remit.git.branches import Tag
from remit.git.checkout import UNCONFIGURED
from remit.git.repo import GitError, Repo, run_git

MOST_KEPT = 8
MOST_PACKS = 24
SECONDS = 7 * 24 * 3600
FIRST_PACK_BEHIND = 200
"""The first pack ends so many commits back, so that it also serves the branches that began since."""
_LOCK_POLL_SECONDS = 0.002
_LARGEST_REMEMBERED_PACK = 100_000
_MOST_REMEMBERED_PACKS = 100
_work_packs: dict[tuple[Path, str], dict[str, bytes]] = {}
"""By repository and commit: the files of a pack, by name."""


@dataclass(frozen=True)
class History:
    repo: Repo
    shelf: Path
    """On the same file system as the checkouts."""
    is_partial: bool = False

    def show(self, commit: str, objects: Path) -> None:
        """Fills a new folder with the objects of the commit and its history."""
        base = changes.base_of(self.repo, commit)
        self.shelf.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.shelf / "lock", poll_interval=_LOCK_POLL_SECONDS):
            _link(self._kept(base), objects)
        if commit != base:
            self._add_work(commit, base, objects)

    def _add_work(self, commit: str, base: str, objects: Path) -> None:
        """A change is checked out for each check and each gate, so its small pack is remembered."""
        key = (self.repo.common, commit)
        if (files := _work_packs.get(key)) is not None:
            for name, content in files.items():
                (objects / "pack" / name).write_bytes(content)
            return
        before = set((objects / "pack").iterdir())
        self._pack(objects, [commit, f"^{base}"], "--revs")
        new = set((objects / "pack").iterdir()) - before
        if not self.is_partial and sum(file.stat().st_size for file in new) < _LARGEST_REMEMBERED_PACK:
            if len(_work_packs) >= _MOST_REMEMBERED_PACKS:
                _work_packs.clear()
            _work_packs[key] = {file.name: file.read_bytes() for file in new}

    def add(self, commit: str, others: Iterable[str], objects: Path) -> None:
        """Adds more commits or trees to the objects of a checkout of `commit`."""
        if others := list(others):
            self._pack(objects, [*others, f"^{commit}", f"^{commit}^{{tree}}"], "--revs", "--no-sparse")

    def add_tags(self, tags: Sequence[Tag], checkout: Path, objects: Path) -> None:
        """Adds the tags within the checkout's history, for builds that take their version from `git describe`."""
        if not tags:
            return
        targets = b"".join((target or name) + b"\n" for name, _, target in tags)
        env = {**UNCONFIGURED, "GIT_OBJECT_DIRECTORY": str(objects)}
        found = run_git(checkout, "cat-file", "--batch-check", stdin=targets, env=env).stdout.splitlines()
        shown = [tag for tag, line in zip(tags, found, strict=True) if not line.endswith(b" missing")]
        if annotated := [name.decode() for name, _, target in shown if target]:
            self._pack(objects, annotated)
        with (checkout / ".git/packed-refs").open("ab") as refs:
            refs.writelines(name + b" " + ref + b"\n" for name, ref, _ in shown)

    def _kept(self, commit: str) -> Path:
        if not (self.shelf / commit).exists():
            ancestor = self._nearest_ancestor(commit)
            behind = ("rev-list", "--first-parent", f"--skip={FIRST_PACK_BEHIND}", "--max-count=1", commit)
            if ancestor is None and (ancestor := self.repo.git(*behind)):
                self._keep(ancestor, None)
            self._keep(commit, ancestor)
            trim(self.shelf)
        os.utime(self.shelf / commit)
        return self.shelf / commit

    def _nearest_ancestor(self, commit: str) -> str | None:
        for folder in _newest_first(self.shelf):
            # The owner may have purged that commit.
            with suppress(GitError):
                if len(_packs(folder)) < MOST_PACKS and self.repo.contains(commit, folder.name):
                    return folder.name
        return None

    def _keep(self, commit: str, ancestor: str | None) -> None:
        if (self.shelf / commit).exists():
            return
        draft = Path(tempfile.mkdtemp(prefix="draft-", dir=self.shelf))
        _link(self.shelf / ancestor if ancestor else None, draft)
        self._pack(draft, [commit, *([f"^{ancestor}"] if ancestor else [])], "--revs")
        if self.is_partial and ancestor:
            # Its files may have been fetched since the ancestor was packed.
            self._pack(draft, [f"{commit}^{{tree}}"], "--revs")
        draft.rename(self.shelf / commit)

    def _pack(self, objects: Path, wanted: list[str], *options: str) -> None:
        """Git writes a pack among its own objects and then renames it, which cannot cross file systems."""
        alternates = objects / "info/alternates"
        alternates.write_bytes(bytes(self.repo.common / "objects") + b"\n")
        quickly = ("--quiet", "--non-empty", "--window=0", "--compression=1", "--delta-base-offset")
        lines = "".join(f"{name}\n" for name in wanted).encode()
        if self.is_partial and "--revs" in options:
            # Unlike pack-objects, this walks on past a missing tree.
            walk = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin")
            lines = self.repo.raw(*walk, stdin=lines)
            options = ()
        env = {"GIT_OBJECT_DIRECTORY": str(objects)}
        self.repo.raw("pack-objects", *quickly, *options, str(objects / "pack/pack"), stdin=lines, env=env)
        alternates.unlink()


def _packs(folder: Path) -> list[Path]:
    return list(folder.glob("pack/*.pack"))


def _link(kept: Path | None, objects: Path) -> None:
    for name in ("pack", "info"):
        (objects / name).mkdir(parents=True)
    for file in kept.glob("pack/pack-*") if kept else ():
        try:
            os.link(file, objects / "pack" / file.name)
        except OSError:
            shutil.copy(file, objects / "pack")


def _newest_first(shelf: Path) -> list[Path]:
    folders = (folder for folder in shelf.iterdir() if len(folder.name) >= 40)
    return sorted(folders, key=lambda folder: -folder.stat().st_mtime_ns)


def trim(shelf: Path, seconds: float = SECONDS) -> None:
    """Removes old packs.

    Call this with the shelf's lock. A first pack, the slow one, stays while a later folder builds on it.
    """
    for draft in shelf.glob("draft-*"):
        shutil.rmtree(draft)
    folders = _newest_first(shelf)
    is_first = {folder: len(_packs(folder)) == 1 for folder in folders}
    for rank, folder in sorted(enumerate(folders), key=lambda ranked: is_first[ranked[1]]):
        is_in_use = is_first[folder] and _packs(folder)[0].stat().st_nlink > 1
        if not is_in_use and (rank >= MOST_KEPT or folder.stat().st_mtime < time.time() - seconds):
            # Under this name, one that is half removed is never taken for whole.
            shutil.rmtree(folder.rename(shelf / "draft-old"))
