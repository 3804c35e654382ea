"""A patch as files and numbered lines, with each finding on its line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from remit.app.views.findings import FindingView

MOST_ROWS = 5000
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_KINDS = {"+": "added", "-": "removed", " ": "same"}


@dataclass
class Row:
    kind: str
    text: str
    old: int | None = None
    new: int | None = None
    findings: list[FindingView] = field(default_factory=list)


@dataclass
class File:
    path: str
    notes: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    added: int = 0
    removed: int = 0
    left_out: int = 0
    deleted: bool = False
    findings: list[FindingView] = field(default_factory=list)
    """Those that name none of the lines that are shown."""


def files(patch: str, findings: Sequence[FindingView]) -> list[File]:
    found = [_file(*part.split("\n")) for part in re.split(r"(?:\A|\n)diff --git ", patch)[1:]]
    room = MOST_ROWS
    # The smallest first, so that one generated file cannot push out all the others.
    for file in sorted(found, key=lambda file: len(file.rows)):
        file.rows, file.left_out = file.rows[:room], len(file.rows[room:])
        room -= len(file.rows)
        by_line = {row.new: row for row in file.rows if row.new}
        for finding in findings:
            if finding.path == file.path:
                by_line.get(finding.line or 0, file).findings.append(finding)
    return found


def _unquoted(name: str) -> str:
    """Git quotes a name as C does, if it holds a quote, a backslash or a control character."""
    if not name.startswith('"'):
        return name
    return name[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def _file(names: str, *lines: str) -> File:
    # The two names are the same, unless a later line tells of a rename.
    file, old, new = File(_unquoted(names[len(names) // 2 + 1 :]).removeprefix("b/") if _same(names) else ""), 0, 0
    for line in lines:
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            file.rows.append(Row("hunk", line))
        elif file.rows:
            kind = _KINDS.get(line[:1], "hunk")
            in_old, in_new = kind in ("same", "removed"), kind in ("same", "added")
            file.rows.append(Row(kind, line[1:].removesuffix("\r"), old if in_old else None, new if in_new else None))
            old, new = old + in_old, new + in_new
            file.added, file.removed = file.added + (kind == "added"), file.removed + (kind == "removed")
        elif line.startswith("rename to "):
            file.path = _unquoted(line.removeprefix("rename to "))
        elif line.startswith("rename from "):
            file.notes.append(f"renamed from {_unquoted(line.removeprefix('rename from '))}")
        elif line.startswith("Binary files "):
            file.notes.append("binary")
        elif line.startswith(("new ", "deleted ", "old mode")):
            file.deleted |= line.startswith("deleted ")
            file.notes.append(line.removesuffix(" mode 100644") if " file " in line else line)
    return file


def _same(names: str) -> bool:
    return names[: len(names) // 2].replace("a/", "b/", 1) == names[len(names) // 2 + 1 :]
