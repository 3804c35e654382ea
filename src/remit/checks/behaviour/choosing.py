"""Which functions are compared: those that changed, their callers, and the other methods of their classes."""

import posixpath
import re
from collections.abc import Iterator

from remit.checks import renaming
from remit.checks.behaviour import reading, top_level
from remit.checks.behaviour.scope import ONLY_NEW, Pair, Scope
from remit.checks.subject import Subject
from remit.toolchains.functions import Function, Language

MOST_CALLERS = 40
FARTHEST_CALLER = 3

_WRITES = re.compile(
    r"\b(?:self|this) \. \S+ (?:[-+*/|&?]*= |[.\[]|\+\+|--)|= (?:self|this) \. \S+ (?!\()|\bsuper\b|\bdel "
)


def scope_of(subject: Subject, language: Language) -> Scope:
    scope = Scope(language, old_paths=dict(subject.change.renames))
    reading.read_the_change(subject, scope)
    values = {
        path: top_level.changed_values(scope.old.sources.get(path), source)
        for path, source in scope.new.sources.items()
    }
    versions = list(_pairs(subject, scope))
    paired = {new.id for _, new in versions}
    added = [function for function in scope.new.functions.values() if function.id not in paired]
    edited = [new for old, new in versions if old.tokens != new.tokens]
    reading.read_the_callers(
        subject, scope, {*(name for found in values.values() for name in found), *map(_called_as, edited)}
    )
    versions += [(function, function) for function in scope.new.functions.values() if function.path not in values]

    in_sight = {path: top_level.values_in_sight(path, source, values) for path, source in scope.new.sources.items()}
    everything = [
        Pair(old, new, is_changed=old.tokens != new.tokens or not in_sight[new.path].isdisjoint(new.tokens))
        for old, new in versions
    ]
    scope.changed = [pair for pair in everything if pair.is_changed]
    scope.called = [*_callable(scope.changed, [*edited, *added]), *_callers(scope.changed, everything)]
    public_values = list(top_level.public_values(scope, values))
    scope.changed += [pair for pair in public_values if not pair.is_internal]
    scope.called += public_values
    top_level.note_edits(scope)
    reading.read_the_types(subject, scope)
    return scope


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
