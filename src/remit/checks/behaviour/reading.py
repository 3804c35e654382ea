"""Reads the files of a scope: those that changed, those that call them, and those that define their types."""

import posixpath
import re

from remit.checks import mixing
from remit.checks.behaviour.scope import Scope, Side
from remit.checks.subject import Subject
from remit.git import changes, lines
from remit.git.repo import printable
from remit.rules import paths
from remit.toolchains.functions import Language

MOST_CHANGED_FILES = 60
MOST_CALLING_FILES = 20
MOST_FILES_OF_TYPES = 8
MOST_FILES_OF_SUBCLASSES = 4

_HOLDS_NO_LOGIC = ("*.d.ts", "conftest.py")
_NOT_TO_BE_LOADED = (
    "*.min.js", "*.config.*", "/setup.py", "noxfile.py", "__main__.py", "/docs/", "/examples/", "/bench/",
    "/benchmarks/", "vendor/", "node_modules/", "migrations/",
)  # fmt: skip


def is_source(subject: Subject, language: Language, path: str) -> bool:
    return path.endswith(language.suffixes) and not (
        mixing.is_test(subject, path) or paths.matches(path, _HOLDS_NO_LOGIC)
    )


def read_the_change(subject: Subject, scope: Scope) -> None:
    repo = subject.runner.repo
    change = subject.change
    edits = [edit for edit in subject.edits if is_source(subject, scope.language, edit.path)]
    for edit in [edit for edit in edits if paths.matches(edit.path, _NOT_TO_BE_LOADED)]:
        scope.left_out[printable(edit.path)] = "scripts, settings and bundled code are not run"
        edits.remove(edit)
    for edit in edits[MOST_CHANGED_FILES:]:
        scope.left_out[printable(edit.path)] = f"more than {MOST_CHANGED_FILES} files changed"
    edits = edits[:MOST_CHANGED_FILES]
    new_paths = {old: new for new, old in change.renames.items()}
    old = {new_paths.get(edit.path, edit.path): edit.old_blob for edit in edits if lines.is_file(edit.old_mode)}
    removed = lines.added(repo, change.head, change.base) if edits else {}
    scope.old.edited_lines = {new_paths.get(path, path): numbers for path, numbers in removed.items()}
    scope.new.edited_lines = dict(subject.added_lines)
    _read(subject, scope, scope.old, old)
    _read(subject, scope, scope.new, {edit.path: edit.new_blob for edit in edits if lines.is_file(edit.new_mode)})


def read_the_callers(subject: Subject, scope: Scope, wanted: set[str]) -> None:
    callers = _files_with(subject, scope, sorted(wanted))
    if len(callers) > MOST_CALLING_FILES:
        scope.left_out[f"callers in {len(callers) - MOST_CALLING_FILES} more files"] = "only the nearest are tried"
    _read_unchanged(subject, scope, callers[:MOST_CALLING_FILES])


def read_the_types(subject: Subject, scope: Scope) -> None:
    """The files that define the parameters' types, and the classes that changed code names or is related to."""
    annotations = " ".join(parameter.annotation for pair in scope.called for parameter in pair.new.parameters)
    known = {function.name for function in scope.new.functions.values()}
    defined: set[str] = set()
    for source in scope.new.sources.values():
        known.update(source.aliases)
        known.update(address.rpartition(":")[2] for address in source.members)
        for statement in source.statements:
            defined |= statement.defines
    unknown = sorted(set(re.findall(r"\b[A-Z]\w+", annotations)) - known)
    named = {token for pair in scope.changed for token in pair.new.tokens if re.fullmatch(r"[A-Z][a-z]\w*", token)}
    owners = {f"{pair.new.path}:{pair.new.owner}" for pair in scope.changed if pair.new.owner}
    for source in scope.new.sources.values():
        for owner in owners & source.bases.keys():
            named.update(source.bases[owner])
    unknown += sorted((named & defined) - known)
    definitions = [f"{keyword} {name}" for name in unknown for keyword in ("class", "enum", "interface", "type")]
    _read_unchanged(subject, scope, _files_with(subject, scope, definitions)[:MOST_FILES_OF_TYPES])
    classes = sorted(owner.rpartition(":")[2] for owner in owners)
    _read_unchanged(subject, scope, _files_with(subject, scope, classes)[:MOST_FILES_OF_SUBCLASSES])


def _files_with(subject: Subject, scope: Scope, words: list[str]) -> list[str]:
    """Unchanged source that is not yet read, the nearest to the change first."""
    files = lines.files_with_words(subject.runner.repo, subject.change.head, words, scope.language.suffixes)
    known = {*subject.change.files, *scope.files}
    files = [path for path in files if path not in known and is_source(subject, scope.language, path)]
    files = [path for path in files if not paths.matches(path, _NOT_TO_BE_LOADED)]
    return sorted(files, key=lambda path: -max(len(posixpath.commonprefix([path, read])) for read in scope.files))


def _read_unchanged(subject: Subject, scope: Scope, files: list[str]) -> None:
    entries = changes.entries(subject.runner.repo, subject.change.head) if files else {}
    chosen = {path: entries[path].blob for path in files if lines.is_file(entries[path].mode)}
    _read(subject, scope, scope.new, chosen)
    for path in chosen:
        if path in scope.new.sources:
            scope.old.add(path, scope.new.texts[path], scope.new.sources[path])


def _read(subject: Subject, scope: Scope, side: Side, blobs: dict[str, str]) -> None:
    contents = lines.blobs(subject.runner.repo, blobs.values())
    for path, blob in blobs.items():
        text = contents[blob].decode("utf-8-sig", errors="replace")
        source = None if b"\0" in contents[blob] else scope.language.read(path, text)
        if source:
            side.add(path, text, source)
        elif path in subject.change.files:
            scope.left_out[printable(path)] = "it cannot be parsed, or is too large"
