"""Runs the head's tests once, with each call of a function under comparison written down."""

import json
import posixpath
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from remit.checks import form
from remit.checks.behaviour import replayer, shapes, terms
from remit.checks.behaviour.scope import Scope
from remit.checks.behaviour.terms import Term, Value, is_a
from remit.checks.subject import Subject
from remit.git import lines
from remit.rules import paths
from remit.rules.settings import Suite
from remit.toolchains.functions import Function, Parameter
from remit.toolchains.runners import folder
from remit.workspace.workspace import workspace

MOST_TEST_FILES = 12
MOST_RECORDED_AT_LENGTH = 5
"""For this many changed functions more calls are kept, since the one that runs an edit may come late."""

_QUICK_SUITE_SECONDS = 2


@dataclass
class Recording:
    calls: dict[str, list[Term]] = field(default_factory=lambda: defaultdict(list))
    """The calls of each function, by its id."""
    calls_of_results: dict[str, list[Term]] = field(default_factory=lambda: defaultdict(list))
    """By function: the calls of a function that it returned."""
    given: dict[str, list[Value]] = field(default_factory=lambda: defaultdict(list))
    """What the tests gave to each parameter, to all of one name, and to each `.key` of a dictionary."""
    keys: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By function: the keys of the dictionaries that it got."""
    python: dict[str, Any] = field(default_factory=dict)
    """How the tests ran Python: its path, and what it imports from."""
    seconds: float = 0

    def all_of(self, function: Function) -> list[Term]:
        return [*self.calls.get(function.id, ()), *self.calls_of_results.get(function.id, ())]


def record(subject: Subject, scope: Scope, seconds: float) -> Recording:
    """Runs the tests and returns the calls that they made, even if the time ran out before they ended."""
    runner = subject.runner
    head = subject.change.head
    language = scope.language
    recording = Recording()
    suites = [
        suite
        for suite in subject.suites
        if not suite.paths or any(paths.covers(suite.paths, path) for path in scope.files)
    ]
    commands = [_command(subject, scope, suite) for suite in suites]
    if not commands:
        return recording
    with runner.turn, workspace(runner.spec, head) as space:
        programs = replayer.provide_programs(space, language)
        calls, inside = space.share("calls", writable=True)
        for path, text in scope.new.texts.items():
            (space.checkout / path).write_text(language.for_recording(path, text, str(programs)), newline="")
        if space.set_up():
            return recording
        env = {"REMIT_CALLS": str(inside), "REMIT_CHECKOUT": str(space.root)}
        env["REMIT_CHANGED"] = "\n".join(pair.new.id for pair in scope.changed[:MOST_RECORDED_AT_LENGTH])
        for name, value in language.recording_variables(str(programs)).items():
            env[name] = f"{runner.spec.settings.project.env.get(name, '')} {value}".strip()
        for command in commands:
            silencing = form.silencing(form.judges_in(command, runner.spec.folder_at(head)))
            recording.seconds += space.shell(silencing + command, seconds / len(commands), env=env).seconds
        written = folder.load(calls)[0]
    functions = scope.new.functions
    entries: list[str] = []
    for content in written.values():
        entries += content.decode(errors="replace").split("\n")
    for line in dict.fromkeys(entries):
        # A secret that was varied could no longer be recognised.
        if runner.ledger.redactor.text(line) == line:
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                _take(json.loads(line), functions, recording)
    return recording


def _command(subject: Subject, scope: Scope, suite: Suite) -> str:
    """Returns a command for the whole suite if that is quick, and otherwise for the tests nearest to the change."""
    runner = subject.runner
    head = subject.change.head
    whole = runner.test(head, suite.test)
    runnable = whole.files
    if whole.seconds <= _QUICK_SUITE_SECONDS or not runnable:
        return suite.test
    stems = {paths.bare_name(pair.new.path) for pair in scope.changed}
    chosen = [path for path in subject.change.files if path in runnable]
    chosen += sorted(path for path in runnable if any(stem in posixpath.basename(path) for stem in stems))
    for pairs in (scope.changed, scope.called):
        words = {name for pair in pairs for name in (pair.new.last_name, pair.new.owner)}
        mentioning = lines.files_with_words(runner.repo, head, words, scope.language.suffixes)
        chosen += (path for path in mentioning if path in runnable)
    return runner.command_for(suite, head, list(dict.fromkeys(chosen))[:MOST_TEST_FILES])


def _take(entry: dict[str, Any], functions: dict[str, Function], recording: Recording) -> None:
    if "interpreter" in entry:
        recording.python = recording.python or entry
        return
    function = functions[entry["function"]]
    given = [_resolved(terms.parsed(argument), functions) for argument in entry["arguments"]]
    receiver = _resolved(terms.parsed(entry["receiver"]), functions)
    call = call_of(function, None if is_a(receiver, "opaque") else receiver, _arguments(function, given))
    if "then" in entry:
        later = [_resolved(terms.parsed(argument), functions) for argument in entry["then"]]
        later = [None if is_a(argument, "opaque") else argument for argument in later]
        recording.calls_of_results[function.id].append(Term("method", "", (call, *later)))
    else:
        recording.calls[function.id].append(call)
        _index(call, function, recording)


def _index(call: Term, function: Function, recording: Recording) -> None:
    for parameter, value in given_in(call, function):
        recording.given[parameter.name].append(value)
        recording.given[f"{function.id} {parameter.name}"].append(value)
        if not is_a(value, "dict"):
            continue
        for entry in value.parts:
            if is_a(entry, "pair") and isinstance(entry.parts[0], str):
                recording.given[f".{entry.parts[0]}"].append(entry.parts[1])
                recording.keys[function.id].append(entry.parts[0])


def call_of(function: Function, receiver: Value, arguments: list[Value]) -> Term:
    if function.kind in terms.USES:
        return Term(function.kind, function.last_name, (receiver, *arguments))
    if function.kind == "value":
        return Term("value", function.id)
    return Term("new" if function.kind == "constructor" else "call", function.id, tuple(arguments))


def given_in(call: Term, function: Function) -> list[tuple[Parameter, Value]]:
    """Pairs each argument of the call with its parameter."""
    arguments = call.parts[1:] if call.kind in terms.USES else call.parts
    by_name = {argument.name: argument.parts[0] for argument in arguments if is_a(argument, "keyword")}
    by_position = [argument for argument in arguments if not is_a(argument, "keyword")]
    named = [(parameter, by_name[parameter.name]) for parameter in function.parameters if parameter.name in by_name]
    return [*zip(function.parameters, by_position, strict=False), *named]


def _resolved(value: Value, functions: dict[str, Function]) -> Value:
    """An object's history is written as the recorded calls that made it."""
    if not isinstance(value, Term):
        return value
    parts = [_resolved(part, functions) for part in value.parts]
    if value.kind == "opaque" and value.name == "iterator":
        return Term("iterator", "", (1, 2, 3))
    if value.kind != "recorded":
        return value.having(*parts)
    function = functions[value.name]
    call = call_of(function, None, _arguments(function, parts[1:]))
    return call._replace(name=parts[0]) if isinstance(parts[0], str) else call


def _arguments(function: Function, given: list[Value]) -> list[Value]:
    """Python records every parameter by name. One that has its default is left out, since the default may change."""
    by_name = {argument.name: argument.parts[0] for argument in given if is_a(argument, "keyword")}
    if not by_name:
        return [None if is_a(argument, "opaque") else argument for argument in given]
    arguments: list[Value] = []
    for parameter in function.parameters:
        value = by_name[parameter.name]
        is_default = is_a(value, "opaque") or parameter.default == repr(value)
        is_default = is_default or (value is not None and terms.key(value) == terms.key(shapes.default_of(parameter)))
        if parameter.passing == "rest" and isinstance(value, Term):
            arguments += value.parts
        elif parameter.passing == "keywords" and isinstance(value, Term):
            arguments += (
                Term("keyword", str(pair.parts[0]), pair.parts[1:]) for pair in value.parts if is_a(pair, "pair")
            )
        elif parameter.passing == "position":
            arguments.append(None if is_a(value, "opaque") else value)
        elif parameter.default is None or not is_default:
            arguments.append(Term("keyword", parameter.name, (value,)))
    return arguments
