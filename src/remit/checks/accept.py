"""E5: the item's acceptance commands pass."""

from remit.checks.subject import Subject, worst
from remit.rules.values import CheckResult
from remit.rules.words import counted

NAME = "accept"


def check(subject: Subject) -> CheckResult:
    if not subject.accept:
        return CheckResult(name=NAME, status="skip", detail="there are no acceptance commands")
    outcomes = [subject.bench.run(subject.change.head, command, reuse="green") for command in subject.accept]
    failed = [
        CheckResult(name=NAME, status="fail", detail=f"`{one.command}` {one.ending}", output=one.output)
        for one in outcomes
        if not one.green
    ]
    return worst(
        failed or [CheckResult(name=NAME, status="pass", detail=f"{counted(len(outcomes), 'command')} passed")]
    )
