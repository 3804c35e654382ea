"""Trees that pair one side's tests with the other side's source."""

import re
from collections.abc import Iterator
from dataclasses import replace

from remit.checks import named_tests
from remit.checks.renaming import Renaming
from remit.checks.subject import Subject
from remit.git import lines
from remit.git.changes import ABSENT, Edit
from remit.git.repo import printable
from remit.rules import paths
from remit.rules.words import listed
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
    """Whether the file is a test: by its name, or because a test command runs it as a script."""
    return paths.is_test(path) or path in subject.named_tests


def new_tests_on_old_source(subject: Subject) -> tuple[str, list[str]]:
    """Returns a commit with the head's tests on the base's source, and the test files that changed."""
    change = subject.change
    chosen = [edit for edit in subject.edits if is_test(subject, edit.path)]
    inline = (inline_tests(subject, edit, change.base, change.head) for edit in subject.edits if edit not in chosen)
    chosen += [edit for edit in inline if edit]
    return subject.with_edits(change.base, chosen), [edit.path for edit in chosen]


def is_configuration(subject: Subject, path: str) -> bool:
    return configuration.is_configuration(path, (suite.test for suite in subject.suites))


def back_to_old_tests(subject: Subject, renaming: Renaming) -> list[Edit]:
    """Returns the edits that give the head the base's tests and runner configuration, with the renames applied."""
    candidates = (_back_to_the_base(subject, edit, renaming) for edit in subject.edits)
    edits = [edit for edit in candidates if edit]
    if renaming.words:
        edits = _with_renames(subject, edits, renaming)
    return [edit for edit in edits if edit.new_blob != edit.old_blob]


def other_readings(subject: Subject, back: list[Edit]) -> Iterator[tuple[str, list[Edit]]]:
    """Yields the edits that would restore the old tests if a guess about a script is wrong, each with the assumption.

    Restoring a program with its tests hides what the change broke in it. So does not restoring a test.
    """
    guessed = [edit.path for edit in back if edit.path in subject.named_tests and not paths.is_test(edit.path)]
    # The new scripts may need the test files that the change adds.
    old_tests = [edit for edit in back if paths.is_test(edit.path) and edit.new_mode != ABSENT]
    if guessed and old_tests:
        yield f"if {listed(list(map(printable, guessed)))} is source and no test", old_tests

    edited = {edit.path: edit for edit in subject.edits if ABSENT not in (edit.old_mode, edit.new_mode)}
    sources = [path for path in edited if not is_test(subject, path)]
    suspects: set[str] = set()
    for suite in subject.suites:
        suspects |= named_tests.suspected(subject.runner.repo, subject.change.base, suite.test, sources)
    if suspects:
        undone = [edited[path].undone() for path in sorted(suspects)]
        yield f"if {listed(sorted(map(printable, suspects)))} is a test", [*back, *undone]


def _back_to_the_base(subject: Subject, edit: Edit, renaming: Renaming) -> Edit | None:
    """Returns the edit that undoes what this one did to tests or to runner configuration, if it did anything."""
    repo = subject.runner.repo
    change = subject.change
    back = edit.undone()
    if is_configuration(subject, edit.path):
        old = repo.read(change.base, edit.path)
        new = repo.read(change.head, edit.path)
        restored = configuration.restored(edit.path, old, new)
        if restored == new:
            return None
        return back if restored == old else _with_content(subject, back, restored)
    if is_test(subject, edit.path):
        return back
    return inline_tests(subject, back, change.head, change.base, renaming)


def _with_renames(subject: Subject, edits: list[Edit], renaming: Renaming) -> list[Edit]:
    code = [edit for edit in edits if is_test(subject, edit.path) and syntax.language_of(edit.path)]
    texts = lines.blobs(subject.runner.repo, (edit.new_blob for edit in code if lines.is_file(edit.new_mode)))
    renamed = []
    for edit in edits:
        if edit in code and edit.new_blob in texts:
            text = renaming.code(edit.path, texts[edit.new_blob].decode(errors="surrogateescape"))
            renamed.append(_with_content(subject, edit, text))
        else:
            renamed.append(edit)
    return renamed


def _with_content(subject: Subject, edit: Edit, text: str | None) -> Edit:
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
    source = repo.read(source_from, edit.path)
    tests = _RUST_TESTS.findall(repo.read(tests_from, edit.path) or "")
    if renaming:
        tests = [renaming.code(edit.path, module) for module in tests]
    if source is None or not tests or tests == _RUST_TESTS.findall(source):
        return None
    return _with_content(subject, edit, "\n".join([_RUST_TESTS.sub("", source), *tests, ""]))


def adds_tested_rust_file(subject: Subject) -> bool:
    added = [edit.path for edit in subject.edits if edit.old_mode == ABSENT and edit.path.endswith(".rs")]
    return any(_RUST_TESTS.search(subject.runner.repo.read(subject.change.head, path) or "") for path in added)
