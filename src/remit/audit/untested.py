"""Recent source changes with no test change.

First parents are followed, so a merge is one change, and so is all that is not committed yet. A later change counts
too, in a test that is named after the file or imports it. Moves, comments and white space are no change.
"""

import hashlib
import posixpath
import re
from functools import cache

from remit.audit import source
from remit.audit.findings import AuditResult, Finding, skip
from remit.audit.history import Recent, Revision
from remit.audit.tree import Tree, is_product
from remit.rules import paths
from remit.rules.words import counted

_NAMED_BY_FOLDER = ("__init__", "__main__", "index", "mod", "lib", "main")
_RUST_TESTS = "#[cfg(test)]"


def check(tree: Tree, recent: Recent) -> AuditResult:
    if recent.why_unknown:
        return skip(recent.why_unknown)

    @cache
    def tests_changed_in(index: int) -> list[str]:
        return _changed_tests(tree, recent.revisions[index])

    findings = []
    changed_files = 0
    touched = {path for revision in recent.revisions for path in revision.files}
    for path in sorted(filter(is_product, touched.intersection(tree.ours))):
        last_change = _last_change(tree, recent, path)
        if last_change is None:
            continue
        changed_files += 1
        index, before = last_change
        text = tree.text(path)
        if _inline_tests_changed(path, before, text) or tests_changed_in(index):
            continue
        later_tests = {test for later in range(index) for test in tests_changed_in(later)}
        if not _has_own_test(tree, path, later_tests):
            findings.append(_finding(path, recent.revisions[index], before, text))
    detail = f"{counted(changed_files, 'source file')} changed in {counted(recent.days, 'day')}"
    return AuditResult(detail, tuple(findings))


def _finding(path: str, revision: Revision, before: str, text: str) -> Finding:
    where = f"commit {revision.commit[:8]}" if revision.commit else "the working tree"
    message = f"this file changed in {where}, but no test changed with it, and none of its tests has changed since"
    # With the content in the subject, accepting this change does not accept the next.
    subject = f"{path}@{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    return Finding(path, _first_changed_line(before, text), message, subject)


def _first_changed_line(before: str, after: str) -> int:
    old_lines = before.split("\n")
    for index, line in enumerate(after.rstrip("\n").split("\n")):
        if index >= len(old_lines) or line != old_lines[index]:
            return index + 1
    return 1


def _inline_tests_changed(path: str, before: str, after: str) -> bool:
    return path.endswith(".rs") and before.partition(_RUST_TESTS)[2] != after.partition(_RUST_TESTS)[2]


def _last_change(tree: Tree, recent: Recent, path: str) -> tuple[int, str] | None:
    """The index of the newest revision that changed the file's code, and the file's text before it."""
    now = _without_comments_and_layout(path, tree.text(path))
    for index, revision in enumerate(recent.revisions):
        if path in revision.files:
            path = revision.files[path]
            before = _text_at(tree, revision.parent, path)
            if now and _without_comments_and_layout(path, before) != now:
                return index, before
    return None


def _changed_tests(tree: Tree, revision: Revision) -> list[str]:
    """A formatter's pass over the tests is no test change."""

    def differs(path: str) -> bool:
        if revision.parent is None:
            return True
        before = _text_at(tree, revision.parent, revision.files[path])
        after = _text_at(tree, revision.commit, path) if revision.commit else tree.text(path)
        return "".join(after.split()) != "".join(before.split())

    return [path for path in revision.files if paths.is_test(path) and differs(path)]


def _text_at(tree: Tree, commit: str | None, path: str) -> str:
    if commit is None:
        return ""
    return (tree.repo.read(commit, path) or "").replace("\r\n", "\n")


def _without_comments_and_layout(path: str, text: str) -> str:
    code = re.sub(r"[ \t]+$", "", source.blanked(path, text), flags=re.M)
    if path.endswith(".py"):
        # In Python, a change of indentation is a change of code.
        return re.sub(r"(?<=\S) +", "", re.sub(r"\n+", "\n", code)).strip()
    return "".join(code.split())


def _has_own_test(tree: Tree, path: str, tests: set[str]) -> bool:
    """Whether one of the tests is named after the file, or names it as an import would."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    if name in _NAMED_BY_FOLDER and folder:
        name = posixpath.basename(folder)
    in_path = re.compile(rf"(?<![a-z]){re.escape(name)}(?:tests?)?(?![a-z])", re.I)
    imported = re.compile(rf"\b(?:import|from|require\w*|use)\b.*{source.word(name).pattern}")
    same_package = path.endswith(".go") and any(posixpath.dirname(test) == folder for test in tests)
    return same_package or any(in_path.search(test) or imported.search(tree.text(test)) for test in tests)
