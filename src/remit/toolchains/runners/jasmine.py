"""Jasmine, through a reporter of our own."""

import shlex
from collections.abc import Sequence

from remit.toolchains.runners import events, javascript, shell
from remit.toolchains.runners.base import Read, Report, Results, reporter
from remit.toolchains.runners.shell import Step


def matches(step: Step) -> bool:
    return step.program == "jasmine" and step.args[:1] not in (("init",), ("examples",), ("enumerate",))


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    if shell.has(step.args, "--reporter", "--parallel"):
        return None
    args = shell.add(step.args, shlex.quote(f"--reporter={reporter('jasmine.cjs', report)}"))
    return step.with_args(*args).with_variables(events.variable(report))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    parts = None if javascript.has_pattern(files) else shell.split(step.args, (), ("--no-color",))
    return step.with_args(*parts.options, *shell.paths(files)) if parts else None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    return javascript.with_load_error(events.parse(reports, root), output, root)
