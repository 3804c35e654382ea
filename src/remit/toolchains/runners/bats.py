"""Bats, through its TAP output."""

import re
from collections.abc import Sequence

from remit.toolchains.runners import shell, tap
from remit.toolchains.runners.base import Case, Read, Report, Results, relative, tally
from remit.toolchains.runners.shell import Step


def matches(step: Step) -> bool:
    return step.program == "bats"


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    if shell.has(step.args, "-c", "--count", "-T", "--timing"):
        return None
    # Only the formatter `cat` names the files, and old versions lack it.
    formatter = f'"$({step.lead[-1]} --formatter cat --version >/dev/null 2>&1 && echo cat || echo tap)"'
    return step.with_args(*step.args, "--formatter", formatter)


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    parts = shell.split(step.args, ("-j", "--jobs", "-F", "--formatter"), ("-r", "--recursive", "-t", "--tap"))
    usable = all(file.endswith(".bats") for file in files)
    return step.with_args(*parts.options, *shell.paths(files)) if parts and usable else None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    if not reports:
        return None
    sections = ["", *re.split(r"(?m)^suite (/.*)$", output)]
    cases = []
    for path, text in zip(sections[::2], sections[1::2], strict=True):
        file = relative(path, root) if path else None
        for point in tap.points(text):
            cases.append(Case("::".join(filter(None, (file, point.title))), point.outcome, file, point.reason))
    return tally(cases, tap.is_whole(output, tap.points(output), len(reports)))
