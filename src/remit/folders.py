"""Reading folders that others change meanwhile, and removing what a sandboxed process has left.

The owner's editor and builds, git and Remit's own clean-up all delete files at any time. Python 3.11's `rglob`, and
its `glob` with `**`, raise an error if that happens to a folder that they have listed.
"""

import errno
import glob
import os
import shutil
import stat
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class File(NamedTuple):
    path: Path
    size: int
    edited_ns: int


def files_in(place: Path, is_skipped: Callable[[str], bool] = lambda folder_name: False) -> Iterator[File]:
    """Yields the files below a folder, or the file itself. Links to files are followed, and links to folders not."""
    yield from _if_a_file(place)
    for parent, folders, names in os.walk(place):
        folders[:] = sorted(name for name in folders if not is_skipped(name))
        for name in sorted(names):
            yield from _if_a_file(Path(parent, name))


def _if_a_file(path: Path) -> Iterator[File]:
    with suppress(OSError):
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            yield File(path, status.st_size, status.st_mtime_ns)


def matching(root: Path, pattern: str) -> list[Path]:
    """The paths below `root` that fit a glob, apart from git's own. `**` does not follow links, which may loop."""
    found = [root]
    for part in Path(pattern).parts:
        if part == "**":
            found = [folder for place in found for folder in _folders_from(place)]
        else:
            found = [place / name for place in found for name in _names_like(part, place) if name != ".git"]
    return sorted(set(found))


def _folders_from(place: Path) -> Iterator[Path]:
    for parent, folders, _ in os.walk(place):
        folders[:] = [name for name in folders if name != ".git"]
        yield Path(parent)


def _names_like(pattern: str, folder: Path) -> list[str]:
    return glob.glob(pattern, root_dir=folder, include_hidden=True)  # noqa: PTH207


def copy(source: Path, place: Path) -> None:
    """Copies a file, or a folder with its links as links. What vanishes meanwhile is left out."""
    try:
        if source.is_dir():
            shutil.copytree(source, place, symlinks=True)
        else:
            shutil.copy2(source, place)
    except FileNotFoundError:
        pass
    except shutil.Error as error:
        reasons = [why for _, _, why in error.args[0] if os.strerror(errno.ENOENT) not in why]
        if reasons:
            raise OSError(f"{source} cannot be copied: {reasons[0]}") from None


def content(file: Path) -> bytes:
    """A file that has vanished since it was listed is empty."""
    with suppress(FileNotFoundError):
        return file.read_bytes()
    return b""


def text_of(file: Path) -> str:
    """Like `content`, with every line ending in a line feed."""
    with suppress(FileNotFoundError):
        return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def remove(folder: Path) -> None:
    # Python would walk the tree with the interpreter's lock held, which every other job needs.
    if os.path.lexists(folder):
        _run('command -p rm -rf -- "$0"', folder)
    if folder.exists():
        # Overlays and Go's module cache leave folders that their own owner cannot enter.
        _run('command -p chmod -R u+rwX "$0"', folder)
        shutil.rmtree(folder, ignore_errors=True)


def _run(script: str, folder: Path) -> None:
    # This runs in the background. Inheriting the environment fails with EFAULT while another thread sets a variable.
    subprocess.run(["/bin/sh", "-c", script, folder], capture_output=True, env={})
