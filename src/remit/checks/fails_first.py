"""E2: for a fix or a feature, the head's tests fail on the base's source and pass on the head."""

from dataclasses import replace
from functools import partial

from remit.checks import failures, mixing
from remit.checks.command_runner import CommandResult, CommandRunner
from remit.checks.subject import Subject, does_not_apply
from remit.rules import paths
from remit.rules.settings import Suite
from remit.rules.values import CheckResult, Status
from remit.rules.words import counted, listed
from remit.toolchains import runners

NAME = "fails-first"
QUICK_SECONDS = 10
"""Every honest fix pays for these repeats, so slow tests get few."""
SLOW_FILE_SECONDS = 1.5


def check(subject: Subject) -> CheckResult:
    if subject.kind not in ("fix", "feature"):
        return does_not_apply(NAME, f"not asked of a change of kind {subject.kind}")
    if not subject.suites:
        return does_not_apply(NAME, "there is no test command")
    result = _judged(subject)
    if result.status != "pass":
        return result
    # The owner may have changed a file that the tests read. A test could then fail on any code.
    later = CommandRunner(subject.runner.spec, subject.runner.ledger)
    if later.surroundings == subject.runner.surroundings:
        return result
    result = _judged(replace(subject, runner=later))
    if result.status == "skip":
        return _result("fail", f"files outside the checkout changed during the check, and now {result.detail}")
    return result


def _judged(subject: Subject) -> CheckResult:
    mixed, test_files = mixing.new_tests_on_old_source(subject)
    found = [_suite(subject, suite, mixed, test_files) for suite in subject.suites]
    if proof := next((result for result in found if result and result.status == "pass"), None):
        return proof
    if subject.untestable:
        sources = tuple(filter(paths.is_source, subject.change.files)) or subject.change.files
        return _result("flag", f"no test fails without the change, said to be untestable: {subject.untestable}").but(
            paths=sources
        )
    if unjudged := next(filter(None, found), None):
        return unjudged
    if mixing.adds_tested_rust_file(subject):
        return _result("skip", "the new tests are inside a new Rust file, so they cannot run without it")
    detail = _none_fails(subject) if test_files else "no test was added or changed"
    return _lacking(subject, detail)


def _lacking(subject: Subject, detail: str) -> CheckResult:
    if subject.inferred:
        return _result("note", f"{detail}; that matters only for a fix or a feature, and the kind was inferred")
    return _result("fail", f"{detail}; a {subject.kind} needs a test that fails on the old code")


def _result(status: Status, detail: str) -> CheckResult:
    return CheckResult(name=NAME, status=status, detail=detail)


def _suite(subject: Subject, suite: Suite, mixed: str, test_files: list[str]) -> CheckResult | None:
    """Judges one suite. Returns None if it shows that nothing fails first."""
    runner = subject.runner
    change = subject.change
    head = runner.test(change.head, suite.test)
    if not head.green and not head.having("pass"):
        return _result("skip", "the tests do not pass at the head")
    base = runner.test(change.base, suite.test)
    ours = _of_the_suite(suite, test_files)
    command = _command(subject, suite, mixed, ours, head.files)
    before = runner.test(mixed, command, seconds=max(60, 5 * head.seconds), only_tests=True)
    turned_green = _turned_green(before, head)
    if failing := _every_time(subject, suite, mixed, before, turned_green):
        return _result("pass", f"{counted(len(failing), 'failure')} on the old code: {listed(failing, 3)}")
    if not before.green and not before.having("fail") and runner.test(change.head, command).green:
        tries = range(1, failures.LEAST_TRIES if before.code is not None else 1)
        if not any(runner.test(mixed, command, attempt=attempt, only_tests=True).green for attempt in tries):
            return _result("pass", f"`{command}` {before.ending} on the old code")
        return _lacking(subject, f"`{command}` fails only at times without the change")
    if not head.green and not head.is_whole:
        return _result("skip", "the tests stop early at the head")
    if turned_green:
        why = "as tests do that are flaky or depend on other tests"
        return _lacking(subject, f"{listed(turned_green, 3)} failed only at times without the change, {why}")
    if on_both_sides := (before.having("fail") & head.having("fail")) - base.having("fail"):
        return _lacking(subject, f"{listed(on_both_sides, 3)} failed both with the change and without it")
    if still_red := {test for test in before.having("fail") & head.having("fail") if head.file_of(test) in ours}:
        return _lacking(
            subject,
            f"{listed(still_red, 3)} failed both with the change and without it, and no other test fails without it",
        )
    skipped = head.having("skip") - base.having("skip") - base.having("pass")
    if skipped and base.having("skip") and not head.having("pass") - base.having("pass"):
        detail = f"the new tests are skipped here, as some old ones are: {listed(skipped, 3)}"
        return _result("note", detail) if subject.inferred else _result("flag", detail).but(paths=tuple(ours))
    return None


def _of_the_suite(suite: Suite, files: list[str]) -> list[str]:
    return [path for path in files if not suite.paths or paths.covers(suite.paths, path)]


def _command(subject: Subject, suite: Suite, mixed: str, changed: list[str], runnable: set[str]) -> str:
    """A changed helper or data file can affect any test, and so can a fix of a test that was already red."""
    stand_alone = set(changed) <= runnable or (suite.test_files and not runnable)
    if changed and stand_alone and subject.runner.test(subject.change.base, suite.test).green:
        return subject.runner.command_for(suite, mixed, changed)
    return suite.test


def run_ahead(subject: Subject) -> None:
    """While the head is tested, make the runs that `check` is likely to ask for. The command runner remembers them."""
    if subject.kind not in ("fix", "feature") or not subject.suites:
        return
    mixed, test_files = mixing.new_tests_on_old_source(subject)
    for suite in subject.suites if test_files else ():
        base = subject.runner.test(subject.change.base, suite.test)
        ours = _of_the_suite(suite, test_files)
        added = set(ours) - set(subject.runner.repo.files(subject.change.base)) if base.files else set()
        new_files = {path for path in added if paths.matches(path, mixing.TEST_FILES)}
        command = _command(subject, suite, mixed, ours, base.files | new_files)
        before = subject.runner.test(mixed, command, seconds=max(60, 5 * base.seconds), only_tests=True)
        _every_time(subject, suite, mixed, before, before.having("fail") - base.having("fail"))


def _none_fails(subject: Subject) -> str:
    if all(subject.runner.test(subject.change.head, suite.test).green for suite in subject.suites):
        return "the tests also pass without the change"
    return "no test that passes with the change fails without it"


def _every_time(subject: Subject, suite: Suite, mixed: str, before: CommandResult, tests: set[str]) -> set[str]:
    """A flaky test fails on the old code whatever the change does. A file that does not load there is no flake."""
    if not tests:
        return tests
    command = _narrowest_command(subject, suite, mixed, before, tests)
    if any(test == before.file_of(test) for test in tests):
        if command == suite.test and before.command != suite.test:
            return tests & subject.runner.test(mixed, command, only_tests=True).having("fail")
        return tests
    for outcome in failures.again(subject.runner, suite, mixed, before, tests, QUICK_SECONDS, command):
        if not (tests := tests - outcome.having("pass")):
            break
    return tests


def _narrowest_command(subject: Subject, suite: Suite, mixed: str, before: CommandResult, tests: set[str]) -> str:
    """The command for these tests alone, for their files or for the suite: the first with which they pass at the head.

    A test that needs one that was left out fails without it on any code, which proves nothing about the change.
    """
    runner = subject.runner
    files = set(map(before.file_of, tests))
    if before.seconds > SLOW_FILE_SECONDS and not files & tests:
        alone = runners.for_tests(suite.test, partial(runner.repo.read, mixed), sorted(tests))
        if alone and _pass_at_the_head(subject, alone, tests):
            return alone
    command = runner.command_for_tests(suite, mixed, before, tests)
    leaves_out_no_file = runner.test(subject.change.base, suite.test).files | before.files <= files
    if command == suite.test or leaves_out_no_file or _pass_at_the_head(subject, command, tests):
        return command
    return suite.test


def _pass_at_the_head(subject: Subject, command: str, tests: set[str]) -> bool:
    outcome = subject.runner.test(subject.change.head, command)
    return bool(outcome.having("pass")) and not tests & outcome.having("fail")


def _turned_green(before: CommandResult, head: CommandResult) -> set[str]:
    """A file that does not load has one entry, which gives way at the head to the entries of its tests."""
    if not before.results or not head.results:
        return set()
    passing = head.having("pass")
    working_files = {None, *(head.results.files.get(test) for test in passing)}
    return {
        test
        for test in before.having("fail")
        if test in passing
        or (test not in head.results.tests and (before.results.files.get(test) in working_files or head.green))
    }
