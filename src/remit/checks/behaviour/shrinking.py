"""From the calls that differed to a few smallest ones, which also differ in fresh processes."""

import math
import re
import time
from collections.abc import Iterator
from dataclasses import replace

from remit.checks.behaviour import comparing, terms
from remit.checks.behaviour.inputs import Inputs
from remit.checks.behaviour.scope import Pair
from remit.checks.behaviour.search import Search, rank
from remit.checks.behaviour.terms import Term, Value, is_a, is_number
from remit.checks.behaviour.versions import PATIENT_SECONDS, Trial, Versions

MOST_FOR_ONE_FUNCTION = 4
MOST_IN_ALL = 24
MOST_STEPS = 250
FEWEST_RUNS_OF_THE_BASE = 4
MOST_RUNS_OF_THE_BASE = 60
"""A tossed coin comes up alike in four more runs one time in sixteen, so a quick call gets many more."""

_SECONDS_TO_CONFIRM = 3
_SECONDS_FOR_FURTHER_RUNS = 0.1


def examples_of(versions: Versions, searches: list[Search]) -> list[tuple[Pair, Trial]]:
    """Returns small, confirmed examples of the differences. Every function gets one before any gets a second."""
    ranked = [(place, search, trial) for search in searches for place, trial in enumerate(_various(versions, search))]
    ranked.sort(key=lambda entry: (entry[0], rank(entry[2])[:3]))
    chosen = [
        (search.pair, _smallest(versions, search.inputs, trial), trial) for _, search, trial in ranked[:MOST_IN_ALL]
    ]
    if not chosen:
        return []
    versions.begin()
    again = [(pair, _again(versions, small) or _again(versions, original)) for pair, small, original in chosen]
    # The old code runs last, so that nothing passes for a difference that only the clock has made.
    versions.old.hash_seed = 1
    versions.old.end()
    steady = [(pair, _steady(versions, trial)) for pair, trial in again if trial]
    return [(pair, trial) for pair, trial in steady if trial.mismatches]


def _various(versions: Versions, search: Search) -> list[Trial]:
    """Picks the best trials, and skips any that differs like a better one and runs all of its changed lines."""
    chosen: list[Trial] = []
    for trial in sorted(search.differing.values(), key=rank):
        lines = trial.lines & versions.changed_lines
        if not any(better.kind == trial.kind and better.lines & versions.changed_lines <= lines for better in chosen):
            chosen.append(trial)
    return chosen[:MOST_FOR_ONE_FUNCTION]


def _again(versions: Versions, trial: Trial) -> Trial | None:
    """Repeats a trial, twice if need be: a cache or a default that is changed in place shows only in a later call."""
    earlier = None
    calls = [trial.call, trial.call]
    if trial.earlier:
        calls += [trial.earlier, trial.call]
    for call in calls:
        if versions.seconds_left < PATIENT_SECONDS / 2:
            break
        repeated = versions.trial(call, trial.is_unsure, PATIENT_SECONDS, twice=False)
        if repeated.mismatches:
            return replace(repeated, earlier=earlier)
        earlier = call
    return None


def _steady(versions: Versions, trial: Trial) -> Trial:
    """Runs the old code more times, and drops the mismatches that its own runs have between them."""
    mismatches = trial.mismatches
    if trial.earlier:
        versions.ask_the_old(trial.earlier, 0)
    until = math.inf
    for seed in range(1, MOST_RUNS_OF_THE_BASE + 1):
        if not mismatches or time.monotonic() > until:
            break
        mismatches = comparing.without_noise(mismatches, trial.old, versions.ask_the_old(trial.call, seed))
        if seed == FEWEST_RUNS_OF_THE_BASE:
            until = time.monotonic() + min(_SECONDS_FOR_FURTHER_RUNS, versions.seconds_left - PATIENT_SECONDS)
    return replace(trial, mismatches=mismatches)


def _smallest(versions: Versions, inputs: Inputs, trial: Trial) -> Trial:
    if trial.new.endless:
        return trial
    tried: set[str] = set()
    lines = trial.lines & versions.edited_lines
    best = trial
    candidates = _smaller(best.call, inputs)
    while len(tried) < MOST_STEPS and versions.seconds_left > _SECONDS_TO_CONFIRM:
        call = next(candidates, None)
        if call is None:
            break
        if terms.key(call) in tried:
            continue
        tried.add(terms.key(call))
        smaller = versions.trial(call, trial.is_unsure)
        if smaller.old.endless or smaller.new.endless:
            break
        if smaller.mismatches and smaller.kind == trial.kind and smaller.lines & versions.edited_lines <= lines:
            best = smaller
            candidates = _smaller(call, inputs)
    return best


def _smaller(call: Term, inputs: Inputs) -> Iterator[Term]:
    for place, value in terms.places(call):
        for simpler in _simpler(value, inputs):
            candidate = terms.replaced(call, place, simpler)
            if isinstance(candidate, Term):
                yield candidate


def _simpler(value: Value, inputs: Inputs) -> Iterator[Value]:
    """Yields simpler values of the same type."""
    if is_number(value):
        near = (0, 1, 2, -1, value % 10, value % 100, value % 1, value // 1000, value // 10, value // 2, value - 1)
        numbers = [type(value)(number) for number in (*near, -value, round(value), round(value, 1), round(value, 3))]
        yield from (number for number in numbers if _size(number) < _size(value))
    elif isinstance(value, str):
        cuts = [*_runs(len(value)), *(word.span() for word in re.finditer(r"\w+\W?", value))]
        yield from (value[:start] + value[end:] for start, end in cuts[:60] if len(value) > 1)
    elif is_a(value, "dict", "list", "set", "frozenset", "iterator", "tuple"):
        yield from (value.having(*value.parts[:start], *value.parts[end:]) for start, end in _runs(len(value.parts)))
    elif is_a(value, "after"):
        yield from (
            value.having(*value.parts[: start + 1], *value.parts[end + 1 :])
            for start, end in _runs(len(value.parts) - 1)
        )
    elif is_a(value, *terms.CALLS):
        function = inputs.function_of(value)
        if function is None:
            return
        required = {parameter.name for parameter in function.parameters if parameter.default is None}
        for at, part in enumerate(value.parts):
            if is_a(part, "keyword") and part.name not in required:
                yield value.having(*value.parts[:at], *value.parts[at + 1 :])


def _size(number: float) -> tuple[int, float]:
    return len(repr(number)), abs(number)


def _runs(length: int) -> Iterator[tuple[int, int]]:
    """Stretches to leave out, the longest first."""
    size = length
    while size:
        yield from ((start, start + size) for start in range(0, length, size))
        size //= 2
