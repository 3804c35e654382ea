"""Where a line of one tree stands in another."""

import re
from typing import NamedTuple

from remit.git.repo import Repo, names, printable

_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@", re.M)


class Followed(NamedTuple):
    path: str
    line: int | None
    """None if the line has been changed or removed."""
    old_text: str | None
    """None if the old tree has no such line, or is gone."""


def follow(repo: Repo, old_tree: str, new_tree: str, path: str, line: int | None) -> Followed:
    if old_tree == new_tree or not path or "\0" in path:
        return Followed(path, line, None)
    if not (repo.has_object(old_tree) and repo.has_object(new_tree)):
        return Followed(path, None, None)
    new_path = _renames(repo, old_tree, new_tree).get(path, path)
    old_blob = f"{old_tree}:{path}"
    new_blob = f"{new_tree}:{new_path}"
    old_lines = (repo.read(old_tree, path) or "").split("\n")
    if line is None or not 1 <= line <= len(old_lines) or not repo.has_object(old_blob):
        return Followed(new_path, None, None)
    if not repo.has_object(new_blob):
        return Followed(new_path, None, old_lines[line - 1])
    options = ("--unified=0", "--inter-hunk-context=0", "--text", "--no-ext-diff", "--no-textconv", "--no-color")
    hunks = repo.raw("diff", *options, old_blob, new_blob)
    return Followed(new_path, _moved(line, hunks), old_lines[line - 1])


def _renames(repo: Repo, old_tree: str, new_tree: str) -> dict[str, str]:
    listing = ("diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", old_tree, new_tree)
    fields = [printable(field) for field in names(repo.about([old_tree, new_tree], *listing))]
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def _moved(line: int, hunks: bytes) -> int | None:
    shift = 0
    for hunk in _HUNK.finditer(hunks):
        start, removed, added = (int(number or 1) for number in hunk.groups())
        # A hunk that removes nothing names the line after which it adds.
        if start <= line < start + removed:
            return None
        if start < line:
            shift += added - removed
    return line + shift
