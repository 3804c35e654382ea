"""Differences in code that keeps state between calls, such as a counter, a registry or a cache.

Such code answers a repeated call differently, so within one process its differences look like noise. Here the runs
that are compared each begin in a new process and make the same calls.

Files are not restored between those runs, so they stay as earlier calls left them.
"""

from dataclasses import dataclass, field, replace
from itertools import count

from remit.checks.behaviour import comparing
from remit.checks.behaviour.scope import Pair
from remit.checks.behaviour.search import Search, rank
from remit.checks.behaviour.versions import PATIENT_SECONDS, Trial, Versions

MOST_SCREENED = 24
REPEATS = 15
"""Each repeat is another chance to see the old code disagree with itself."""

VARIES = "its result differs between two runs of the old code"
UNCONFIRMED = "it seemed to differ, and the time was up before that was confirmed"
NO_EXAMPLE = "it seemed to differ, but no example held up on its own"


@dataclass
class Findings:
    examples: list[tuple[Pair, Trial]] = field(default_factory=list)
    unreached: dict[str, str] = field(default_factory=dict)


def findings(versions: Versions, searches: list[Search], examples: list[tuple[Pair, Trial]]) -> Findings:
    """Looks again at functions that seemed to differ, and have no example on an input that the old code handled."""
    confirmed = {pair.new.id for pair, trial in examples if comparing.is_sound(trial.old)}
    searches = [search for search in searches if search.pair.new.id not in confirmed]
    found = Findings()
    suspects = [(search, trial) for search in searches for trial in sorted(search.suspects, key=rank)[:MOST_SCREENED]]
    if not suspects:
        return found
    sequence = [(search, step) for search, trial in suspects for step in _with_its_earlier_call(trial)]
    screened = _from_a_fresh_start(versions, [step for _, step in sequence], further_runs=3)
    if not screened:
        return Findings(unreached={search.pair.new.name: UNCONFIRMED for search, _ in suspects})
    for search in searches:
        trials = [trial for (owner, _), trial in zip(sequence, screened, strict=True) if owner is search]
        differing = [trial for trial in trials if trial.mismatches]
        example = None
        if differing:
            example = _alone(versions, min(differing, key=rank)) or _after_it(versions, differing[0], trials)
        name = search.pair.new.name
        if example:
            found.examples.append((search.pair, example))
        elif search.pair.is_changed and any(_varies_as_a_whole(trial) for trial in trials):
            found.unreached[name] = VARIES
        elif differing:
            found.unreached[name] = NO_EXAMPLE
    return found


def _with_its_earlier_call(trial: Trial) -> list[Trial]:
    if trial.earlier:
        return [replace(trial, call=trial.earlier, earlier=None), trial]
    return [trial]


def _after_it(versions: Versions, first: Trial, others: list[Trial]) -> Trial | None:
    """Looks for a call that differs once `first` has been made, as when two arguments share a key of a cache."""
    trials = _from_a_fresh_start(versions, [first, *others], further_runs=0)
    second = next((trial for trial in trials[1:] if trial.mismatches), None)
    return _alone(versions, replace(second, earlier=first.call)) if second else None


def _varies_as_a_whole(trial: Trial) -> bool:
    return any(mismatch.aspect == "result" and not mismatch.path for mismatch in trial.noise)


def _alone(versions: Versions, trial: Trial) -> Trial | None:
    """Confirms a difference with no other call before it than the one that its row will name."""
    beginnings = [[trial]]
    if trial.earlier:
        beginnings.append(_with_its_earlier_call(trial))
    for beginning in beginnings:
        steps = [*beginning, *[trial] * REPEATS]
        repeated = _from_a_fresh_start(versions, steps, further_runs=2)
        noisy = {(mismatch.aspect, mismatch.path) for step in repeated for mismatch in step.noise}
        earlier = None
        for step in repeated[:2]:
            if mismatches := [found for found in step.mismatches if (found.aspect, found.path) not in noisy]:
                return replace(step, mismatches=mismatches, earlier=earlier)
            earlier = step.call
    return None


def _from_a_fresh_start(versions: Versions, steps: list[Trial], further_runs: int) -> list[Trial]:
    """Makes the calls in order, in new processes. Returns nothing if the time is up before the last run ends."""
    if versions.seconds_left < PATIENT_SECONDS:
        return []
    versions.old.hash_seed = versions.new.hash_seed
    versions.begin()
    trials = [
        replace(versions.trial(step.call, step.is_unsure, PATIENT_SECONDS, twice=False), earlier=step.earlier)
        for step in steps
    ]
    seeds = count(1)
    for run in range(1, further_runs + 1):
        if not any(trial.mismatches for trial in trials):
            break
        versions.old.hash_seed = run
        versions.old.end()
        for trial in trials:
            again = versions.ask_the_old(trial.call, next(seeds))
            steady = comparing.without_noise(trial.mismatches, trial.old, again)
            trial.noise += comparing.between(trial.old, again, tolerance=0)
            trial.mismatches = steady
    return trials if versions.seconds_left > 0 else []
