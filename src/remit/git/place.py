"""Noticing that the owner has moved or copied the repository."""

import fcntl
import os
import shlex
import sys
import weakref
from contextlib import suppress
from pathlib import Path

from remit.errors import RepositoryMoved
from remit.git.repo import Repo, links_to


class Place:
    """Where the repository was when this process began to work in it. An open folder follows a move."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._folder = os.open(repo.common, os.O_RDONLY)
        weakref.finalize(self, os.close, self._folder)

    def require_unmoved(self) -> None:
        if self._is_at(self._repo.common):
            return
        now = self._path_now()
        if now is None or not self._is_at(now):
            raise RepositoryMoved(str(self._repo.common), "Go to where it is now, and run: remit resume")
        folder = now.parent if now.name == ".git" else now
        raise RepositoryMoved(str(self._repo.common), f"Run: cd {shlex.quote(str(folder))} && remit resume")

    def _is_at(self, path: Path) -> bool:
        try:
            return os.path.samestat(path.stat(), os.fstat(self._folder))
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _path_now(self) -> Path | None:
        with suppress(OSError):
            if sys.platform == "darwin":
                return Path(os.fsdecode(fcntl.fcntl(self._folder, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0")))
            return Path(f"/proc/self/fd/{self._folder}").readlink()
        return None


def reconnect_worktrees(repo: Repo) -> None:
    """After a move, linked working trees still point to the old place.

    `git worktree repair` would mend that too, but in a copy of a repository it takes over those of the original.
    """
    for own in repo.common.glob("worktrees/*/gitdir"):
        folder = (own.parent / os.fsdecode(own.read_bytes()).rstrip("\n")).parent
        old = links_to(folder)
        if old and old.name == own.parent.name and not old.exists():
            (folder / ".git").write_bytes(b"gitdir: " + bytes(own.parent) + b"\n")
