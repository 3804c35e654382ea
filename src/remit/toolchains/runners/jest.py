"""Jest, through its JSON report."""

import shlex
from collections.abc import Sequence

from pydantic import Field, ValidationError

from remit.rules.values import Value
from remit.toolchains.runners import excerpts, reasons, shell
from remit.toolchains.runners.base import Case, Read, Report, Results, TestStatus, merge, relative, tally
from remit.toolchains.runners.shell import Step

_VALUED = {"-c", "--config", "-t", "--testNamePattern", "-w", "--maxWorkers", "--env", "--testTimeout"}
_FLAGS = {"--ci", "--coverage", "-i", "--runInBand", "--verbose", "--silent", "--passWithNoTests", "--forceExit"}
_OUTCOMES: dict[str, TestStatus] = {"passed": "pass", "failed": "fail"}


class _Test(Value):
    groups: list[str] = Field(alias="ancestorTitles")
    title: str
    status: str
    failures: list[str] | None = Field(None, alias="failureMessages")


class _File(Value):
    name: str
    status: str
    message: str = ""
    tests: list[_Test] = Field(alias="assertionResults")


class _Run(Value):
    files: list[_File] = Field(alias="testResults")
    interrupted: bool = Field(False, alias="wasInterrupted")


def matches(step: Step) -> bool:
    return step.program == "jest" or (step.program == "react-scripts" and step.args[:1] == ("test",))


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    if shell.has(step.args, "--json", "--outputFile"):
        return None
    # Jest exits without a report when it bails. Given twice, the option becomes a list, which no count reaches.
    return step.with_args(*shell.add(step.args, "--json", shlex.quote(f"--outputFile={report}"), "--bail=0"))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    verb = step.args[:1] if step.program == "react-scripts" else ()
    parts = shell.split(step.args[len(verb) :], _VALUED, _FLAGS)
    return step.with_args(*verb, *parts.options, "--runTestsByPath", *shell.paths(files)) if parts else None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    return merge([parse_report(report.content, root) for report in reports])


def parse_report(content: bytes, root: str, unfinished: str | None = None) -> Results:
    """`unfinished` is the status, if there is one, of a test that the run never got to."""
    try:
        run = _Run.model_validate_json(content)
    except ValidationError:
        return tally([], complete=False)
    cases = []
    for file in run.files:
        path = relative(file.name, root)
        for test in file.tests:
            title = " > ".join(filter(None, (*test.groups, test.title))).replace(f"{root}/", "")
            reason = reasons.several(test.failures or [])
            cases.append(Case(f"{path or file.name}::{title}", _OUTCOMES.get(test.status, "skip"), path, reason))
        if file.status == "failed" and all(test.status != "failed" for test in file.tests):
            cases.append(
                Case(path or file.name, "fail", path, reasons.of_crash(excerpts.plain(file.message)) or file.message)
            )
    cut = any(test.status == unfinished for file in run.files for test in file.tests)
    return tally(cases, complete=not (run.interrupted or cut))
