"""The report folder. The code under test could write to it, so nothing in it is trusted."""

import os
import stat
from itertools import islice
from pathlib import Path
from urllib.parse import quote, unquote

from remit.toolchains.runners.base import Report

MAX_ENTRIES = 5000
MAX_BYTES = 64 * 2**20
MAX_DEPTH = 4

CHAIN_STARTED = "remit-chain-started"
CHAIN_ENDED = "remit-chain-ended"


def report_name(runner: str, step: int, folder: str | None) -> str:
    """Names a report after its runner, step and folder, since nothing else passes from `instrument` to `collect`."""
    return f"remit.{runner}.{step}.{quote(folder or '', safe='')}.report"


def reports_of(runner: str, contents: dict[str, bytes]) -> list[Report]:
    reports = []
    for name, content in contents.items():
        if name.startswith(f"remit.{runner}.") and name.endswith(".report"):
            folder = unquote(name.removesuffix(".report").split(".", 3)[-1]) or None
            beside = {path[len(name) + 1 :]: text for path, text in contents.items() if path.startswith(f"{name}.")}
            reports.append(Report(content, folder, beside))
    return reports


def own_junit(contents: dict[str, bytes]) -> list[bytes]:
    """The XML files that the command wrote of its own accord."""
    return [content for name, content in contents.items() if name.endswith(".xml") and ".report." not in name]


def load(folder: Path) -> tuple[dict[str, bytes], bool]:
    """The regular files that may be reports, by path, and whether all of them could be read."""
    contents: dict[str, bytes] = {}
    entries = MAX_ENTRIES
    room = MAX_BYTES
    whole = True

    def visit(name: str, path: str, parent: int | None) -> None:
        nonlocal entries, room, whole
        # Without O_NONBLOCK, opening a named pipe waits for a writer.
        handle = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
        try:
            status = os.fstat(handle)
            if stat.S_ISREG(status.st_mode) and status.st_size <= room:
                room -= status.st_size
                with os.fdopen(handle, "rb", closefd=False) as file:
                    contents[path.removeprefix("/")] = file.read(status.st_size)
            elif stat.S_ISDIR(status.st_mode) and path.count("/") <= MAX_DEPTH:
                with os.scandir(handle) as scan:
                    listing = list(islice(scan, entries + 1))
                if len(listing) > entries:
                    whole = False
                    return
                entries -= len(listing)
                for entry in sorted(listing, key=lambda entry: entry.name):
                    wanted = entry.name.startswith("remit") or entry.name.endswith(".xml")
                    if entry.is_dir(follow_symlinks=False) or (wanted and entry.is_file(follow_symlinks=False)):
                        visit(entry.name, f"{path}/{entry.name}", handle)
            else:
                whole = False
        finally:
            os.close(handle)

    try:
        visit(str(folder), "", None)
    except OSError:
        whole = False
    return contents, whole
