"""E5: the item's acceptance commands pass."""

from remit.checks.command_runner import CommandResult
from remit.checks.subject import Subject, does_not_apply, worst
from remit.rules.values import CheckResult
from remit.rules.words import counted

NAME = "accept"


def check(subject: Subject) -> CheckResult:
    if not subject.accept:
        return does_not_apply(NAME, "there are no acceptance commands")
    outcomes = [subject.runner.run(subject.change.head, command, reuse="green") for command in subject.accept]
    failed = [_failure(subject, outcome) for outcome in outcomes if not outcome.green]
    if failed:
        return worst(failed)
    return CheckResult(name=NAME, status="pass", detail=f"{counted(len(outcomes), 'command')} passed")


def _failure(subject: Subject, outcome: CommandResult) -> CheckResult:
    """Returns a failure bound to this tree. It may hide others on the next, so no waiver must follow it."""
    detail = f"`{outcome.command}` {outcome.ending}"
    failures = (f"{detail} at {subject.change.tree}",)
    return CheckResult(name=NAME, status="fail", detail=detail, output=outcome.output, failures=failures)
