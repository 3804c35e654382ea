"""Maven, through the reports of Surefire and Failsafe."""

import re
from collections.abc import Sequence

from remit.toolchains.runners import jvm, shell
from remit.toolchains.runners.base import Read, Report, Results
from remit.toolchains.runners.shell import Step

_PHASES = {"test", "package", "integration-test", "verify", "install", "surefire:test"}
_FAILED_GOAL = re.compile(r"^\[ERROR\] Failed to execute goal .*", re.M)
_STOPPED = re.compile(
    r"^\[ERROR\] .*(?:forked VM terminated|error in the forked process|was a timeout)|^\[INFO\] .* \.* ?SKIPPED$", re.M
)


def matches(step: Step) -> bool:
    skips = any(re.fullmatch(r"-D(?:skipTests|maven\.test\.skip)(?:=true)?", word) for word in step.args)
    return step.program in ("mvn", "mvnw") and not _PHASES.isdisjoint(step.args) and not skips


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    if shell.has(step.args, "-l", "--log-file"):
        return None
    # With --fail-at-end, a module is skipped if a test fails in one that it needs. gather.sh restores the exit code.
    args = shell.without(step.args, "-ff", "--fail-fast", "-fae", "--fail-at-end", "-q", "--quiet")
    return jvm.gathering(step.with_args(*args, "--fail-never"), report)


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """Never narrows: -Dtest would also run classes that the project leaves out."""
    return None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    goals = _FAILED_GOAL.findall(output)
    ended = len(re.findall(r"^\[INFO\] BUILD (?:SUCCESS|FAILURE)$", output, re.M)) >= max(len(reports), 1)
    explained = goals or "[INFO] BUILD FAILURE" not in output
    only_tests = all("There are test failures" in goal for goal in goals) and not _STOPPED.search(output)
    return jvm.parse(output, reports, root, whole=bool(ended and explained and only_tests))
