"""Recent source changes with no test change."""

import hashlib
import posixpath
import re
from functools import cache
from itertools import chain, repeat

from remit.audit import source
from remit.audit.findings import AuditResult, Finding, skip
from remit.audit.history import Recent, Step
from remit.audit.tree import Tree, is_product
from remit.rules import paths
from remit.rules.words import counted

_NAMED_BY_FOLDER = ("__init__", "__main__", "index", "mod", "lib", "main")
_RUST_TESTS = "#[cfg(test)]"


def check(tree: Tree, recent: Recent) -> AuditResult:
    if recent.unknown:
        return skip(recent.unknown)
    tests_of = cache(lambda index: _changed_tests(tree, recent.steps[index]))
    findings, changed = [], 0
    touched = {path for step in recent.steps for path in step.files}
    for path in sorted(filter(is_product, touched.intersection(tree.ours))):
        if (last := _last_change(tree, recent, path)) is None:
            continue
        changed += 1
        index, before = last
        step, text = recent.steps[index], tree.text(path)
        later = {file for one in range(index) for file in tests_of(one)}
        inline = path.endswith(".rs") and before.partition(_RUST_TESTS)[2] != text.partition(_RUST_TESTS)[2]
        if inline or tests_of(index) or _is_named(tree, path, later):
            continue
        where = f"in {step.commit[:8]}" if step.commit else "in the working tree"
        pairs = zip(text.rstrip("\n").split("\n"), chain(before.split("\n"), repeat(None)), strict=False)
        line = next((number for number, (new, old) in enumerate(pairs, 1) if new != old), 1)
        # With the content in the subject, accepting this change does not accept the next.
        subject = f"{path}@{hashlib.sha256(text.encode()).hexdigest()[:8]}"
        findings.append(Finding(path, line, f"changed {where}, and no test with it or for it since", subject))
    return AuditResult(f"{counted(changed, 'source file')} changed in {counted(recent.days, 'day')}", tuple(findings))


def _last_change(tree: Tree, recent: Recent, path: str) -> tuple[int, str] | None:
    """The newest step that changed more than the name, comments or layout of the file, and its text before."""
    now = _essence(path, tree.text(path))
    for index, step in enumerate(recent.steps):
        if path in step.files:
            path = step.files[path]
            before = _before(tree, step, path)
            if now and _essence(path, before) != now:
                return index, before
    return None


def _changed_tests(tree: Tree, step: Step) -> list[str]:
    """A formatter's pass over the tests is no test change."""

    def differs(path: str) -> bool:
        if step.parent is None:
            return True
        after = tree.repo.read(step.commit, path) or "" if step.commit else tree.text(path)
        return "".join(after.split()) != "".join(_before(tree, step, step.files[path]).split())

    return [path for path in step.files if paths.is_test(path) and differs(path)]


def _before(tree: Tree, step: Step, path: str) -> str:
    return ((step.parent and tree.repo.read(step.parent, path)) or "").replace("\r\n", "\n")


def _essence(path: str, text: str) -> str:
    code = re.sub(r"[ \t]+$", "", source.blanked(path, text), flags=re.M)
    if path.endswith(".py"):
        # Indentation is meaning.
        return re.sub(r"(?<=\S) +", "", re.sub(r"\n+", "\n", code)).strip()
    return "".join(code.split())


def _is_named(tree: Tree, path: str, tests: set[str]) -> bool:
    """Whether one of the tests is named after the file, or names it as an import would."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    name = posixpath.basename(folder) or name if name in _NAMED_BY_FOLDER else name
    in_path = re.compile(rf"(?<![a-z]){re.escape(name)}(?:tests?)?(?![a-z])", re.I)
    imported = re.compile(rf"\b(?:import|from|require\w*|use)\b.*{source.word(name).pattern}")
    same_package = path.endswith(".go") and any(posixpath.dirname(test) == folder for test in tests)
    return same_package or any(in_path.search(test) or imported.search(tree.text(test)) for test in tests)
