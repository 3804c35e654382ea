"""M4: each role's memory, as Markdown files that the owner may edit. A list item or a paragraph is one note."""

import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from remit.errors import Refusal
from remit.folders import matching
from remit.git.repo import Repo
from remit.rules.paths import TRACKED_MEMORY
from remit.rules.text import one_line

LONG_TERM = "long-term"
ANTI_PATTERNS = "anti-patterns"
PATTERNS = "patterns"
MOST_ANTI_PATTERNS = 20
LONGEST_NOTE = 400
ROOM = {ANTI_PATTERNS: 2200, LONG_TERM: 1200}
"""The bytes that each shelf holds. A brief has both whole, so Remit moves its oldest notes off a full one."""

_BULLET = re.compile(r"(?:[-*+]|\d+[.)])\s+")
_TAG = re.compile(r"\((lesson|steward|decision|outcome|mistake|configuration), ([0-9]{1,9}(?:\.[0-9]+)*)\) ")


@dataclass(frozen=True)
class Note:
    role: str
    shelf: str
    """Its file, without `.md`: one of the three shelves, a day such as `log/2026-01-31`, or any of the owner's."""
    text: str
    kind: str | None = None
    """The kind in Remit's tag, such as `lesson`. It is None for a note that the owner wrote."""
    source: str = ""
    """The item or run that it came from."""
    lines: range = range(0)

    @property
    def id(self) -> str:
        return hashlib.sha256(f"{self.role}/{self.shelf}/{self.text}".encode()).hexdigest()[:8]

    @property
    def run(self) -> int:
        return int(self.source.partition(".")[0] or 0)

    @property
    def line(self) -> str:
        return f"- ({self.kind}, {self.source}) {self.text}" if self.kind else f"- {self.text}"


def size(notes: Collection[Note]) -> int:
    return sum(len(note.text.encode()) + 3 for note in notes)


@dataclass(frozen=True)
class Memory:
    folder: Path

    @staticmethod
    def of(repo: Repo) -> "Memory":
        if Memory.choice(repo).exists():
            return Memory(repo.root / TRACKED_MEMORY)
        return Memory(repo.common / "remit" / "memory")

    @staticmethod
    def choice(repo: Repo) -> Path:
        """The file that turns tracked memory on. Only the owner makes it, so no commit can swap in its own."""
        return repo.common / "remit" / "memory-is-tracked"

    def roles(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("[!.]*") if path.is_dir())

    def notes(self, role: str) -> list[Note]:
        """All of a role's notes, oldest first within a shelf, and the days in order."""
        return [note for shelf in self._shelves(role) for note in self.shelf(role, shelf)]

    def check(self) -> None:
        """Refuse a file that cannot be read."""
        for role in self.roles():
            for shelf in self._shelves(role):
                self._lines(role, shelf)

    def _shelves(self, role: str) -> list[str]:
        files = matching(self.folder / role, "**/[!.]*.md")
        return [file.relative_to(self.folder / role).with_suffix("").as_posix() for file in files]

    def shelf(self, role: str, shelf: str) -> list[Note]:
        notes = []
        for lines, text in _blocks(self._lines(role, shelf)):
            if tag := _TAG.match(text):
                notes.append(Note(role, shelf, text[tag.end() :], kind=tag[1], source=tag[2], lines=lines))
            else:
                notes.append(Note(role, shelf, text, lines=lines))
        return notes

    def add(self, role: str, shelf: str, new: Collection[Note]) -> None:
        """A note that is there already is not added again, so filing can be repeated after a crash."""
        known = {note.text for note in self.shelf(role, shelf)}
        fresh = {note.text: note.line for note in new if note.text and note.text not in known}
        if not fresh:
            return
        lines = self._lines(role, shelf) or [f"# {role}: {shelf.replace('/', ' of ')}", ""]
        self._write(role, shelf, [*lines, *fresh.values()])
        if shelf in ROOM:
            self._make_room(role, shelf)

    def remove(self, notes: Collection[Note]) -> None:
        ids = {note.id for note in notes}
        for role, shelf in {(note.role, note.shelf) for note in notes}:
            gone = {number for note in self.shelf(role, shelf) if note.id in ids for number in note.lines}
            kept = [line for number, line in enumerate(self._lines(role, shelf)) if number not in gone]
            self._write(role, shelf, kept)

    def _make_room(self, role: str, shelf: str) -> None:
        kept = self.shelf(role, shelf)
        moved = []
        for note in [note for note in kept if note.kind]:
            if is_overfull(shelf, kept):
                kept.remove(note)
                moved.append(note)
        self.add(role, PATTERNS, moved)
        self.remove(moved)

    def path(self, role: str, shelf: str) -> Path:
        return self.folder / role / f"{shelf}.md"

    def _lines(self, role: str, shelf: str) -> list[str]:
        path = self.path(role, shelf)
        if not path.resolve().is_relative_to(self.folder.parent.resolve() / self.folder.name):
            raise Refusal(f"{path} leads out of the memory folder.", "Replace the link with a plain file or folder.")
        try:
            return path.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n") if path.exists() else []
        except UnicodeDecodeError:
            raise Refusal(f"{path} is not UTF-8 text.", "Save it again with the encoding UTF-8.") from None

    def _write(self, role: str, shelf: str, lines: list[str]) -> None:
        path = self.path(role, shelf)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.new")
        draft.unlink(missing_ok=True)
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8")
        draft.replace(path)


def is_overfull(shelf: str, notes: Collection[Note]) -> bool:
    if shelf == ANTI_PATTERNS and len(notes) > MOST_ANTI_PATTERNS:
        return True
    return shelf in ROOM and size(notes) > ROOM[shelf]


def written(role: str, shelf: str, kind: str, source: str, text: str) -> Note:
    """One line behind Remit's tag, so that no agent's text can pass for the owner's, or for a second note."""
    return Note(role, shelf, one_line(text, LONGEST_NOTE), kind, source)


def _blocks(lines: list[str]) -> Iterator[tuple[range, str]]:
    start = 0
    words: list[str] = []
    for number, line in enumerate([*lines, ""]):
        bullet = _BULLET.match(line)
        blank = not line.strip() or re.match(r"#+\s|---+\s*$", line)
        # Remit's notes are one line, so a line below one is the owner's.
        if words and (bullet or blank or _TAG.match(" ".join(words))):
            yield range(start, number), " ".join(words)
            words = []
        if not blank:
            if not words:
                start = number
            words += line[bullet.end() if bullet else 0 :].split()
