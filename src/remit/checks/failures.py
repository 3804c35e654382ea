"""Which failures at the head are new. One is old only if it fails on the base every time, in the same way."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from remit.checks.command_runner import CommandResult, CommandRunner
from remit.rules.settings import Suite

TRIES = 6
"""A test that fails one run in three does so six times in a row once in 729."""
LEAST_TRIES = 3
PATIENCE_SECONDS = 60

_VARYING = re.compile(
    r"0x[0-9a-f]+|\b[0-9a-f]{8}-[0-9a-f-]{27}\b|\b[0-9a-f]{12,}\b|/tmp/[^\s'\"]+|/remit/[^\s'\"]+|\S*/checkouts/\d+"
    r"|\d{4}-\d\d-\d\d[T ][\d:.]+|\b\d\d:\d\d:\d\d[.\d]*|\b[\d.]+ ?m?s\b|(?<=\w:)\d+(?::\d+)?\b|\bline \d+|' \(\d+\)",
    re.I,
)


def signature(outcome: CommandResult, test: str) -> str:
    """How a test failed, without what differs from run to run or moves with an edit elsewhere."""
    return " ".join(_VARYING.sub("", outcome.reason(test)).split())


def again(
    runner: CommandRunner,
    suite: Suite,
    commit: str,
    first: CommandResult,
    tests: Collection[str],
    seconds: float = PATIENCE_SECONDS,
    command: str | None = None,
) -> Iterator[CommandResult]:
    """Yields further runs of these tests, by default of their files where the runner can. Slow tests get fewer."""
    command = command or runner.command_for_tests(suite, commit, first, tests)
    spent = 0.0
    for attempt in range(1, TRIES):
        if attempt >= LEAST_TRIES and spent > seconds:
            return
        outcome = runner.test(commit, command, attempt=attempt)
        if command != suite.test and not (outcome.results and set(tests) <= outcome.results.tests.keys()):
            command = suite.test
            outcome = runner.test(commit, command, attempt=attempt)
        spent += outcome.seconds
        yield outcome


@dataclass
class OnTheBase:
    """What became of the base's red tests when they were run again."""

    flaky: set[str] = field(default_factory=set)
    ways: dict[str, set[str]] = field(default_factory=dict)
    """For each red test, the signatures of its failures."""

    def fails_alike(self, test: str, way: str) -> bool:
        """Whether the test failed with this signature on the base. Values that vary there too are ignored."""
        seen = self.ways[test]
        if len(seen) == 1:
            return way in seen
        shapes = {_without_values(known) for known in seen}
        return len(shapes) > 1 or _without_values(way) in shapes


def _without_values(way: str) -> str:
    return re.sub(r"""'[^']*'|"[^"]*"|-?[\d.]+""", "", way)


def on_the_base(runner: CommandRunner, suite: Suite, commit: str) -> OnTheBase:
    base = runner.test(commit, suite.test)
    retried = OnTheBase(ways={test: {signature(base, test)} for test in base.having("fail")})
    # The base moves with each landing, and a test that has been red in one way for a day need not be tried again.
    question = ("red every time", suite.test, sorted((test, *ways) for test, ways in retried.ways.items()))
    if not retried.ways or runner.knows(question):
        return retried
    for outcome in again(runner, suite, commit, base, set(retried.ways)):
        retried.flaky |= retried.ways.keys() & outcome.having("pass")
        for test in retried.ways.keys() & outcome.having("fail"):
            retried.ways[test].add(signature(outcome, test))
        if retried.flaky == retried.ways.keys():
            break
    if not retried.flaky and all(len(ways) == 1 for ways in retried.ways.values()):
        runner.learn(question)
    return retried


@dataclass(frozen=True)
class Sorted:
    """The tests that failed at the head."""

    new: set[str]
    changed: set[str]
    """The tests that fail on the base too, but in another way, or only at times."""
    flaky: set[str]
    """The tests that pass at times, on both sides."""
    old: set[str]


def sort(runner: CommandRunner, suite: Suite, base_commit: str, head_commit: str, head: CommandResult) -> Sorted:
    red = head.having("fail")
    both = red & runner.test(base_commit, suite.test).having("fail")
    if not both:
        return Sorted(red, set(), set(), set())
    base = on_the_base(runner, suite, base_commit)
    old = {test for test in both - base.flaky if base.fails_alike(test, signature(head, test))}
    never_passed = both & base.flaky
    if never_passed:
        for outcome in again(runner, suite, head_commit, head, set(never_passed)):
            never_passed -= outcome.having("pass")
            if not never_passed:
                break
    flaky = (both & base.flaky) - never_passed
    return Sorted(red - both, both - old - flaky, flaky, old)
