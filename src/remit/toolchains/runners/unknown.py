"""A command that hides its runner, such as `make check`: its output counts only if the totals bear it out."""

import re

from remit.toolchains.runners import tap
from remit.toolchains.runners.base import Case, Results, TestStatus, tally

_AUTOMAKE = re.compile(r"^(PASS|XFAIL|SKIP|FAIL|XPASS|ERROR): (\S.*)$", re.M)
_AUTOMAKE_TOTAL = re.compile(r"^# TOTAL: +(\d{1,9})$", re.M)
_OUTCOMES: dict[str, TestStatus] = {"PASS": "pass", "XFAIL": "skip", "SKIP": "skip"}
_MAKE_STOPPED = re.compile(r"^g?make(?:\[\d+\])?: \*\*\* (.*)", re.M)


def parse(output: str) -> Results | None:
    return _automake(output) or _tap(output)


def _automake(output: str) -> Results | None:
    results = _AUTOMAKE.findall(output)
    if not results or len(results) != sum(map(int, _AUTOMAKE_TOTAL.findall(output))):
        return None
    cases = []
    for word, text in results:
        # With its TAP driver, a line is `a.test 2 - title # SKIP why`.
        name, _, comment = text.partition(" # ")
        cases.append(Case(re.sub(r" \d+ - ", "::", name, count=1), _OUTCOMES.get(word, "fail"), None, comment or word))
    # A failure in one folder keeps make from the next, and one in another target from these tests.
    stops = _MAKE_STOPPED.findall(output)
    return tally(
        cases, complete=all(re.search(r"(?:test-suite\.log|check(?:-TESTS|-am)?)\] Error", stop) for stop in stops)
    )


def _tap(output: str) -> Results | None:
    points = tap.points(output)
    if not points or not tap.is_whole(output, points):
        return None
    cases = [Case(point.title, point.outcome, None, point.reason) for point in points]
    # There is no telling what make would have run after the program that failed.
    return tally(cases, complete=not _MAKE_STOPPED.search(output))
