"""tape, through its TAP output, in which a comment names a test and each point is one of its assertions."""

import re
from collections.abc import Sequence

from remit.toolchains.runners import javascript, reasons, shell, tap
from remit.toolchains.runners.base import Case, Read, Report, Results, tally
from remit.toolchains.runners.shell import Step

_TOTAL = re.compile(r"(?:tests|pass|skip|fail|todo) +\d+|ok")


def matches(step: Step) -> bool:
    return step.program == "tape"


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    return step


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    parts = None if javascript.has_pattern(files) else shell.split(step.args, ("-r", "--require"), ())
    return step.with_args(*parts.options, *shell.paths(files)) if parts else None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    if not reports:
        return None
    sections = re.split(r"(?m)^# (.*)\n", output)
    cases = [
        _case(title, text)
        for title, text in zip(sections[1::2], sections[2::2], strict=True)
        if not _TOTAL.fullmatch(title)
    ]
    whole = tap.is_whole(output, tap.points(output), len(reports))
    # An exception ends the run inside the test that threw it.
    error = reasons.of_crash(sections[-1])
    if cases and error and not whole:
        cases[-1] = cases[-1]._replace(outcome="fail", reason=error)
    return javascript.with_load_error(tally(cases, whole), output, root)


def _case(title: str, text: str) -> Case:
    points = tap.points(text)
    failures = [f"{point.title} {point.reason}" for point in points if point.outcome == "fail"]
    if failures:
        return Case(title, "fail", None, reasons.several(failures))
    if title.startswith("SKIP ") or (points and all(point.outcome == "skip" for point in points)):
        reason = (points[0].skip_reason or points[0].title) if points else ""
        return Case(title.removeprefix("SKIP "), "skip", None, reason)
    return Case(title, "pass")
