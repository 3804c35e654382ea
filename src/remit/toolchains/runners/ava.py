"""AVA, through its TAP output. It starts a title with the file's name, shortened, if it runs several files."""

import re
from collections.abc import Sequence

from remit.toolchains.runners import reasons, shell, tap
from remit.toolchains.runners.base import Case, Read, Report, Results, join, only_folder, tally
from remit.toolchains.runners.shell import Step

_CRASHED = re.compile(r"(\S.*\.[cm]?[jt]sx?) exited (?:with a non-zero exit code|due to).*")


def matches(step: Step) -> bool:
    return step.program == "ava" and step.args[:1] not in (("debug",), ("reset-cache",))


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    tap_option = () if shell.has(step.args, "--tap", "-t") else ("--tap",)
    return step.with_args(*shell.add(step.args, *tap_option, "--no-fail-fast"))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """Never narrows: with fewer files, AVA would give the tests other titles."""
    return None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    if not reports:
        return None
    points = tap.points(output)
    cases: list[Case] = []
    for point in points:
        if crashed := _CRASHED.fullmatch(point.title):
            file = join(only_folder(reports) or ".", crashed[1])
            # The error that ended the file comes just before, as a point of its own.
            error = cases.pop().id if cases and reasons.of_crash(cases[-1].id) else point.title
            cases.append(Case(file, "fail", file, error))
        else:
            cases.append(Case(point.title.replace(f"{root}/", ""), point.outcome, None, point.reason))
    return tally(cases, tap.is_whole(output, points, len(reports)))
