"""Which checks run, and in which order."""

from remit.checks import accept, fails_first, territory, tests
from remit.checks.subject import Subject
from remit.rules.values import CheckResult


def run_checks(subject: Subject) -> tuple[CheckResult, ...]:
    results = [tests.check(subject)]
    if results[0].needs_owner:
        why = "cannot run without the new dependencies"
        results += [CheckResult(name=name, status="skip", detail=why) for name in (fails_first.NAME, accept.NAME)]
    else:
        results += [fails_first.check(subject), accept.check(subject)]
    if subject.territory is not None:
        results.append(territory.check(subject))
    return tuple(results)
