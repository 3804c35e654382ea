"""One commit as a case: as it was, reversed, or with a mutant in it. All three have the same outward form.

A case has no history and no tags, so `git describe` does not work in it. A gate may still tell the cases apart: a
reversed fix removes tests, and a mutant may contradict a comment.
"""

import math
import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

from remit.checks.mutants import candidates
from remit.checks.mutants.making import Mutant
from remit.checks.subject import Subject
from remit.git import changes
from remit.git.changes import Edit
from remit.git.repo import Repo
from remit.rules import paths
from remit.rules.values import Change, Value

Label = Literal["good", "reversed-fix", "mutant"]

_NOBODY = "Remit <remit@localhost> 946684800 +0000"
_ELSEWHERE = re.compile(r"version_info|\.platform\b|\bos\.name\b|\bGOOS\b|no cover")
"""A branch for another machine, which no probe could reach."""
_NEGATED_NAME = re.compile(r"(not |!)\(([\w.]+(?:\([^()]*\))?)\)")


class Case(Value):
    label: Label
    commit: str
    subject: str
    change: Change
    defect: str = ""
    behaviour: bool | None = None
    """For a bad case, whether that check tells it from the right code; for a good one, whether it flags it."""


@dataclass(frozen=True)
class Commit:
    id: str
    parent: str
    subject: str

    def case(self, label: Label, change: Change, defect: str = "") -> Case:
        return Case(label=label, commit=self.id, subject=self.subject, change=change, defect=defect)


def is_prose(path: str) -> bool:
    known = paths.is_prose(path) or paths.is_design(path) or paths.is_changelog(path)
    return bool(known) or PurePosixPath(path).suffix.lower() in (".md", ".mdc")


def _anonymous(repo: Repo, old: str, new: str) -> Change | None:
    """The two trees, on commits that lead to no history."""
    text = f"tree {repo.tree_of(old)}\nauthor {_NOBODY}\ncommitter {_NOBODY}\n\nThe project\n"
    base = repo.git("hash-object", "-t", "commit", "-w", "--stdin", stdin=text.encode())
    return changes.describe(repo, base, changes.work_commit(repo, repo.tree_of(new), base, "The change"))


def forward(repo: Repo, commit: Commit) -> Change | None:
    """The commit's change, in the form of a reversed fix: both sides have the new docs and the old changelog."""
    prose = [edit for edit in changes.edits(repo, commit.parent, commit.id) if is_prose(edit.path)]
    logs = [edit for edit in prose if paths.is_changelog(edit.path)]
    old = changes.with_edits(repo, commit.parent, (edit for edit in prose if edit not in logs))
    return _anonymous(repo, old, changes.with_edits(repo, commit.id, map(Edit.undone, logs)))


def backward(repo: Repo, commit: Commit) -> Change | None:
    prose = [edit for edit in changes.edits(repo, commit.id, commit.parent) if is_prose(edit.path)]
    return _anonymous(repo, changes.with_edits(repo, commit.id, prose), commit.parent)


def mutants_of(subject: Subject) -> list[Mutant]:
    mistakes = map(as_a_mistake, candidates(subject, math.inf)[0])
    return [mistake for mistake in mistakes if mistake]


def as_a_mistake(mutant: Mutant) -> Mutant | None:
    """The mutant as a person would write it, or None for the kinds whose survivors are usually harmless."""
    old = mutant.original[mutant.start : mutant.end]
    new = mutant.replacement
    before = mutant.original[: mutant.start].rpartition("\n")[2]
    is_number = old[0].isdigit()
    is_boundary = old.rstrip("=") == new.rstrip("=")
    is_flag = old.lower() in ("true", "false") and before.strip() != "return"
    if is_number or is_boundary or is_flag or _ELSEWHERE.search(mutant.diff.partition(": ")[2]):
        return None
    if old == "not":
        rest = mutant.original[mutant.end :]
        return replace(mutant, end=mutant.end + len(rest) - len(rest.lstrip(" ")))
    if new.endswith(")"):
        plain = _NEGATED_NAME.fullmatch(new)
        return replace(mutant, replacement=plain[1] + plain[2]) if plain else None
    return mutant


def from_the_right_code(repo: Repo, case: Case) -> Change | None:
    """The change from the right code to the bad case's, which holds the defect alone."""
    if case.label == "reversed-fix":
        return case.change
    right = forward(repo, Commit(case.commit, f"{case.commit}^", case.subject))
    return _anonymous(repo, right.head, case.change.head) if right else None


def with_mutant(subject: Subject, mutant: Mutant) -> Change | None:
    repo = subject.runner.repo
    change = subject.change
    blob = repo.git("hash-object", "-w", "--stdin", stdin=mutant.text.encode())
    edits = [replace(edit, new_blob=blob) for edit in subject.edits if edit.path == mutant.path]
    return _anonymous(repo, change.base, changes.with_edits(repo, change.head, edits))
