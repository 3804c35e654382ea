"""A difference, as a row that a person can read."""

from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from remit.checks.behaviour import comparing, shapes, terms
from remit.checks.behaviour.comparing import Mismatch, Seen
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

    mismatch = trial.mismatches[0]
    where, old, new = _whole(pair, trial, mismatch)
    is_unclear = max(len(spelled(old)), len(spelled(new))) > LONGEST_WHOLE or spelled(old) == spelled(new)
    if is_unclear and mismatch.path and mismatch.aspect != "state":
        # The first step of a path into the arguments is the argument, which `where` already names.
        steps = mismatch.path[1:] if mismatch.aspect == "arguments" else mismatch.path
        if steps:
            where = f"{where} at {''.join(steps)}".strip()
        old = mismatch.old
        new = mismatch.new
    call = _cut(spelled(trial.call), 0, LONGEST_CALL)
    if trial.earlier == trial.call:
        call += ", called again"
    elif trial.earlier:
        call += f", after {_cut(spelled(trial.earlier), 0, LONGEST_CALL)}"
    if pair.new.name == "default":
        call = call.replace("default(", f"{PurePosixPath(pair.new.path).stem}(", 1)
    same_start = _shared_start(spelled(old), spelled(new))
    is_no_promise = mismatch.aspect == "message" or (mismatch.aspect == "sharing" and pair.new.is_private)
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
    """Compares defaults as written, since one such as a cache's size may take more calls to show than are made."""
    if pair.new.is_private:
        return
    before = {parameter.name: shapes.default_of(parameter) for parameter in pair.old.parameters}
    for parameter in pair.new.parameters:
        defaults = before.get(parameter.name), shapes.default_of(parameter)
        if None not in defaults and defaults[0] != defaults[1]:
            old, new = (
                _cut(safe(redacted(terms.spelled(default, language))), 0, LONGEST_VALUE) for default in defaults
            )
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


def _whole(pair: Pair, trial: Trial, mismatch: Mismatch) -> tuple[str, Value, Value]:
    """Returns the words that say where the mismatch is, and the whole old and new value there."""
    old = trial.old
    new = trial.new
    match mismatch.aspect:
        case "result" | "message":
            return "", _outcome(old), _outcome(new)
        case "sharing":
            shared = "a field of its object" if new.shared == -1 else _argument_name(pair, trial, new.shared or 0)
            return "returns", Term("text", "a new value"), Term("text", f"{shared} itself")
        case "output":
            return "prints", mismatch.old, mismatch.new
        case "state":
            return f"leaves {''.join(mismatch.path).lstrip('.') or 'its object'} as", mismatch.old, mismatch.new
    number = int(mismatch.path[0].strip("[]")) if mismatch.path else 0
    name = _argument_name(pair, trial, number)
    before, after = (
        seen.arguments.parts[number] if mismatch.path and isinstance(seen.arguments, Term) else None
        for seen in (old, new)
    )
    return f"calls {name} with" if is_a(before, "calls") else f"leaves {name} as", before, after


def _argument_name(pair: Pair, trial: Trial, number: int) -> str:
    names = [parameter.name for parameter, _ in given_in(trial.call, pair.new)]
    return names[number] if number < len(names) and names[number].isidentifier() else f"argument {number + 1}"


def _outcome(seen: Seen) -> Value:
    return Term("text", f"raises {seen.raised}({seen.message!r})") if is_a(seen.outcome, "raises") else seen.outcome


def _shared_start(first: str, second: str) -> int:
    """Returns how many characters the two texts begin with in common."""
    for at, (left, right) in enumerate(zip(first, second, strict=False)):
        if left != right:
            return at
    return min(len(first), len(second))


def _cut(text: str, differs_at: int, most: int) -> str:
    if len(text) <= most:
        return text
    start = max(0, differs_at - most // 3)
    return f"{'...' if start else ''}{text[start : start + most]}{'...' if len(text) > start + most else ''}"


def without_repeats(rows: list[Difference]) -> list[Difference]:
    """A row that only adds arguments to another's call, or has the same results, says nothing new."""
    kept: list[Difference] = []
    for row in sorted(rows, key=lambda row: (not row.was_handled, len(row.call))):
        alike = [earlier for earlier in kept if (earlier.function, earlier.where) == (row.function, row.where)]
        if not any(
            (earlier.old, earlier.new) == (row.old, row.new) or row.call.startswith(f"{earlier.call[:-1]}, ")
            for earlier in alike
        ):
            kept.append(row)
    return kept
