"""CMake's ctest, through its JUnit report, which needs version 3.21."""

import re
import shlex
from collections.abc import Sequence

from remit.toolchains.runners import junit, reasons, shell
from remit.toolchains.runners.base import Case, Read, Report, Results, merge, tally
from remit.toolchains.runners.shell import Step


def matches(step: Step) -> bool:
    return step.program == "ctest"


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    if shell.has(step.args, "--output-junit", "-N", "--show-only", "-S", "--build-and-test"):
        return None
    return step.with_args(
        *shell.add(shell.without(step.args, "--stop-on-failure"), "--output-junit", shlex.quote(report))
    )


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """Never narrows: ctest does not know a test's source file."""
    return None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    parts = [junit.parse(report.content, lambda entries: map(_case, entries)) for report in reports]
    results = merge([part or tally([], complete=False) for part in parts])
    # A preset can still stop the run, and the report then leaves out the rest.
    planned = sum(int(total) for total in re.findall(r"^ *1/(\d{1,9}) Test +#", output, re.M))
    return results.complete_only_if(len(results.tests) >= planned) if results else None


def _case(entry: junit.Entry) -> Case:
    printed = reasons.of_program(entry.element.findtext("system-out") or "")
    if entry.element.get("status") == "disabled":
        return Case(entry.name, "skip", None, "disabled")
    # ctest counts a test that it could not start as failed, but the report calls it skipped.
    outcome = "fail" if entry.outcome == "skip" and not entry.reason.startswith("SKIP_") else entry.outcome
    return Case(entry.name, outcome, None, ": ".join(filter(None, (entry.reason, printed))))
