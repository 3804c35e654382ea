"""Submodules and LFS: files that a commit only points to. Both come from the owner's copy, never from the network."""

import hashlib
import re
import shutil
from pathlib import Path

from remit.errors import Refusal
from remit.git.changes import SUBMODULE
from remit.git.repo import Repo, names, printable, run_git

LFS_FILTER = '[filter "lfs"]\n\tclean = git-lfs clean -- %f\n\trequired = true\n\tsmudge = cat\n'

_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize \d+\s*")
_LARGEST_POINTER = 1024


def submodules(repo: Repo, commit: str) -> list[tuple[str, Repo, str]]:
    """Each one's path, the owner's copy of it, and the commit that is wanted."""
    found = []
    for entry in names(repo.raw("ls-tree", "-r", "-z", "--full-tree", commit)):
        about, _, path = entry.partition("\t")
        mode, _, wanted = about.split()
        if mode == SUBMODULE:
            own = Repo.find(repo.root / path) if (repo.root / path / ".git").exists() else None
            if own is None or own.commit_at(wanted) is None:
                raise Refusal(
                    f"The submodule {printable(path)} is not here at {wanted[:7]}, so tests could skip without it.",
                    "Get it with: git submodule update --init --recursive",
                )
            found.append((path, own, wanted))
    return found


def lfs_paths(folder: Path, env: dict[str, str]) -> list[str]:
    listing = ("--no-literal-pathspecs", "ls-files", "-z", ":(attr:filter=lfs)")
    return names(run_git(folder, *listing, env=env).stdout)


def _store(repo: Repo) -> Path:
    return repo.common / (repo.config("lfs.storage") or "lfs") / "objects"


def _object(store: Path, name: str) -> Path:
    return store / name[:2] / name[2:4] / name


def fill_in_lfs(repo: Repo, folder: Path, paths: list[str]) -> None:
    """A file that the owner has not downloaded stays a pointer, as it is for them."""
    if shutil.which("git-lfs") is None:
        raise Refusal(
            "This repository keeps files in Git LFS, and git-lfs is not installed.",
            "Install it, then run: git lfs install && git lfs pull",
        )
    store = _store(repo)
    for file in (folder / path for path in paths):
        if not file.is_symlink() and file.stat().st_size < _LARGEST_POINTER:
            pointer = _POINTER.fullmatch(file.read_bytes())
            if pointer and (content := _object(store, pointer[1].decode())).is_file():
                shutil.copyfile(content, file)


def take_lfs_objects(repo: Repo, git: Path) -> None:
    """Move what a capture has stored in its own git directory into the owner's."""
    for file in git.glob("lfs/objects/??/??/*"):
        place = _object(_store(repo), file.name)
        with file.open("rb") as content:
            if not place.exists() and hashlib.file_digest(content, "sha256").hexdigest() == file.name:
                place.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, part := place.with_suffix(".part"))
                part.rename(place)
