"""Submodules and LFS: files that a commit only points to. Both come from the owner's copy, never from the network."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from remit.errors import Refusal
from remit.git import lines
from remit.git.changes import SUBMODULE
from remit.git.repo import Repo, names, printable, run_git

GET_SUBMODULES = "Get it with: git submodule update --init --recursive"
LARGEST_READ = 20 * 2**20
LFS_FILTER = '[filter "lfs"]\n\tclean = git-lfs clean -- %f\n\trequired = true\n\tsmudge = cat\n'

_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize \d+\s*")
_LARGEST_POINTER = 1024


def gitlinks(repo: Repo, commit: str) -> dict[str, str]:
    """The commit that each submodule is wanted at, by its path."""
    listed = repo.about([commit], "ls-tree", "-r", "-d", "-z", "--full-tree", commit)
    entries = (entry.split("\t", 1) for entry in names(listed))
    return {path: about.split()[2] for about, path in entries if about.startswith(SUBMODULE)}


def is_initialised(repo: Repo, path: str) -> bool:
    return (repo.root / path / ".git").exists()


def submodules(repo: Repo, commit: str) -> list[tuple[str, Repo, str]]:
    """Lists each submodule's path, the owner's copy of it, and the commit that is wanted.

    One that the owner lacks stays empty.
    """
    found = []
    for path, wanted in gitlinks(repo, commit).items():
        if is_initialised(repo, path):
            own = Repo.find(repo.root / path)
            if own.commit_at(wanted) is None:
                raise Refusal(f"The submodule {printable(path)} is not here at {wanted[:7]}.", GET_SUBMODULES)
            found.append((path, own, wanted))
    return found


def lfs_paths(folder: Path, env: dict[str, str]) -> list[str]:
    listing = ("--no-literal-pathspecs", "ls-files", "-z", ":(attr:filter=lfs)")
    return names(run_git(folder, *listing, env=env).stdout)


def _store(repo: Repo) -> Path:
    return repo.common / (repo.config("lfs.storage") or "lfs") / "objects"


def _object(store: Path, name: str) -> Path:
    return store / name[:2] / name[2:4] / name


def contents(repo: Repo, blobs: Iterable[str]) -> dict[str, bytes]:
    """Reads the blobs, with the file itself in the place of an LFS pointer, unless it is missing or very large."""
    found = lines.blobs(repo, blobs)
    pointers = {blob: pointer for blob, content in found.items() if (pointer := _POINTER.fullmatch(content))}
    if not pointers:
        return found
    store = _store(repo)
    for blob, pointer in pointers.items():
        file = _object(store, pointer[1].decode())
        if file.is_file() and file.stat().st_size <= LARGEST_READ:
            found[blob] = file.read_bytes()
    return found


def fill_in_lfs(repo: Repo, folder: Path, paths: list[str]) -> None:
    """Replaces LFS pointers with their files. One that the owner has not downloaded stays a pointer."""
    store = _store(repo)
    for file in (folder / path for path in paths):
        if file.is_file() and not file.is_symlink() and file.stat().st_size < _LARGEST_POINTER:
            pointer = _POINTER.fullmatch(file.read_bytes())
            if pointer and (content := _object(store, pointer[1].decode())).is_file():
                shutil.copyfile(content, file)
