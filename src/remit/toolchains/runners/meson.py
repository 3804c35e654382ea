"""Meson, through its JSON log."""

import re
import shlex
from collections.abc import Sequence

from pydantic import ValidationError

from remit.rules.values import Value
from remit.toolchains.runners import reasons, shell
from remit.toolchains.runners.base import Case, Read, Report, Results, TestStatus, tally
from remit.toolchains.runners.shell import Step

_OUTCOMES: dict[str, TestStatus] = {"OK": "pass", "SKIP": "skip", "EXPECTEDFAIL": "skip", "IGNORED": "skip"}


class _Test(Value):
    name: str
    result: str
    stdout: str = ""
    stderr: str = ""


def matches(step: Step) -> bool:
    return step.program == "meson" and step.args[:1] == ("test",)


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    if shell.has(step.args, "--list", "--logbase"):
        return None
    args = shell.without(step.args, "--print-errorlogs", "-q", "--quiet")
    if shell.has(args, "--maxfail"):
        args = shell.add(args, "--maxfail=0")
    return step.with_args(*shell.add(args, "--print-errorlogs", shlex.quote(f"--logbase={report}.log")))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """Never narrows: Meson does not know a test's source file."""
    return None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    if not reports:
        return None
    # Meson adds the name of a test setup to the log's.
    logs = []
    for report in reports:
        logs += [log for name, log in report.beside.items() if name.endswith(".json")]
    try:
        tests = [_Test.model_validate_json(line) for log in logs for line in log.splitlines()]
    except ValidationError:
        return tally([], complete=False)
    cases = []
    for test in sorted(tests, key=lambda test: test.name):
        printed = reasons.of_program(f"{test.stdout}\n{test.stderr}")
        cases.append(Case(test.name, _OUTCOMES.get(test.result, "fail"), None, f"{test.result} {printed}"))
    planned = max(map(int, re.findall(r"^ *\d+/(\d{1,9}) .* [A-Z]+ +[\d.]+s", output, re.M)), default=0)
    ended = len(re.findall(r"^Ok: +\d+", output, re.M)) >= len(reports)
    return tally(cases, complete=ended and len(cases) >= planned)
