"""E1: the owner's test and lint commands pass at the head. Only what is new against the base counts."""

from remit.checks import baseline, failure_digest, failures, lint, planted
from remit.checks.command_runner import CommandResult
from remit.checks.subject import Subject, does_not_apply, worst
from remit.errors import UnsoundTests
from remit.rules import paths
from remit.rules.settings import Suite
from remit.rules.values import CheckResult, Status
from remit.rules.words import counted, listed, short
from remit.toolchains import languages

NAME = "tests"

_MOST_LISTED = 200
_NOT_CODE = (".*", "*.png", "*.jpg", "*.jpeg", "*.gif", "*.svg", "*.ico", "*.txt", "/docs/", "/doc/")


def check(subject: Subject) -> CheckResult:
    if subject.suites and (unknown := subject.runner.spec.preparation(subject.change.head).unknown):
        detail = (
            f"{listed(unknown)} changed, so the tests need freshly installed dependencies. "
            "Set setup under [project] in .remit/config.toml to the command that installs them"
        )
        return _result("fail", detail).but(needs_owner=True)
    try:
        found = _of_the_suites(subject)
    except UnsoundTests as refusal:
        return _result("fail", str(refusal)).but(needs_owner=True)
    linted = [_named(subject, result) for result in lint.check(subject)]
    trouble = [result for result in linted if result.status != "pass"]
    return worst([*found, *trouble]).but(lacks_evidence=any(result.lacks_evidence for result in found))


def _of_the_suites(subject: Subject) -> list[CheckResult]:
    if not subject.suites:
        return [_without_evidence(subject, "there is no test command")]
    found = [_named(subject, _suite(subject, suite)) for suite in subject.suites]
    if any(result.status in ("fail", "flag") for result in found):
        return found
    if all(result.status == "skip" for result in found):
        return [_without_evidence(subject, worst(found).detail)]
    code = [path for path in subject.change.files if languages.of_product(path)]
    trials = [planted.Trials(subject.runner, suite, subject.change.head) for suite in subject.suites]
    unloaded = [path for path in code if not any(trial.is_usable and trial.loads_the_like_of(path) for trial in trials)]
    if not unloaded:
        return found
    kinds = " or ".join(sorted({languages.of_product(path) or "" for path in unloaded}))
    why = f"no test loads the {kinds} code that changed ({listed(unloaded, 3)}): they still pass when it is broken"
    if unloaded == code:
        return [_without_evidence(subject, why)]
    return [worst(found).but(status="note", detail=f"{worst(found).detail}; {why}")]


def _without_evidence(subject: Subject, why: str) -> CheckResult:
    if subject.runner.spec.settings.project.test == "" and not subject.suites:
        return does_not_apply(NAME, "the configuration says that there are no tests")
    is_code = any(paths.is_source(path) and not paths.matches(path, _NOT_CODE) for path in subject.change.files)
    advice = 'Set test under [project] to a command that tests it, or to "" if there is none'
    return _result("skip", f"{why}. {advice}" if is_code else why).but(lacks_evidence=is_code, is_caveat=is_code)


def _named(subject: Subject, result: CheckResult) -> CheckResult:
    """A command that does not name all its failures may hide others on the next tree, so no waiver follows it there."""
    if result.status != "fail" or result.failures:
        return result
    return result.but(failures=(f"{result.detail} at {subject.change.tree}",))


def _result(status: Status, detail: str, outcome: CommandResult | None = None) -> CheckResult:
    return CheckResult(name=NAME, status=status, detail=detail, output=outcome.output if outcome else "")


def _suite(subject: Subject, suite: Suite) -> CheckResult:
    runner = subject.runner
    change = subject.change
    base = runner.test(change.base, suite.test)
    head = runner.test(change.head, suite.test)
    if not baseline.cannot_start(base) or baseline.cannot_start(head):
        baseline.require_what_the_owner_has(runner, suite, change.base)
    if base.did_not_run and head.did_not_run and not base.having("pass") and not _brings_the_first_tests(subject):
        baseline.require_it_ran(base)
    first = _judge(subject, suite, head, base)
    # A second try replaces the remembered result, so the next check of this tree would see no flake.
    flake = ("failed at first", change.tree, suite.test)
    if first.status in ("pass", "note") and (failure := runner.recall(flake)):
        return _result("note", _as_flaky(first.detail, failure.decode()))
    if first.status != "fail" or head.code is None or _fail_again_by_themselves(subject, suite, head, base):
        return first
    second = _judge(subject, suite, runner.test(change.head, suite.test, reuse="none"), base)
    if second.status in ("pass", "note"):
        runner.keep(flake, first.detail.encode(errors="replace"))
        return _result("note", _as_flaky(second.detail, first.detail), head)
    return second


def _as_flaky(passed: str, failed: str) -> str:
    return f"{passed}; flaky: passed only on a second try (at first, {failed})"


def _fail_again_by_themselves(subject: Subject, suite: Suite, head: CommandResult, base: CommandResult) -> bool:
    """Whether the new failures repeat when only their files run. It spares a second run of the whole suite."""
    new = head.having("fail") - base.having("fail")
    command = subject.runner.command_for_tests(suite, subject.change.head, head, new)
    if not new or not base.results or command == suite.test:
        return False
    again = subject.runner.test(subject.change.head, command, reuse="none")
    return new <= again.having("fail") and all(
        failures.signature(again, test) == failures.signature(head, test) for test in new
    )


def _brings_the_first_tests(subject: Subject) -> bool:
    return not any(map(paths.is_test, subject.runner.repo.files(subject.change.base)))


def _judge(subject: Subject, suite: Suite, head: CommandResult, base: CommandResult) -> CheckResult:
    command = f"`{head.command}`"
    if head.code is None:
        return _result("fail", f"{command} timed out after {head.seconds:.0f} s", head)
    if head.did_not_run:
        return _result("fail", f"the tests did not run: {head.did_not_run}", head)
    red = failures.sort(subject.runner, suite, subject.change.base, subject.change.head, head)
    if base.results and (red.new or red.changed):
        return _with_new_failures(head, red)
    if base.green and not head.green:
        return _result("fail", f"{command} {head.ending}, and passes on the base", head)
    if base.having("pass") and base.results and (not head.having("pass") or (base.is_whole and not head.is_whole)):
        return _result("fail", f"the tests did not really run: {command} ended without their results", head)
    if head.is_whole and not head.having("pass") and not head.having("fail"):
        return _result(
            "skip",
            f"{command} ran no tests"
            + (f", and skipped {listed(head.having('skip'), 3)}" if head.having("skip") else ""),
        )
    if head.green:
        return _passed(subject, head, base, red) if head.having("pass") else _result("pass", f"{command} exits 0")
    if base.did_not_run or (base.results and base.is_whole and not base.results.tests):
        return _result("fail", f"{command} {head.ending}", head)
    if head.having("fail") and head.having("fail") == base.having("fail") and base.code not in (head.code, None):
        return _result("fail", f"{command} {head.ending}, and with the same failures {base.ending} on the base", head)
    if base.results and head.is_whole and (head.having("pass") or red.flaky) and head.having("fail"):
        return _passed(subject, head, base, red)
    return _result("flag", f"{command} fails on the base too, so new failures cannot be told from old ones", head)


def _with_new_failures(head: CommandResult, red: failures.Sorted) -> CheckResult:
    tests = sorted(red.new | red.changed)
    detail = f"{counted(len(tests), 'new failure')}: {listed(tests, 3)}"
    if red.changed:
        detail += f" (on the base, {listed(red.changed, 3)} failed in another way, or only at times)"
    result = _result("fail", detail).but(output=failure_digest.of(head, tests))
    named = [*red.new, *(f"{test}: {failures.signature(head, test)}" for test in red.changed)]
    return result.but(failures=tuple(sorted(named))) if head.is_whole else result


def _skips_the_changed_codes_tests(subject: Subject, head: CommandResult) -> bool:
    """Whether a test file that changed, or is named after a changed file, has skipped tests and none that passed."""
    file_of = head.results.files if head.results else {}
    skipping, passing = ({file_of[test] for test in head.having(how) if test in file_of} for how in ("skip", "pass"))
    changed = set(map(paths.bare_name, subject.change.files))
    return any(paths.bare_name(file) in changed for file in skipping - passing)


def _passed(subject: Subject, head: CommandResult, base: CommandResult, red: failures.Sorted) -> CheckResult:
    """What the project skips of its own accord, on the base too, would be a caveat on every change."""
    is_missing = bool(
        red.old
        or red.flaky
        or subject.runner.spec.settings.project.withhold
        or head.having("skip") - base.having("skip")
        or _skips_the_changed_codes_tests(subject, head)
    )
    parts = [f"{counted(len(head.having('pass')), 'test')} passed"]
    silent = {"failed as on the base": red.old, "skipped": head.having("skip")}
    parts += [f"{len(tests)} {how}, which is no evidence: {listed(tests)}" for how, tests in silent.items() if tests]
    parts += [f"{len(red.flaky)} flaky, as on the base: {listed(red.flaky)}"] if red.flaky else []
    lines = [f"{how}: {test}: {short(head.reason(test))}" for how, tests in silent.items() for test in sorted(tests)]
    result = _result("note" if parts[1:] else "pass", "; ".join(parts))
    return result.but(output="\n".join(lines[:_MOST_LISTED]), is_caveat=is_missing, proved=parts[0])
