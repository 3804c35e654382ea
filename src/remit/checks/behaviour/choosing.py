"""Which functions are compared: those that changed, their callers, and the other methods of their classes."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from remit.checks import renaming
from remit.checks.behaviour import reading, terms, top_level
from remit.checks.behaviour.scope import ONLY_NEW, Pair, Scope
from remit.checks.subject import Subject
from remit.toolchains.functions import Function, Language

MOST_CALLERS = 40
FARTHEST_CALLER = 3
"""How many public functions may lie between a caller and the change, counting the caller."""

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
    pairs = list(_pairs(subject, scope))
    paired = {pair.new.id for pair in pairs}
    added = [function for function in scope.new.functions.values() if function.id not in paired]
    edited = [pair.new for pair in pairs if pair.is_changed]
    wanted = {_called_as(function) for function in edited}.union(*values.values())
    reading.read_the_callers(subject, scope, wanted)
    pairs += [
        Pair(function, function, is_changed=False)
        for function in scope.new.functions.values()
        if function.path not in values
    ]

    in_sight = {path: top_level.values_in_sight(path, source, values) for path, source in scope.new.sources.items()}
    everything = [
        replace(pair, is_changed=pair.is_changed or not in_sight[pair.new.path].isdisjoint(pair.new.tokens))
        for pair in pairs
    ]
    scope.changed = [pair for pair in everything if pair.is_changed]
    scope.called = [*_callable(scope, [*edited, *added]), *_callers(scope.changed, everything)]
    public_values = list(top_level.public_values(scope, values))
    scope.changed += [pair for pair in public_values if not pair.is_internal]
    scope.called += public_values
    top_level.note_edits(scope)
    reading.read_the_types(subject, scope)
    return scope


def _pairs(subject: Subject, scope: Scope) -> Iterator[Pair]:
    """Each function of the base with the one that it has become."""
    renamed = dict(renaming.of(subject).words)
    before = scope.old.functions
    after = scope.new.functions
    added = {(function.name, function.kind): function for id, function in after.items() if id not in before}
    inherited: set[str] = set()
    for id, old in before.items():
        name = ".".join(renamed.get(word, word) for word in old.name.split("."))
        new = after.get(id) or added.pop((name, old.kind), None)
        base = _inherited(scope, old) if new is None else None
        if base:
            inherited.add(base.id)
            yield Pair(old, base, is_changed=old.tokens != base.tokens, is_inherited=True)
            continue
        if new is None and not old.is_private and old.path in scope.new.sources:
            scope.left_out[old.name] = "only the old code has it"
        if new and new.id != old.id:
            scope.old_addresses[f"{new.path}:{new.name}"] = f"{old.path}:{old.name}"
        if new:
            _note_renamed_keywords(scope, old, new)
            yield Pair(old, new, is_changed=old.tokens != new.tokens)
    scope.left_out |= {new.name: ONLY_NEW for new in added.values() if not new.is_private and new.id not in inherited}


def _inherited(scope: Scope, method: Function) -> Function | None:
    """The method of that name in a class that its class now names as a base."""
    source = scope.new.sources.get(method.path)
    if source is None or method.kind not in terms.USES:
        return None
    heading: set[str] = set()
    for statement in source.statements:
        if method.owner in statement.defines:
            heading.update(statement.tokens)
    for function in scope.new.functions.values():
        if function.last_name == method.last_name and function.kind == method.kind and function.owner in heading:
            return function
    return None


def _note_renamed_keywords(scope: Scope, old: Function, new: Function) -> None:
    before = [parameter.name for parameter in old.parameters]
    after = [parameter.name for parameter in new.parameters]
    renamed = {now: was for was, now in zip(before, after, strict=False) if now not in before and was not in after}
    if renamed and len(before) == len(after):
        scope.old_keywords[new.last_name if new.kind in terms.USES else new.id] = renamed


def _called_as(function: Function) -> str:
    """Returns the word by which callers name a function: for `__eq__` its class, for a default export its file."""
    if function.name == "default":
        return posixpath.splitext(posixpath.basename(function.path))[0]
    is_special = function.last_name.startswith("__") and function.last_name.endswith("__") and function.owner
    return function.owner.rpartition(".")[2] if is_special else function.last_name


def _callable(scope: Scope, edited: list[Function]) -> Iterator[Pair]:
    """Yields the changed functions to call directly. A private one whose callers changed with it is left out."""
    for pair in scope.changed:
        function = pair.new
        # Made-up calls would spoil the tables that it fills, for all other functions.
        if function.is_private and top_level.is_called_for_its_effect(function, scope.new.sources[function.path]):
            continue
        other_edits = [edit for edit in edited if edit.id != function.id]
        has_new_callers = any(_called_as(function) in edit.tokens for edit in other_edits)
        has_new_parameters = len(pair.old.parameters) != len(function.parameters)
        if not function.is_callable or (function.is_private and (has_new_callers or has_new_parameters)):
            continue
        yield replace(pair, is_internal=function.is_private and any(edit.is_private for edit in other_edits))


def _callers(changed: list[Pair], everything: list[Pair]) -> list[Pair]:
    """Returns the public callers, nearest first, and the other methods of objects that changed code may write to."""
    rest = [pair for pair in everything if not pair.is_changed]
    classes = {(pair.new.path, pair.new.owner) for pair in changed if _may_change_its_object(pair)}
    callers: list[Pair] = []
    nearer = changed
    distance = 0
    while nearer and distance < FARTHEST_CALLER:
        wanted = {_called_as(pair.new) for pair in nearer}
        nearer = [pair for pair in rest if not wanted.isdisjoint(pair.new.tokens) and _is_a_use(pair.new, wanted)]
        if not callers:
            nearer += [pair for pair in rest if (pair.new.path, pair.new.owner) in classes and pair not in nearer]
        callers += nearer
        if any(not pair.new.is_private for pair in nearer):
            distance += 1
        taken = {pair.new.id for pair in nearer}
        rest = [pair for pair in rest if pair.new.id not in taken]
    return [pair for pair in callers if pair.new.is_callable and not pair.new.is_private][:MOST_CALLERS]


def _may_change_its_object(pair: Pair) -> bool:
    text = " ".join((*pair.old.tokens, *pair.new.tokens))
    return pair.new.kind != "function" and (pair.new.kind == "constructor" or _WRITES.search(text) is not None)


def _is_a_use(function: Function, wanted: set[str]) -> bool:
    """Whether the function mentions a wanted name, other than its own where it is defined."""
    mentions = sum(token in wanted for token in function.tokens)
    own_mentions = 1 if function.last_name in wanted else 0
    return mentions > own_mentions
