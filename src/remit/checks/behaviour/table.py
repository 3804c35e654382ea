"""A difference, as a row that a person can read."""

from collections.abc import Callable, Iterator
from itertools import takewhile
from operator import eq
from pathlib import PurePosixPath

from remit.checks.behaviour import comparing, shapes, terms
from remit.checks.behaviour.comparing import Found, Seen
from remit.checks.behaviour.recording import given_in
from remit.checks.behaviour.scope import Pair
from remit.checks.behaviour.terms import Term, Value, is_a
from remit.checks.behaviour.versions import Trial
from remit.git.repo import printable
from remit.rules.text import safe
from remit.rules.values import Difference
from remit.toolchains.functions import Language

LONGEST_CALL = 300
LONGEST_VALUE = 100
LONGEST_WHOLE = 60
"""Of a longer value, only the part that differs is shown."""


def row(pair: Pair, trial: Trial, language: Language, redacted: Callable[[str], str]) -> Difference:
    """Text is redacted before it is cut, since half a secret would not be recognised."""

    def spelled(value: Value) -> str:
        return safe(redacted(terms.spelled(value, language)))

    found = trial.found[0]
    where, old, new = _whole(pair, trial, found)
    is_unclear = max(len(spelled(old)), len(spelled(new))) > LONGEST_WHOLE or spelled(old) == spelled(new)
    if is_unclear and found.path and found.aspect != "state":
        path = "".join(found.path[found.aspect == "arguments" :])
        where, old, new = f"{where} at {path}".strip() if path else where, found.old, found.new
    call = _cut(spelled(trial.call), 0, LONGEST_CALL)
    if trial.earlier:
        call += (
            ", called again"
            if trial.earlier == trial.call
            else f", after {_cut(spelled(trial.earlier), 0, LONGEST_CALL)}"
        )
    if pair.new.name == "default":
        call = call.replace("default(", f"{PurePosixPath(pair.new.path).stem}(", 1)
    same_start = sum(1 for _ in takewhile(bool, map(eq, spelled(old), spelled(new))))
    is_no_promise = found.aspect == "message" or (found.aspect == "sharing" and pair.new.is_private)
    return Difference(
        function=pair.new.name,
        path=printable(pair.new.path),
        line=pair.new.lines[0],
        call=call,
        where=safe(redacted(where)),
        old=_cut(spelled(old), same_start, LONGEST_VALUE),
        new=_cut(spelled(new), same_start, LONGEST_VALUE),
        was_handled=comparing.is_sound(trial.old) and not (is_no_promise or pair.is_internal),
    )


def changed_defaults(pair: Pair, language: Language, redacted: Callable[[str], str]) -> Iterator[Difference]:
    """They are read and not run, since a default such as a cache's size may take more calls to show than are made."""
    before = {parameter.name: shapes.default_of(parameter) for parameter in pair.old.parameters}
    for parameter in pair.new.parameters if not pair.new.is_private else ():
        defaults = before.get(parameter.name), shapes.default_of(parameter)
        if None not in defaults and defaults[0] != defaults[1]:
            old, new = (_cut(safe(redacted(terms.spelled(one, language))), 0, LONGEST_VALUE) for one in defaults)
            yield Difference(
                function=pair.new.name,
                path=printable(pair.new.path),
                line=pair.new.lines[0],
                call=pair.new.name,
                where=f"the default of {safe(parameter.name)} is",
                old=old,
                new=new,
                was_handled=False,
            )


def _whole(pair: Pair, trial: Trial, found: Found) -> tuple[str, Value, Value]:
    old, new = trial.old, trial.new
    match found.aspect:
        case "result" | "message":
            return "", _outcome(old), _outcome(new)
        case "sharing":
            shared = "a field of its object" if new.shared == -1 else _argument_name(pair, trial, new.shared or 0)
            return "returns", Term("text", "a new value"), Term("text", f"{shared} itself")
        case "output":
            return "prints", found.old, found.new
        case "state":
            return f"leaves {''.join(found.path).lstrip('.') or 'its object'} as", found.old, found.new
    number = int(found.path[0].strip("[]")) if found.path else 0
    name = _argument_name(pair, trial, number)
    before, after = (
        seen.arguments.parts[number] if found.path and isinstance(seen.arguments, Term) else None for seen in (old, new)
    )
    return f"calls {name} with" if is_a(before, "calls") else f"leaves {name} as", before, after


def _argument_name(pair: Pair, trial: Trial, number: int) -> str:
    names = [parameter.name for parameter, _ in given_in(trial.call, pair.new)]
    return names[number] if number < len(names) and names[number].isidentifier() else f"argument {number + 1}"


def _outcome(seen: Seen) -> Value:
    return Term("text", f"raises {seen.raised}({seen.message!r})") if is_a(seen.outcome, "raises") else seen.outcome


def _cut(text: str, telling_from: int, most: int) -> str:
    if len(text) <= most:
        return text
    start = max(0, telling_from - most // 3)
    return f"{'...' if start else ''}{text[start : start + most]}{'...' if len(text) > start + most else ''}"


def without_repeats(rows: list[Difference]) -> list[Difference]:
    """A row that only adds arguments to another's call, or has the same results, says nothing new."""
    kept: list[Difference] = []
    for row in sorted(rows, key=lambda row: (not row.was_handled, len(row.call))):
        alike = [other for other in kept if (other.function, other.where) == (row.function, row.where)]
        if not any(
            (other.old, other.new) == (row.old, row.new) or row.call.startswith(f"{other.call[:-1]}, ")
            for other in alike
        ):
            kept.append(row)
    return kept
