"""node-tap, through its TAP output, in which each file is a subtest."""

import re
from collections.abc import Sequence

from remit.toolchains.runners import reasons, shell, tap
from remit.toolchains.runners.base import Case, Read, Report, Results, join, only_folder, relative, tally
from remit.toolchains.runners.shell import Step


def matches(step: Step) -> bool:
    return step.program == "tap" and step.args[:1] not in (("report",), ("build",), ("plugin",), ("list",))


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    return step.with_args(*shell.add(step.args, "--reporter=tap", "--no-bail"))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """Never narrows: with fewer files, the run would fail its own check of coverage."""
    return None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    if not reports:
        return None
    points = tap.points(output)
    cases = []
    for point in points:
        file = relative(join(only_folder(reports) or ".", point.titles[0]), root)
        title = point._replace(titles=point.titles[1:]).title
        reason = point.reason
        if not title and point.outcome == "fail":
            # A file's standard error comes just before its subtest.
            before = output.partition(f"# Subtest: {point.title}\n")[0]
            reason = reasons.of_crash(re.split(r"(?m)^(?:not )?ok \d", before)[-1])
        cases.append(Case("::".join(filter(None, (file, title))), point.outcome, file, reason))
    return tally(cases, tap.is_whole(output, points, len(reports)))
