"""Trees that pair one side's tests with the other side's source."""

import re
import shlex
from contextlib import suppress
from dataclasses import replace

from remit.checks.renaming import Renaming
from remit.checks.subject import Subject
from remit.git import changes, lines
from remit.git.changes import ABSENT, Edit
from remit.rules import paths
from remit.toolchains import syntax
from remit.toolchains.runners import configuration

TEST_FILES = (
    "test_*.py",
    "*_test.py",
    "*_test.go",
    "*.test.[jt]s",
    "*.spec.[jt]s",
    "*.test.[cm][jt]s",
    "*.test.[jt]sx",
)
"""Names that hold tests of their own, and not helpers or data."""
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
    repo, change = subject.runner.repo, subject.change
    chosen = [edit for edit in subject.edits if is_test(subject, edit.path)]
    inline = (inline_tests(subject, edit, change.base, change.head) for edit in subject.edits if edit not in chosen)
    chosen += [edit for edit in inline if edit]
    return changes.with_edits(repo, change.base, chosen), [edit.path for edit in chosen]


def is_configuration(subject: Subject, path: str) -> bool:
    return configuration.is_configuration(path, (suite.test for suite in subject.suites))


def back_to_old_tests(subject: Subject, renaming: Renaming) -> list[Edit]:
    """The edits that give the head the base's tests and runner configuration, with the renames applied."""
    repo, change = subject.runner.repo, subject.change
    found: list[Edit | None] = []
    for edit in subject.edits:
        back = Edit(edit.path, edit.new_mode, edit.old_mode, edit.new_blob, edit.old_blob)
        if is_configuration(subject, edit.path):
            old, new = repo.read(change.base, edit.path), repo.read(change.head, edit.path)
            text = configuration.restored(edit.path, old, new)
            found.append(None if text == new else back if text == old else _holding(subject, back, text))
        elif is_test(subject, edit.path):
            found.append(back)
        elif edit.path.endswith(".rs"):
            found.append(inline_tests(subject, back, change.head, change.base, renaming))
    back_edits = [edit for edit in found if edit]
    if renaming.words:
        code = [e for e in back_edits if is_test(subject, e.path) and syntax.language_of(e.path)]
        texts = lines.blobs(repo, (edit.new_blob for edit in code if lines.is_file(edit.new_mode)))
        for at, edit in enumerate(back_edits):
            if edit in code and edit.new_blob in texts:
                text = renaming.code(edit.path, texts[edit.new_blob].decode(errors="surrogateescape"))
                back_edits[at] = _holding(subject, edit, text)
    return [edit for edit in back_edits if edit.new_blob != edit.old_blob]


def _holding(subject: Subject, edit: Edit, text: str | None) -> Edit:
    content = (text or "").encode(errors="surrogateescape")
    blob = subject.runner.repo.git("hash-object", "-w", "--stdin", stdin=content)
    return replace(edit, new_mode=edit.new_mode if lines.is_file(edit.new_mode) else "100644", new_blob=blob)


def inline_tests(
    subject: Subject, edit: Edit, source_from: str, tests_from: str, renaming: Renaming | None = None
) -> Edit | None:
    """Rust keeps unit tests in a module inside the source file. None if that module is the same on both sides."""
    if not edit.path.endswith(".rs"):
        return None
    repo = subject.runner.repo
    source, other = repo.read(source_from, edit.path), repo.read(tests_from, edit.path)
    tests = [renaming.code(edit.path, one) if renaming else one for one in _RUST_TESTS.findall(other or "")]
    if source is None or not tests or tests == _RUST_TESTS.findall(source):
        return None
    return _holding(subject, edit, "\n".join([_RUST_TESTS.sub("", source), *tests, ""]))


def adds_tested_rust_file(subject: Subject) -> bool:
    added = [edit.path for edit in subject.edits if edit.old_mode == ABSENT and edit.path.endswith(".rs")]
    return any(_RUST_TESTS.search(subject.runner.repo.read(subject.change.head, path) or "") for path in added)
