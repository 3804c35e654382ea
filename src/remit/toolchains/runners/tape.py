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
    return parts and step.with_args(*parts[0], *shell.paths(files))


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
    if cases and not whole and (error := reasons.of_crash(sections[-1])):
        cases[-1] = cases[-1]._replace(outcome="fail", reason=error)
    return javascript.with_load_error(tally(cases, whole), output, root)


def _case(title: str, text: str) -> Case:
    found = tap.points(text)
    if failures := [f"{point.title} {point.reason}" for point in found if point.outcome == "fail"]:
        return Case(title, "fail", None, reasons.several(failures))
    if title.startswith("SKIP ") or (found and all(point.outcome == "skip" for point in found)):
        return Case(title.removeprefix("SKIP "), "skip", None, found[0].skip_reason or found[0].title if found else "")
    return Case(title, "pass")
