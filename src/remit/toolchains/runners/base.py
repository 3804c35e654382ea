"""What the runners have in common."""

import posixpath
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, Protocol

from remit.rules.values import Value
from remit.toolchains.runners.shell import Step, Words

Read = Callable[[str], str | None]
"""Gives a file's text at the commit under test, or None if there is no such file."""
Outcome = Literal["pass", "fail", "skip"]

_WEIGHT: dict[Outcome, int] = {"skip": 0, "pass": 1, "fail": 2}


class Instrumented(Value):
    command: str
    env: dict[str, str]
    files: dict[str, str] = {}
    """Scripts that the command needs, by their name in the folder of reports."""


class Results(Value):
    tests: dict[str, Outcome]
    files: dict[str, str]
    """The repository-relative file of each test, where the runner tells it."""
    complete: bool
    """False if the runner stopped early or its totals are missing."""
    reasons: dict[str, str] = {}
    """Why a test failed or was skipped, where the runner tells it: the error and its message, with no traceback."""


class Case(NamedTuple):
    id: str
    outcome: Outcome
    file: str | None = None


class Report(NamedTuple):
    """The file set aside for one run of a runner. It stays empty if the runner reports on its output, or dies."""

    content: bytes
    folder: str | None
    """What the runner's paths are relative to, if that is known."""


class Runner(Protocol):
    def matches(self, step: Step) -> bool: ...

    def folder(self, step: Step, read: Read) -> str | None:
        """What the paths in this step's results will be relative to."""

    def instrument(self, step: Step, read: Read, report: str) -> Words | None:
        """The step's new arguments, or None to leave it alone and expect nothing of it."""

    def narrow(self, step: Step, read: Read, files: Sequence[str]) -> Step | None:
        """The step for only these files, which are relative to the step's folder."""

    def parse(self, output: str, reports: Sequence[Report], root: str) -> Results | None: ...


def tally(cases: Iterable[Case], complete: bool) -> Results:
    tests: dict[str, Outcome] = {}
    files: dict[str, str] = {}
    for case in cases:
        if case.id not in tests or _WEIGHT[case.outcome] > _WEIGHT[tests[case.id]]:
            tests[case.id] = case.outcome
        if case.file:
            files[case.id] = case.file
    return Results(tests=tests, files=files, complete=complete)


def merge(parts: Sequence[Results]) -> Results | None:
    cases = (Case(test, outcome, part.files.get(test)) for part in parts for test, outcome in part.tests.items())
    return tally(cases, all(part.complete for part in parts)) if parts else None


def join(folder: str, *paths: str) -> str:
    return posixpath.normpath(posixpath.join(folder, *paths))


def relative(path: str, root: str) -> str | None:
    """The path inside the repository, or None if it leads out."""
    inside = posixpath.relpath(join(root, path), root)
    return None if inside.split("/")[0] == ".." else inside


def only_folder(reports: Sequence[Report]) -> str | None:
    """Output does not say which step printed it, so its paths can be placed only if all steps agree."""
    folders = {report.folder for report in reports}
    return folders.pop() if len(folders) == 1 else None
