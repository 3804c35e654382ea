"""Which functions are compared: those that changed, their callers, and the other methods of their classes."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from remit.checks import mixing, renaming
from remit.checks.subject import Subject
from remit.git import changes, lines
from remit.git.repo import printable
from remit.rules import paths
from remit.toolchains.functions import Constant, Function, Language, Source, Statement

MOST_CHANGED_FILES = 60
MOST_CALLING_FILES = 20
MOST_FILES_OF_TYPES = 8
MOST_CALLERS = 40
FARTHEST_CALLER = 3
ONLY_NEW = "only the new code has it"

_WRITES = re.compile(
    r"\b(?:self|this) \. \S+ (?:[-+*/|&?]*= |[.\[]|\+\+|--)|= (?:self|this) \. \S+ (?!\()|\bsuper\b|\bdel "
)
_HOLDS_NO_LOGIC = ("*.d.ts", "conftest.py")
_NOT_TO_BE_LOADED = (
    "*.min.js", "*.config.*", "/setup.py", "noxfile.py", "__main__.py", "/docs/", "/examples/", "/bench/",
    "/benchmarks/", "vendor/", "node_modules/", "migrations/",
)  # fmt: skip


@dataclass
class Side:
    """The files under comparison, as the base or the head has them. Both know them by their paths at the head."""

    texts: dict[str, str] = field(default_factory=dict)
    sources: dict[str, Source] = field(default_factory=dict)
    edited_lines: dict[str, Collection[int]] = field(default_factory=dict)

    @property
    def functions(self) -> dict[str, Function]:
        """Several definitions of one name count as one function, which stands where an edited one does."""
        found: dict[str, Function] = {}
        for function in (function for source in self.sources.values() for function in source.functions):
            earlier = found.get(function.id)
            if earlier:
                is_edited = any(line in earlier.lines for line in self.edited_lines.get(function.path, ()))
                function = replace(earlier if is_edited else function, tokens=earlier.tokens + function.tokens)
            found[function.id] = function
        return found


@dataclass(frozen=True)
class Pair:
    old: Function
    new: Function
    is_changed: bool
    """Its code, or a value outside of any function that it uses."""
    is_internal: bool = False
    """What it must do or be may have changed together with the code that uses it."""


@dataclass
class Scope:
    language: Language
    old: Side = field(default_factory=Side)
    new: Side = field(default_factory=Side)
    edited_constants: list[Constant] = field(default_factory=list)
    """Those of changed statements outside of any function."""
    old_paths: dict[str, str] = field(default_factory=dict)
    """Of renamed files."""
    old_addresses: dict[str, str] = field(default_factory=dict)
    """Of the functions and classes that were moved or renamed."""
    changed: list[Pair] = field(default_factory=list)
    called: list[Pair] = field(default_factory=list)
    """Those that are called directly. The other changed ones are reached through these."""
    left_out: dict[str, str] = field(default_factory=dict)
    """With the reason for each."""

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys([*self.new.sources, *self.old.sources]))


def statement_at(function: Function, line: int) -> int:
    """The first line of the statement that holds a line, or else of the function."""
    before = bisect_right(function.statement_lines, line)
    return function.statement_lines[before - 1] if before else function.lines[0]


def is_source(subject: Subject, language: Language, path: str) -> bool:
    return path.endswith(language.suffixes) and not (
        mixing.is_test(subject, path) or paths.matches(path, _HOLDS_NO_LOGIC)
    )


def of(subject: Subject, language: Language) -> Scope:
    scope = Scope(language, old_paths=dict(subject.change.renames))
    _read_the_change(subject, scope)
    values = {path: _changed_values(scope.old.sources.get(path), source) for path, source in scope.new.sources.items()}
    versions = list(_pairs(subject, scope))
    paired = {new.id for _, new in versions}
    added = [function for function in scope.new.functions.values() if function.id not in paired]
    edited = [new for old, new in versions if old.tokens != new.tokens]
    _read_the_callers(
        subject, scope, {*(name for found in values.values() for name in found), *map(_called_as, edited)}
    )
    versions += [(function, function) for function in scope.new.functions.values() if function.path not in values]

    in_sight = {path: _values_in_sight(path, source, values) for path, source in scope.new.sources.items()}
    everything = [
        Pair(old, new, is_changed=old.tokens != new.tokens or not in_sight[new.path].isdisjoint(new.tokens))
        for old, new in versions
    ]
    scope.changed = [pair for pair in everything if pair.is_changed]
    scope.called = [*_callable(scope.changed, [*edited, *added]), *_callers(scope.changed, everything)]
    public_values = list(_public_values(scope, values))
    scope.changed += [pair for pair in public_values if not pair.is_internal]
    scope.called += public_values
    _note_top_level_code(scope)
    _read_the_types(subject, scope)
    return scope


def _values_in_sight(path: str, source: Source, values: dict[str, set[str]]) -> set[str]:
    """The changed values that a file may use: its own, and those that it imports by their name or their module's."""
    bound = {name for statement in source.statements for name in statement.defines}
    found: set[str] = set()
    for other, changed in values.items():
        module = posixpath.splitext(posixpath.basename(other))[0]
        found |= changed if other == path or module in bound else changed & bound
    return found


def _public_values(scope: Scope, values: dict[str, set[str]]) -> Iterator[Pair]:
    """Each is compared as it is. One that no function here uses is there for others, who count on it."""
    used = {token for pair in scope.changed for token in pair.new.tokens}
    before = {value.id: value for source in scope.old.sources.values() for value in source.values}
    for path, changed in values.items():
        for value in {value.id: value for value in scope.new.sources[path].values}.values():
            if value.last_name in changed and value.id in before:
                yield Pair(before[value.id], value, is_changed=True, is_internal=value.last_name in used)


def _read_the_change(subject: Subject, scope: Scope) -> None:
    repo, change = subject.bench.repo, subject.change
    edits = [edit for edit in subject.edits if is_source(subject, scope.language, edit.path)]
    for edit in [edit for edit in edits if paths.matches(edit.path, _NOT_TO_BE_LOADED)]:
        scope.left_out[printable(edit.path)] = "scripts, settings and bundled code are not run"
        edits.remove(edit)
    for edit in edits[MOST_CHANGED_FILES:]:
        scope.left_out[printable(edit.path)] = f"more than {MOST_CHANGED_FILES} files changed"
    edits = edits[:MOST_CHANGED_FILES]
    new_paths = {old: new for new, old in change.renames.items()}
    old = {new_paths.get(edit.path, edit.path): edit.old_blob for edit in edits if lines.is_file(edit.old_mode)}
    _read(subject, scope, scope.old, old)
    _read(subject, scope, scope.new, {edit.path: edit.new_blob for edit in edits if lines.is_file(edit.new_mode)})
    removed = lines.added(repo, change.head, change.base) if edits else {}
    scope.old.edited_lines = {new_paths.get(path, path): found for path, found in removed.items()}
    scope.new.edited_lines = dict(subject.added_lines)


def _read(subject: Subject, scope: Scope, side: Side, blobs: dict[str, str]) -> None:
    contents = lines.blobs(subject.bench.repo, blobs.values())
    for path, blob in blobs.items():
        text = contents[blob].decode("utf-8-sig", errors="replace")
        source = None if b"\0" in contents[blob] else scope.language.read(path, text)
        if source:
            side.texts[path], side.sources[path] = text, source
        elif path in subject.change.files:
            scope.left_out[printable(path)] = "it cannot be parsed, or is too large"


def _edited_statements(old: Source | None, new: Source) -> list[Statement]:
    if old is None:
        return []
    before, after = ({statement.tokens for statement in source.statements} for source in (old, new))
    return [one for one in (*old.statements, *new.statements) if (one.tokens in before) != (one.tokens in after)]


def _changed_values(old: Source | None, new: Source) -> set[str]:
    """The names that are given another value outside of any function, or by a function that is called there."""
    edited = _edited_statements(old, new)
    changed = {name for statement in edited for name in statement.defines}
    called = {token for statement in edited if statement.acts_at for token in statement.tokens}
    touched = {token for function in new.functions if function.name in called for token in function.tokens}
    changed |= (touched | called) & {name for one in new.statements if "=" in one.tokens for name in one.defines}
    for statement in new.statements:
        if not changed.isdisjoint(statement.tokens):
            changed |= statement.defines
    return changed


def _note_top_level_code(scope: Scope) -> None:
    """What it does as the file loads shows only through functions that use its values."""
    for path, source in scope.new.sources.items():
        edited = _edited_statements(scope.old.sources.get(path), source)
        scope.edited_constants += (constant for statement in edited for constant in statement.constants[:50])
        has_users = any(pair.new.path == path and pair.old.tokens == pair.new.tokens for pair in scope.changed)
        if (acting := [statement.acts_at for statement in edited if statement.acts_at]) and not has_users:
            scope.left_out[f"{printable(path)}:{acting[-1]}"] = "it is outside of any function"


def _read_the_types(subject: Subject, scope: Scope) -> None:
    """The files that define what the parameters are declared to be."""
    annotations = " ".join(parameter.annotation for pair in scope.called for parameter in pair.new.parameters)
    known = {name for source in scope.new.sources.values() for name in source.aliases}
    known |= {address.rpartition(":")[2] for source in scope.new.sources.values() for address in source.members}
    known |= {function.name for function in scope.new.functions.values()}
    unknown = sorted(set(re.findall(r"\b[A-Z]\w+", annotations)) - known)
    definitions = [f"{keyword} {name}" for name in unknown for keyword in ("class", "enum", "interface", "type")]
    _read_unchanged(subject, scope, _files_with(subject, scope, definitions)[:MOST_FILES_OF_TYPES])


def _pairs(subject: Subject, scope: Scope) -> Iterator[tuple[Function, Function]]:
    """Each function of the base with the one that it has become."""
    renamed = dict(renaming.of(subject).words)
    before, after = scope.old.functions, scope.new.functions
    added = {(function.name, function.kind): function for id, function in after.items() if id not in before}
    for id, old in before.items():
        name = ".".join(renamed.get(word, word) for word in old.name.split("."))
        new = after.get(id) or added.pop((name, old.kind), None)
        if new is None and not old.is_private and old.path in scope.new.sources:
            scope.left_out[old.name] = "only the old code has it"
        if new and new.id != old.id:
            scope.old_addresses[f"{new.path}:{new.name}"] = f"{old.path}:{old.name}"
        if new:
            yield old, new
    scope.left_out |= {new.name: ONLY_NEW for new in added.values() if not new.is_private}


def _called_as(function: Function) -> str:
    """Nobody names `__eq__` or a default export. They name its class or its file."""
    if function.name == "default":
        return posixpath.splitext(posixpath.basename(function.path))[0]
    is_special = function.last_name.startswith("__") and function.last_name.endswith("__") and function.owner
    return function.owner.rpartition(".")[2] if is_special else function.last_name


def _read_the_callers(subject: Subject, scope: Scope, wanted: set[str]) -> None:
    found = _files_with(subject, scope, sorted(wanted))
    if found[MOST_CALLING_FILES:]:
        scope.left_out[f"callers in {len(found) - MOST_CALLING_FILES} more files"] = "only the nearest are tried"
    _read_unchanged(subject, scope, found[:MOST_CALLING_FILES])


def _files_with(subject: Subject, scope: Scope, words: list[str]) -> list[str]:
    """Unchanged source that is not yet read, the nearest to the change first."""
    found = lines.files_with_words(subject.bench.repo, subject.change.head, words, scope.language.suffixes)
    known = {*subject.change.files, *scope.files}
    found = [path for path in found if path not in known and is_source(subject, scope.language, path)]
    found = [path for path in found if not paths.matches(path, _NOT_TO_BE_LOADED)]
    return sorted(found, key=lambda path: -max(len(posixpath.commonprefix([path, other])) for other in scope.files))


def _read_unchanged(subject: Subject, scope: Scope, files: list[str]) -> None:
    entries = changes.entries(subject.bench.repo, subject.change.head) if files else {}
    chosen = {path: entries[path].blob for path in files if lines.is_file(entries[path].mode)}
    _read(subject, scope, scope.new, chosen)
    for path in (path for path in chosen if path in scope.new.sources):
        scope.old.texts[path], scope.old.sources[path] = scope.new.texts[path], scope.new.sources[path]


def _callable(changed: list[Pair], edited: list[Function]) -> Iterator[Pair]:
    """A private function whose callers changed with it owes them nothing that it did before."""
    for pair in changed:
        function = pair.new
        others = [other for other in edited if other.id != function.id]
        has_new_callers = any(_called_as(function) in other.tokens for other in others)
        has_new_parameters = len(pair.old.parameters) != len(function.parameters)
        if not function.is_callable or (function.is_private and (has_new_callers or has_new_parameters)):
            continue
        yield Pair(pair.old, function, True, function.is_private and any(other.is_private for other in others))


def _callers(changed: list[Pair], everything: list[Pair]) -> list[Pair]:
    """The nearest first. What a method does to its object shows in the others."""
    rest = [pair for pair in everything if not pair.is_changed]
    classes = {(pair.new.path, pair.new.owner) for pair in changed if _may_change_its_object(pair)}
    found: list[Pair] = []
    nearer = changed
    for distance in range(FARTHEST_CALLER):
        wanted = {_called_as(pair.new) for pair in nearer}
        nearer = [pair for pair in rest if not wanted.isdisjoint(pair.new.tokens) and _is_a_use(pair.new, wanted)]
        if not distance:
            nearer += [pair for pair in rest if (pair.new.path, pair.new.owner) in classes and pair not in nearer]
        found += nearer
        taken = {pair.new.id for pair in nearer}
        rest = [pair for pair in rest if pair.new.id not in taken]
    return [pair for pair in found if pair.new.is_callable and not pair.new.is_private][:MOST_CALLERS]


def _may_change_its_object(pair: Pair) -> bool:
    text = " ".join((*pair.old.tokens, *pair.new.tokens))
    return pair.new.kind != "function" and (pair.new.kind == "constructor" or _WRITES.search(text) is not None)


def _is_a_use(function: Function, wanted: set[str]) -> bool:
    """Its own name, where it is defined, is none."""
    return sum(token in wanted for token in function.tokens) > (function.last_name in wanted)
