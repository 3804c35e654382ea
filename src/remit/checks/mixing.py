"""Trees that pair one side's tests with the other side's source."""

import re
import shlex
from contextlib import suppress
from dataclasses import replace

from remit.checks.subject import Subject
from remit.git import changes
from remit.git.changes import ABSENT, Edit
from remit.rules import paths

_RUST_TESTS = re.compile(r"^#\[cfg\(test\)\]\s*(?:pub\s+)?mod\s+\w+\s*(?:;|\{[^\n]*\}$|\{.*?^\})", re.M | re.S)


def is_test(subject: Subject, path: str) -> bool:
    """By its name, or because a test command runs it as a script."""
    words: list[str] = []
    for suite in subject.suites:
        with suppress(ValueError):
            words += shlex.split(suite.test)
    return paths.is_test(path) or path in map(paths.tidy, words)


def new_tests_on_old_source(subject: Subject) -> tuple[str, list[str]]:
    """The commit, and the files in which it differs from the base."""
    repo, change = subject.bench.repo, subject.change
    chosen = [edit for edit in subject.edits if is_test(subject, edit.path)]
    inline = (inline_tests(subject, edit, change.base, change.head) for edit in subject.edits if edit not in chosen)
    chosen += [edit for edit in inline if edit]
    return changes.with_edits(repo, change.base, chosen), [edit.path for edit in chosen]


def inline_tests(subject: Subject, edit: Edit, source_from: str, tests_from: str) -> Edit | None:
    """Rust keeps unit tests in a module inside the source file. None if that module is the same on both sides."""
    if not edit.path.endswith(".rs"):
        return None
    repo = subject.bench.repo
    source, other = repo.read(source_from, edit.path), repo.read(tests_from, edit.path)
    tests = _RUST_TESTS.findall(other or "")
    if source is None or not tests or tests == _RUST_TESTS.findall(source):
        return None
    text = "\n".join([_RUST_TESTS.sub("", source), *tests, ""])
    blob = repo.git("hash-object", "-w", "--stdin", stdin=text.encode())
    return replace(edit, new_mode="100644", new_blob=blob)


def adds_tested_rust_file(subject: Subject) -> bool:
    added = [edit.path for edit in subject.edits if edit.old_mode == ABSENT and edit.path.endswith(".rs")]
    return any(_RUST_TESTS.search(subject.bench.repo.read(subject.change.head, path) or "") for path in added)
