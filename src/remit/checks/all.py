"""Which checks run, and in which order."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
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


def run_checks(
    subject: Subject, tell: Callable[[CheckResult], None] = lambda _: None, known: Sequence[CheckResult] = ()
) -> tuple[CheckResult, ...]:
    """Those that only read the diff do so while the tests run."""
    kept = {result.name: result for result in known}
    is_prose = all(map(paths.is_prose, subject.change.files))
    results: list[CheckResult] = []
    with ThreadPoolExecutor(1) as meanwhile:
        wanted = list(_wanted(subject))
        read = {check: meanwhile.submit(check.check, subject) for check in wanted if check in (gaming, secrets)}
        for check in wanted:
            if check.NAME in kept:
                results.append(kept[check.NAME])
            elif check in read:
                results.append(read[check].result())
            elif check not in _NEED_NO_DEPENDENCIES and results and results[0].needs_owner:
                results.append(skipped(check, "cannot run until the tests can"))
            elif check in _SLOW_AND_NEVER_DECISIVE and results[0].status == "fail":
                results.append(skipped(check, "the tests fail"))
            else:
                results.append(check.check(subject))
            if is_prose and check not in _JUDGE_PROSE:
                results[-1] = results[-1].but(is_caveat=False)
            tell(results[-1])
    return tuple(results)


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
