"""Which checks run, and in which order."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Protocol

from remit.checks import (
    accept,
    behaviour,
    destructive,
    encoding,
    examples,
    fails_first,
    gaming,
    hooks,
    mutants,
    old_tests,
    preview,
    secrets,
    territory,
    tests,
)
from remit.checks.subject import Subject
from remit.rules import paths
from remit.rules.values import CheckResult


class Check(Protocol):
    NAME: str

    def check(self, subject: Subject) -> CheckResult: ...


CHECKS: tuple[Check, ...] = (tests, fails_first, old_tests, gaming, accept, secrets, behaviour, mutants)
WHERE_THEY_APPLY = (examples, hooks, encoding)
_NEED_NO_DEPENDENCIES = (territory, destructive, encoding)
_JUDGE_PROSE = (secrets, hooks, examples)
_SLOW_AND_NEVER_DECISIVE = (mutants, preview)
_SLOW = (behaviour, mutants, preview)
_RUNS_AHEAD: dict[Check, Callable[[Subject], None]] = {
    fails_first: fails_first.run_ahead,
    old_tests: old_tests.run_ahead,
}
"""Each starts the test runs that its check will ask for. An error there recurs in the check, which reports it."""


def run_checks(
    subject: Subject,
    tell: Callable[[CheckResult], None] = lambda _: None,
    known: Sequence[CheckResult] = (),
    first: Callable[[], None] = lambda: None,
) -> tuple[CheckResult, ...]:
    """Runs the checks, the slow ones last. Those that only read the diff do so while the tests run.

    `first` is called before any result is told, while the runs that the checks will need are already under way.
    """
    wanted = list(_wanted(subject))
    kept = {result.name: result for result in known}
    to_do = [check for check in wanted if check.NAME not in kept]
    is_prose = all(map(paths.is_prose, subject.change.files))
    results: dict[str, CheckResult] = {}
    # One turn is left for the head's own tests, whose failure is the first that anyone wants to hear of.
    spare_turns = max(1, subject.runner.spec.settings.limits.checks - 1)
    with ThreadPoolExecutor(2) as readers, ThreadPoolExecutor(spare_turns) as ahead, _abandoning_on_an_error(subject):
        read = {check: readers.submit(check.check, subject) for check in to_do if check in (gaming, secrets)}
        if _may_test_side_by_side(subject):
            for check, run_ahead in _RUNS_AHEAD.items():
                if check in to_do:
                    ahead.submit(run_ahead, subject)
        first()
        for check in sorted(wanted, key=lambda check: check in _SLOW):
            if check.NAME in kept:
                result = kept[check.NAME]
            elif check in read:
                result = read[check].result()
            else:
                result = _left_out(check, subject, results) or check.check(subject)
            if is_prose and check not in _JUDGE_PROSE:
                result = result.but(is_caveat=False)
            results[check.NAME] = result
            tell(result)
    return tuple(results.values())


@contextmanager
def _abandoning_on_an_error(subject: Subject) -> Iterator[None]:
    """After a refusal or Ctrl-C, nobody waits for the test runs of other threads to finish."""
    try:
        yield
    except BaseException:
        subject.runner.abandon()
        raise


def _left_out(check: Check, subject: Subject, earlier: dict[str, CheckResult]) -> CheckResult | None:
    if check is tests:
        return None
    if check not in _NEED_NO_DEPENDENCIES and earlier[tests.NAME].needs_owner:
        return skipped(check, "cannot run until the tests can")
    if check in _SLOW_AND_NEVER_DECISIVE and earlier[tests.NAME].status == "fail":
        return skipped(check, "the tests fail")
    if check in _SLOW and subject.stops_at_a_failure and any(result.status == "fail" for result in earlier.values()):
        return skipped(check, "put off until no check fails").but(is_put_off=True, is_caveat=False)
    return None


def _may_test_side_by_side(subject: Subject) -> bool:
    """Whether two test runs can go at once without meeting on a port or in one of the owner's services."""
    spec = subject.runner.spec
    is_apart = spec.sandbox.isolates and not (spec.settings.project.services or spec.settings.sandbox.check_network)
    return is_apart and spec.settings.limits.checks > 1 and not spec.preparation(subject.change.head).unknown


def _wanted(subject: Subject) -> Iterator[Check]:
    if subject.reverts:
        yield tests
        return
    yield from CHECKS
    yield from (check for check in WHERE_THEY_APPLY if check.wanted(subject))
    if subject.lands:
        yield from (territory, destructive)
    if preview.wanted(subject):
        yield preview


def skipped(check: Check, why: str) -> CheckResult:
    return CheckResult(name=check.NAME, status="skip", detail=why)
