"""E1: the owner's test and lint commands pass at the head. Only what is new against the base counts."""

from remit.checks import lint
from remit.checks.bench import Outcome
from remit.checks.subject import Subject, worst
from remit.rules.values import CheckResult, Status
from remit.rules.words import counted, listed

NAME = "tests"


def check(subject: Subject) -> CheckResult:
    site = subject.bench.site
    linted = lint.check(subject)
    if not subject.suites:
        trouble = [result for result in linted if result.status != "pass"]
        return worst(trouble) if trouble else _result("skip", "there is no test command; set test under [project]")
    if (stale := site.stale_for(subject.change.head)) and not site.setup_for(subject.change.head):
        detail = (
            f"{listed(stale)} changed, so the tests need freshly installed dependencies. "
            "Set setup under [project] in .remit/config.toml to the command that installs them"
        )
        return _result("fail", detail).but(needs_owner=True)
    suites = [_named(subject, _suite(subject, suite.test)) for suite in subject.suites]
    return worst([*suites, *(result for result in linted if result.status != "pass")])


def _named(subject: Subject, result: CheckResult) -> CheckResult:
    """A command that does not name all its failures may hide others on the next tree, so no waiver follows it there."""
    if result.status != "fail" or result.failures:
        return result
    return result.but(failures=(f"{result.detail} at {subject.change.tree}",))


def _result(status: Status, detail: str, outcome: Outcome | None = None) -> CheckResult:
    return CheckResult(name=NAME, status=status, detail=detail, output=outcome.output if outcome else "")


def _suite(subject: Subject, command: str) -> CheckResult:
    bench, change = subject.bench, subject.change
    head = bench.test(change.head, command)
    if head.green and head.results and head.results.complete and head.having("pass"):
        return _result("pass", f"{counted(len(head.having('pass')), 'test')} passed")
    base = bench.test(change.base, command)
    first = _judge(head, base)
    if first.status != "fail" or head.code is None:
        return first
    second = _judge(bench.test(change.head, command, reuse="none"), base)
    if second.status == "pass":
        return _result("note", f"flaky: passed only on a second try (at first, {first.detail})", head)
    return second


def _judge(head: Outcome, base: Outcome) -> CheckResult:
    command = f"`{head.command}`"
    if head.code is None:
        return _result("fail", f"{command} timed out after {head.seconds:.0f} s", head)
    if head.did_not_run:
        return _result("fail", f"the tests did not run: {head.did_not_run}", head)
    if base.results and (new := head.having("fail") - base.having("fail")):
        failed = _result("fail", f"{counted(len(new), 'new failure')}: {listed(new)}", head)
        return failed.but(failures=tuple(sorted(new))) if head.results and head.results.complete else failed
    if base.green and not head.green:
        return _result("fail", f"{command} {head.ending}, and passes on the base", head)
    whole = head.results is not None and head.results.complete
    if base.having("pass") and base.results and (not head.having("pass") or (base.results.complete and not whole)):
        return _result("fail", f"the tests did not really run: {command} ended without their results", head)
    if head.results and not head.having("pass") and not head.having("fail") and whole:
        return _result("skip", f"{command} ran no tests")
    if head.green:
        return _result("pass", f"{command} exits 0")
    if base.did_not_run or (base.results and base.results.complete and not base.results.tests):
        return _result("fail", f"{command} {head.ending}", head)
    if base.results and whole and head.having("pass") and (old := head.having("fail")):
        return _result("pass", f"{len(head.having('pass'))} passed; {len(old)} failed, as on the base")
    return _result("flag", f"{command} fails on the base too, so new failures cannot be told from old ones", head)
