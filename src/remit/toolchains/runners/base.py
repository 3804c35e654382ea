"""What the runners have in common."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from remit.rules.values import Value
from remit.toolchains.runners import reasons
from remit.toolchains.runners.shell import Step

Read = Callable[[str], str | None]
"""Gives a file's text at the commit under test, or None if there is no such file."""
TestStatus = Literal["pass", "fail", "skip"]

_WEIGHT: dict[TestStatus, int] = {"skip": 0, "pass": 1, "fail": 2}


class Instrumented(Value):
    command: str
    env: dict[str, str]
    files: dict[str, str] = {}
    """Scripts that the command needs, by their name in the folder of reports."""


class Results(Value):
    tests: dict[str, TestStatus]
    files: dict[str, str]
    """The repository-relative file of each test, where the runner tells it."""
    complete: bool
    """False if the runner stopped early or its totals are missing."""
    reasons: dict[str, str] = {}
    """Why each test failed or was skipped: the error and its message, with no traceback. Empty if it is not told."""

    def complete_only_if(self, condition: bool) -> "Results":
        return self.but(complete=self.complete and condition)


class Case(NamedTuple):
    id: str
    outcome: TestStatus
    file: str | None = None
    reason: str = ""


class Report(NamedTuple):
    """The file set aside for one run of a runner. It stays empty if the runner reports on its output, or dies."""

    content: bytes
    folder: str | None
    """What the runner's paths are relative to, if that is known."""
    beside: Mapping[str, bytes]
    """The files whose names start with the report's and a dot, by the rest of their names."""


class Runner(Protocol):
    def matches(self, step: Step) -> bool: ...

    def folder(self, step: Step, read: Read) -> str | None:
        """What the paths in this step's results will be relative to."""

    def instrument(self, step: Step, read: Read, report: str) -> Step | None:
        """The step, changed to give per-test results, or None to leave it alone and expect nothing of it."""

    def narrow(self, step: Step, read: Read, files: Sequence[str]) -> Step | None:
        """The step for only these files, which are relative to the step's folder."""

    def parse(self, output: str, reports: Sequence[Report], root: str) -> Results | None: ...


def tally(cases: Iterable[Case], complete: bool) -> Results:
    """Collects the cases into results. A repeated id is numbered in the order given: `a`, `a #2`, `a #3`."""
    unique: dict[str, Case] = {}
    seen: Counter[str] = Counter()
    for case in cases:
        test = case.id
        while test in unique:
            seen[case.id] += 1
            test = f"{case.id} #{seen[case.id] + 1}"
        unique[test] = case
    return Results(
        tests={test: case.outcome for test, case in unique.items()},
        files={test: case.file for test, case in unique.items() if case.file},
        reasons={test: reasons.shorten(case.reason) for test, case in unique.items() if case.outcome != "pass"},
        complete=complete,
    )


def without_parameters(test: str) -> str:
    """The id that all cases of a parametrised test share: `test_adds` for `test_adds[1-2]`."""
    return test.partition("[")[0]


def status_of(*, failed: bool, skipped: bool) -> TestStatus:
    """A test that is skipped, or expected to fail, is no failure."""
    if skipped:
        return "skip"
    return "fail" if failed else "pass"


def once_each(cases: Iterable[Case]) -> list[Case]:
    """Merges the mentions of each test, for a runner whose ids are unique. The worst outcome wins."""
    mentions: dict[str, list[Case]] = {}
    for case in cases:
        mentions.setdefault(case.id, []).append(case)
    merged = []
    for same in mentions.values():
        worst = max(same, key=lambda case: _WEIGHT[case.outcome])
        told = [case.reason for case in same if case.reason and case.outcome == worst.outcome]
        merged.append(worst._replace(reason=reasons.several(told) if worst.outcome == "fail" else worst.reason))
    return merged


def merge(parts: Sequence[Results]) -> Results | None:
    if len(parts) < 2:
        return parts[0] if parts else None
    cases = []
    for part in parts:
        for test, outcome in part.tests.items():
            cases.append(Case(test, outcome, part.files.get(test), part.reasons.get(test, "")))
    return tally(cases, all(part.complete for part in parts))


def reporter(name: str, report: str) -> str:
    """Where the command will find one of the scripts in `reporters/`."""
    return f"{posixpath.dirname(report)}/{name}"


def join(folder: str, *paths: str) -> str:
    return posixpath.normpath(posixpath.join(folder, *paths))


def relative(path: str, root: str) -> str | None:
    """The path inside the repository, or None if it leads out."""
    inside = posixpath.relpath(join(root, path), root)
    return None if inside.split("/")[0] == ".." else inside


def only_folder(reports: Sequence[Report]) -> str | None:
    """Returns the reports' folder if all have the same one, since output does not say which step printed it."""
    folders = {report.folder for report in reports}
    return folders.pop() if len(folders) == 1 else None
