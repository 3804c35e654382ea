"""A patch as files and numbered lines, with each finding on its line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from unidiff.patch import Hunk, PatchSet

from remit.app.views.findings import FindingView
from remit.board import colouring
from remit.board.colouring import Piece

MOST_ROWS = 5000
LONGEST_LINE = 500
"""A line with more characters is folded."""
MOST_UNFOLDED = 20_000
"""Characters of a folded line that can be opened."""
_MOST_ROWS_OPEN = 400
_CR = "<CR>"
_KINDS = {"+": "added", "-": "removed", " ": "same"}


@dataclass(frozen=True)
class Row:
    kind: str
    text: str
    old: int | None = None
    new: int | None = None
    pieces: tuple[Piece, ...] = ()
    """The text in colours, unless it is folded."""
    findings: tuple[FindingView, ...] = ()


@dataclass(frozen=True)
class File:
    path: str
    notes: tuple[str, ...]
    rows: tuple[Row, ...]
    added: int
    removed: int
    deleted: bool
    only_line_ends: bool
    left_out: int = 0
    findings: tuple[FindingView, ...] = ()
    """The findings that name none of the lines that are shown."""

    @property
    def is_open(self) -> bool:
        has_findings = bool(self.findings) or any(row.findings for row in self.rows)
        return has_findings or (len(self.rows) < _MOST_ROWS_OPEN and not self.only_line_ends)


def files(patch: str, findings: Sequence[FindingView]) -> list[File]:
    return [_with_findings(file, findings) for file in _parsed(patch)]


def _with_findings(file: File, all_findings: Sequence[FindingView]) -> File:
    findings = [finding for finding in all_findings if finding.path_now == file.path]
    if not findings:
        return file
    rows = []
    for row in file.rows:
        on_this_line = [finding for finding in findings if row.new and finding.line_now == row.new]
        rows.append(replace(row, findings=tuple(on_this_line)))
    shown_lines = {row.new for row in file.rows if row.new}
    elsewhere = [finding for finding in findings if finding.line_now not in shown_lines]
    return replace(file, rows=tuple(rows), findings=tuple(elsewhere))


# A page whose item is under way is drawn every second.
@lru_cache(maxsize=4)
def _parsed(patch: str) -> tuple[File, ...]:
    parsed = [_file(part) for part in re.split(r"(?:\A|\n)diff --git ", patch)[1:]]
    room = MOST_ROWS
    # The smallest first, so that one generated file cannot push out all the others.
    for place, file in sorted(enumerate(parsed), key=lambda pair: len(pair[1].rows)):
        rows = file.rows[:room]
        parsed[place] = replace(file, rows=_coloured(file.path, rows), left_out=len(file.rows) - len(rows))
        room -= len(rows)
    return tuple(parsed)


def _file(part: str) -> File:
    """Unidiff gets only the hunks, since it misreads a name that holds ` b/`, and leaves quoted ones as they are."""
    header, mark, hunks = part.partition("\n@@ ")
    names, *details = header.split("\n")
    [parsed] = PatchSet(f"--- old\n+++ new{mark}{hunks}\n")
    rows = tuple(row for hunk in parsed for row in _rows(hunk))
    line_ends, only_line_ends = _line_ends(rows)
    return File(
        path=_path(names, details),
        notes=tuple(filter(None, (*map(_note, details), line_ends))),
        rows=rows,
        added=parsed.added,
        removed=parsed.removed,
        deleted=any(line.startswith("deleted ") for line in details),
        only_line_ends=only_line_ends,
    )


def _rows(hunk: Hunk) -> list[Row]:
    rows = [Row("hunk", f"Line {hunk.target_start or hunk.source_start}  {hunk.section_header}".rstrip())]
    for line in hunk:
        text = line.value.removesuffix("\n")
        if line.line_type in _KINDS:
            rows.append(Row(_KINDS[line.line_type], text, line.source_line_no, line.target_line_no))
        elif text:
            rows.append(Row("note", "No line end after the line above"))
    return rows


def _line_ends(rows: Sequence[Row]) -> tuple[str, bool]:
    """A note if some lines differ only in their line ends, and whether that is the file's whole change."""
    removed = [row.text for row in rows if row.kind == "removed"]
    added = [row.text for row in rows if row.kind == "added"]
    to_crlf = not {f"{text}{_CR}" for text in removed}.isdisjoint(added)
    to_lf = not {f"{text}{_CR}" for text in added}.isdisjoint(removed)
    if to_crlf and to_lf:
        note = "line ends change between LF and CRLF"
    elif to_crlf:
        note = "line ends change from LF to CRLF"
    elif to_lf:
        note = "line ends change from CRLF to LF"
    else:
        return "", False
    if [text.removesuffix(_CR) for text in removed] == [text.removesuffix(_CR) for text in added]:
        return f"only its {note}", True
    return note, False


def _path(names: str, details: Sequence[str]) -> str:
    """The file's new path. `names` holds it twice, as `a/PATH b/PATH`, unless a later line tells of a rename."""
    for line in details:
        if line.startswith("rename to "):
            return _unquoted(line.removeprefix("rename to "))
    return _unquoted(names[len(names) // 2 + 1 :]).removeprefix("b/")


def _note(line: str) -> str:
    if line.startswith("rename from "):
        return f"renamed from {_unquoted(line.removeprefix('rename from '))}"
    if line.startswith("Binary files "):
        return "binary"
    if line.startswith(("new file", "deleted file")):
        return line.removesuffix(" mode 100644")
    return line if line.startswith(("old mode", "new mode")) else ""


def _unquoted(name: str) -> str:
    """Git quotes a name as C does, if it holds a quote, a backslash or a control character."""
    if not name.startswith('"'):
        return name
    return name[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def _coloured(path: str, rows: Sequence[Row]) -> tuple[Row, ...]:
    coloured = list(rows)
    starts = [place for place, row in enumerate(rows) if row.kind == "hunk"]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        code = [place for place in range(start, end) if rows[place].kind in _KINDS.values()]
        unfolded = [place for place in code if len(rows[place].text) <= LONGEST_LINE]
        lines = [(rows[place].kind, rows[place].text) for place in unfolded]
        for place, pieces in zip(unfolded, colouring.hunk(path, lines), strict=True):
            coloured[place] = replace(rows[place], pieces=pieces)
    return tuple(coloured)
