"""Vitest, through its JSON report, which has Jest's form."""

import shlex
from collections.abc import Sequence

from remit.toolchains.runners import jest, shell
from remit.toolchains.runners.base import Read, Report, Results, merge
from remit.toolchains.runners.shell import Step

_VALUED = {"-c", "--config", "-t", "--testNamePattern", "--environment", "--project", "--reporter", "--pool", "--bail"}
_FLAGS = {"--run", "--coverage", "--globals", "--silent", "--passWithNoTests"}


def matches(step: Step) -> bool:
    return step.program == "vitest" and step.args[:1] not in (("bench",), ("list",), ("typecheck",))


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    if any(word.startswith("--outputFile") for word in step.args):
        return None
    # Naming a reporter turns off the default one, which explains the failures.
    readable = () if shell.has(step.args, "--reporter") else ("--reporter=default",)
    bail = () if shell.has(step.args, "--bail") else ("--bail=0",)
    added = (*readable, "--reporter=json", shlex.quote(f"--outputFile.json={report}"), *bail)
    return step.with_args(*shell.add(step.args, *added))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    verb = ("run",) if step.args[:1] == ("run",) else ()
    parts = shell.split(step.args[len(verb) :], _VALUED, _FLAGS)
    return step.with_args(*verb, *parts.options, *shell.paths(files)) if parts else None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    return merge([jest.parse_report(report.content, root, unfinished="pending") for report in reports])
