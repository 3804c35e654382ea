"""Gradle, through the reports of its test tasks."""

import re
from collections.abc import Sequence
from itertools import pairwise

from remit.toolchains.runners import jvm, shell
from remit.toolchains.runners.base import Read, Report, Results
from remit.toolchains.runners.shell import Step

_TASK = re.compile(r"(?:[\w:.-]*:)?(?:check|build|test|test[A-Z]\w*Test|[a-z]\w*Test)")
_PROBLEM = re.compile(r"^\* What went wrong:\n(.*\n.*)", re.M)


def matches(step: Step) -> bool:
    pairs = list(pairwise(("", *step.args)))
    tasks = [word for before, word in pairs if before not in ("-x", "--exclude-task")]
    skips = ("-x", "test") in pairs and "test" not in tasks and not any(task.endswith("Test") for task in tasks)
    return step.program in ("gradle", "gradlew") and any(map(_TASK.fullmatch, tasks)) and not skips


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    # A test task that is up to date, or cached, would not run.
    args = shell.without(step.args, "--continue", "--rerun-tasks", "--fail-fast", "-q", "--quiet")
    return jvm.gathering(step.with_args("--continue", "--rerun-tasks", *args), report)


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """Never narrows: --tests fails in each subproject that has no such class."""
    return None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    ended = len(re.findall(r"^BUILD (?:SUCCESSFUL|FAILED)\b", output, re.M)) >= max(len(reports), 1)
    only_tests = all("There were failing tests" in problem for problem in _PROBLEM.findall(output))
    return jvm.parse(output, reports, root, whole=ended and only_tests)
