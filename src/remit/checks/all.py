"""Which checks run, and in which order."""

from collections.abc import Callable, Iterator
from typing import Protocol

from remit.checks import accept, fails_first, mutants, preview, secrets, territory, tests
from remit.checks.subject import Subject
from remit.rules.values import CheckResult


class Check(Protocol):
    NAME: str

    def check(self, subject: Subject) -> CheckResult: ...


CHECKS: tuple[Check, ...] = (tests, fails_first, accept, secrets, mutants)
_READ_ONLY_THE_DIFF = (secrets, territory)
_SLOW_AND_NEVER_DECISIVE = (mutants, preview)


def run_checks(subject: Subject, tell: Callable[[CheckResult], None] = lambda _: None) -> tuple[CheckResult, ...]:
    results: list[CheckResult] = []
    for check in _wanted(subject):
        if check not in _READ_ONLY_THE_DIFF and any(result.needs_owner for result in results):
            results.append(skipped(check, "cannot run without the new dependencies"))
        elif check in _SLOW_AND_NEVER_DECISIVE and results[0].status == "fail":
            results.append(skipped(check, "the tests fail"))
        else:
            results.append(check.check(subject))
        tell(results[-1])
    return tuple(results)


def _wanted(subject: Subject) -> Iterator[Check]:
    yield from CHECKS
    if subject.territory is not None:
        yield territory
    if preview.wanted(subject):
        yield preview


def skipped(check: Check, why: str) -> CheckResult:
    return CheckResult(name=check.NAME, status="skip", detail=why)
