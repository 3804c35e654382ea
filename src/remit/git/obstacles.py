"""Why git could not write to the owner's repository, in words that name the way out."""

import re
import shutil
from pathlib import Path

from remit.errors import DiskFull, Refusal
from remit.git.repo import GitError

_LEAST_FREE_BYTES = 2**16


class Obstacle(Refusal):
    """Something that only the owner can clear away. The text ends with what to do, and has no full stop."""


def explain(error: GitError | OSError, *folders: Path) -> DiskFull | Obstacle:
    """Turns a failed write into an error that says what to do. `folders` were being written to."""
    said = " ".join(str(error).split())
    if lock := re.search(r"Unable to create '(.+?\.lock)': File exists", str(error)):
        return locked(Path(lock[1]))
    # Git gives no reason when it cannot write a file of the working tree.
    full = [folder for folder in folders if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES]
    if full or re.search(r"No space left|Out of diskspace|quota exceeded", said):
        return DiskFull(str((full or folders)[0]))
    return Obstacle(f"{said.rstrip('.:')}. Clear that")


def locked(lock: Path) -> Obstacle:
    return Obstacle(
        f"{lock} is in the way: another git is at work, or one that crashed left it. "
        "Let that git finish, or delete the file if none is running"
    )
