"""E10: the plan's held-out examples pass."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from remit.checks.command_runner import CommandRunner
from remit.checks.subject import Subject, does_not_apply
from remit.rules import examples
from remit.rules.replies import Example
from remit.rules.values import CheckResult, ExampleRun
from remit.rules.words import counted
from remit.store.redaction import SecretLost

NAME = examples.NAME

_KEPT_OUTPUT = 2000
_CANNOT_EXECUTE = 126


def wanted(subject: Subject) -> bool:
    return bool(subject.examples) or (subject.lands and subject.kind in examples.CHANGE_BEHAVIOUR)


def check(subject: Subject) -> CheckResult:
    if not subject.examples:
        return does_not_apply(NAME, "the plan has none")
    runs = run_all(subject.runner, subject.change.head, subject.examples, subject.seen_examples)
    runs = tuple(_against_the_base(subject, run) if run.state == "is broken" else run for run in runs)
    failing = [run for run in runs if run.state == "fails"]
    broken = sum(run.state == "is broken" for run in runs)
    unseen = sum(run.state == "passes" and not run.seen for run in runs)
    passed_seen = len(runs) - len(failing) - broken - unseen
    summary = [f"{unseen} of {counted(len(runs), 'example')} passed unseen"]
    if passed_seen:
        summary.append(f"{passed_seen} passed that the builder had been shown")
    if broken:
        summary.append(f"{broken} broken, which shows nothing")
    result = CheckResult(name=NAME, status="pass", detail="; ".join(summary), examples=runs)
    if failing:
        digest = subject.runner.ledger.redactor.vault.digest
        failures = tuple(f"example {digest(run.probe)[:8]}" for run in failing)
        return result.but(status="fail", detail=f"{len(failing)} failed; {result.detail}", failures=failures)
    if broken:
        # It may be the change that crashes, so `remit check` does not call this a pass.
        return result.but(status="skip" if broken == len(runs) else "note", lacks_evidence=True)
    if subject.kind in examples.CHANGE_BEHAVIOUR and all_pass(subject.runner, subject.change.base, subject.examples):
        return result.but(status="note", detail=f"{result.detail}; all pass without the change too")
    return result.but(status="note") if not unseen else result


def _against_the_base(subject: Subject, run: ExampleRun) -> ExampleRun:
    on_the_base = _run(subject.runner, subject.change.base, Example(about=run.about, probe=run.probe))
    return run.but(is_sound=on_the_base.state != "is broken")


def all_pass(runner: CommandRunner, commit: str, chosen: Sequence[Example]) -> bool:
    return all(_run(runner, commit, example).state == "passes" for example in chosen)


def run_all(
    runner: CommandRunner, commit: str, chosen: Sequence[Example], seen: Collection[str] = ()
) -> tuple[ExampleRun, ...]:
    """Runs each example in a checkout of its own, so that the code under test cannot read and print another."""
    with ThreadPoolExecutor(runner.spec.settings.limits.checks) as pool:
        runs = pool.map(lambda example: _run(runner, commit, example), chosen)
        return tuple(run.but(seen=run.probe in seen) for run in runs)


def _run(runner: CommandRunner, commit: str, example: Example) -> ExampleRun:
    run = ExampleRun(about=example.about, probe=example.probe, code=_CANNOT_EXECUTE)
    try:
        outcome = runner.run(commit, example.probe, reuse="green", seconds=runner.spec.settings.limits.probe_seconds)
    except SecretLost as lost:
        return run.but(output=str(lost))
    return run.but(code=outcome.code, output=outcome.output[-_KEPT_OUTPUT:])
