"""What the scripts in `reporters/` write: a line of JSON for each test, and for each start and end of a run."""

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from remit.rules.values import Value
from remit.toolchains.runners import reasons
from remit.toolchains.runners.base import Case, Report, Results, TestStatus, merge, relative, tally


class _Run(Value):
    run: Literal["start", "end", "cut"]
    """`cut` says that some tests were never started."""


class _Test(Value):
    file: str | None = None
    titles: list[str]
    """The groups and the test's own title. Empty for a whole file."""
    outcome: TestStatus
    reason: str = ""
    printed: str = ""
    """The standard error of a file that failed."""
    place: list[int] = []
    """Orders the tests that share a title, where they run in a random order."""


_EVENT: TypeAdapter[_Run | _Test] = TypeAdapter(_Run | _Test)


def variable(report: str) -> str:
    """The assignment that tells a script where to write."""
    return f"REMIT_REPORT={shlex.quote(report)}"


def parse(reports: Sequence[Report], root: str) -> Results | None:
    return merge([_parse_report(report.content, root) for report in reports])


def _parse_report(content: bytes, root: str) -> Results:
    runs: Counter[str] = Counter()
    tests = []
    for line in content.splitlines():
        try:
            event = _EVENT.validate_json(line)
        except ValidationError:
            runs["cut"] += 1
            continue
        if isinstance(event, _Run):
            runs[event.run] += 1
        else:
            tests.append(event)
    cases = [_case(test, root) for test in sorted(tests, key=lambda test: test.place)]
    return tally(cases, complete=0 < runs["start"] == runs["end"] and not runs["cut"])


def _case(test: _Test, root: str) -> Case:
    file = relative(test.file, root) if test.file else None
    title = " > ".join(filter(None, test.titles)).replace(f"{root}/", "")
    return Case(
        "::".join(filter(None, (file, title))), test.outcome, file, reasons.of_crash(test.printed) or test.reason
    )
