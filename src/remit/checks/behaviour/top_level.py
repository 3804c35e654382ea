"""What a change does outside of any function: the names that get another value, and code that runs on loading."""

import posixpath
from collections.abc import Iterator
from itertools import pairwise

from remit.checks.behaviour.scope import Pair, Scope
from remit.git.repo import printable
from remit.toolchains.functions import Code, Function, Source, Statement


def changed_values(old: Source | None, new: Source) -> set[str]:
    """The names that are given another value outside of any function, or by a function that is called there."""
    edited = [*_edited_statements(old, new), *_callers_of_edited_functions(old, new)]
    changed = {name for statement in edited for name in statement.defines}
    called = {token for statement in edited if statement.acts_at for token in statement.tokens}
    touched = {token for function in new.functions if function.name in called for token in function.tokens}
    assignments = [statement for statement in new.statements if "=" in statement.tokens]
    variables = {name for statement in assignments for name in statement.defines}
    changed |= (touched | called) & variables
    for statement in new.statements:
        if not changed.isdisjoint(statement.tokens):
            changed |= statement.defines
    return changed


def values_in_sight(path: str, source: Source, values: dict[str, set[str]]) -> set[str]:
    """The changed values that a file may use: its own, and those that it imports by their name or their module's."""
    bound = {name for statement in source.statements for name in statement.defines}
    visible: set[str] = set()
    for changed_path, changed in values.items():
        module = posixpath.splitext(posixpath.basename(changed_path))[0]
        visible |= changed if changed_path == path or module in bound else changed & bound
    return visible


def public_values(scope: Scope, values: dict[str, set[str]]) -> Iterator[Pair]:
    """Yields the changed public constants. One that no changed function uses is taken to be for outside callers."""
    used = {token for pair in scope.changed for token in pair.new.tokens}
    before = {value.id: value for source in scope.old.sources.values() for value in source.values}
    for path, changed in values.items():
        for value in {value.id: value for value in scope.new.sources[path].values}.values():
            if value.last_name in changed and value.id in before:
                yield Pair(before[value.id], value, is_changed=True, is_internal=value.last_name in used)


def note_edits(scope: Scope) -> None:
    """Notes the constants of changed top-level statements, and reports those whose effect no function shows."""
    for path, source in scope.new.sources.items():
        edited = _edited_statements(scope.old.sources.get(path), source)
        scope.edited_constants += (constant for statement in edited for constant in statement.constants[:50])
        has_users = any(pair.new.path == path and pair.old.tokens == pair.new.tokens for pair in scope.changed)
        acting = [statement.acts_at for statement in edited if statement.acts_at]
        if acting and not has_users:
            scope.left_out[f"{printable(path)}:{acting[-1]}"] = "it is outside of any function"


def is_called_for_its_effect(function: Function, source: Source) -> bool:
    """Whether a statement outside of any function does nothing but call it."""
    return any(statement.acts_at and _starts_with_a_call(statement, function.name) for statement in source.statements)


def _starts_with_a_call(statement: Statement, function: str) -> bool:
    return [token for token in statement.tokens if token][:2] == [function, "("]


def _callers_of_edited_functions(old: Source | None, new: Source) -> list[Statement]:
    """The statements that run changed code on loading, as when a helper fills a table."""
    if old is None:
        return []
    before = {function.name: function.tokens for function in old.functions}
    edited = {
        function.name for function in new.functions if before.get(function.name, function.tokens) != function.tokens
    }
    while callers := {function.name for function in new.functions if _calls(function, edited)} - edited:
        edited |= callers
    return [statement for statement in new.statements if _calls(statement, edited)]


def _calls(code: Code, functions: set[str]) -> bool:
    return any(name in functions and following == "(" for name, following in pairwise(code.tokens))


def _edited_statements(old: Source | None, new: Source) -> list[Statement]:
    if old is None:
        return []
    before, after = ({statement.tokens for statement in source.statements} for source in (old, new))
    return [
        statement
        for statement in (*old.statements, *new.statements)
        if (statement.tokens in before) != (statement.tokens in after)
    ]
