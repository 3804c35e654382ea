"""Where the symbolic links of a tree lead."""

import os
from collections.abc import Mapping

from remit.git import changes, lines
from remit.git.changes import SYMLINK
from remit.git.repo import Repo

_MOST_FOLLOWED = 40


def of(repo: Repo, tree: str) -> dict[str, str]:
    """Maps the path of each symbolic link to its target, as written."""
    blobs = {path: blob for path, (mode, blob) in changes.entries(repo, tree).items() if mode == SYMLINK}
    contents = lines.blobs(repo, blobs.values())
    return {path: os.fsdecode(contents[blob]) for path, blob in blobs.items()}


def destination(path: str, links: Mapping[str, str]) -> str | None:
    """Resolves a path through every link on the way. Returns None if the way leaves the repository."""
    here: list[str] = []
    ahead = path.split("/")
    followed = 0
    while ahead:
        part = ahead.pop(0)
        if part == ".." and not here:
            return None
        if part == "..":
            here.pop()
        elif (target := links.get("/".join([*here, part]))) and followed < _MOST_FOLLOWED:
            if target.startswith("/"):
                return None
            ahead = [*target.split("/"), *ahead]
            followed = followed + 1
        elif part not in ("", "."):
            here.append(part)
    return None if here[:1] == [".git"] else "/".join(here)
