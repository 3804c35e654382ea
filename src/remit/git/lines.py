"""The lines that a change adds."""

import codecs
import io
import os
import re
from collections.abc import Iterable

from remit.git import changes
from remit.git.repo import Repo, names, run_git

_SNIFFED = 8000
"""Git calls a file binary if it finds a NUL within this many bytes."""
_NEW_NAME = re.compile(rb"^\+\+\+ (.*?)\t?$", re.M)
_HUNK_START = re.compile(rb"\S+ \+(\d+)")


def blobs(repo: Repo, ids: Iterable[str]) -> dict[str, bytes]:
    wanted = list(dict.fromkeys(ids))
    if not wanted:
        return {}
    request = "".join(f"{blob}\n" for blob in wanted).encode()
    stream = io.BytesIO(repo.about(wanted, "cat-file", "--batch", stdin=request))
    return {blob: stream.read(int(stream.readline().split()[2]) + 1)[:-1] for blob in wanted}


def is_file(mode: str) -> bool:
    return mode.startswith("100")


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:_SNIFFED]


def added(repo: Repo, old: str, new: str) -> dict[str, dict[int, str]]:
    """For each text file that gains lines, those lines by their number in `new`, without their endings."""
    files = {edit.path: edit.new_blob for edit in changes.edits(repo, old, new) if is_file(edit.new_mode)}
    binary = {blob for blob, content in blobs(repo, files.values()).items() if is_binary(content)}
    # With --text, no attribute can pass a source file off as binary.
    diff = repo.raw("diff-tree", "-r", "-p", "-M", "-D", "-U0", "--text", old, new)
    found = {}
    # Each line of content starts with a sign, so none can be taken for one of these headers.
    for section in diff.split(b"\ndiff --git "):
        header, *hunks = section.split(b"\n@@ ")
        path = _unquoted(name[1]).removeprefix("b/") if hunks and (name := _NEW_NAME.search(header)) else ""
        if path in files and files[path] not in binary and (lines := _gained(hunks)):
            found[path] = lines
    return found


def _unquoted(name: bytes) -> str:
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name)


def _gained(hunks: Iterable[bytes]) -> dict[int, str]:
    lines: dict[int, str] = {}
    for hunk in hunks:
        start = _HUNK_START.match(hunk)
        assert start
        rows = hunk.decode(errors="replace").split("\n")
        lines.update(enumerate((row[1:].removesuffix("\r") for row in rows if row[:1] == "+"), int(start[1])))
    return lines


def files_with_words(repo: Repo, commit: str, words: Iterable[str], suffixes: Iterable[str]) -> list[str]:
    """The files with one of these endings that hold one of these words."""
    patterns = "\n".join(filter(None, words)).encode(errors="replace")
    if not patterns:
        return []
    search = ("--no-literal-pathspecs", "grep", "--no-color", "--no-recurse-submodules", "-lzwF", "-f-", commit, "--")
    said = run_git(repo.folder, *search, *(f":/*{suffix}" for suffix in suffixes), stdin=patterns, ok=(0, 1)).stdout
    return [name.partition(":")[2] for name in names(said)]
