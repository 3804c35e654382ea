"""The Test Anything Protocol, which several runners print."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from remit.toolchains.runners.base import TestStatus, status_of

_POINT = re.compile(r"( *)(not )?ok(?: \d+|(?= -)|$)(?: -)? ?(.*)")
_DIRECTIVE = re.compile(r"(?:^|\s)# *(skip|todo)\S* *(.*)", re.I)
_PLAN = re.compile(r"^1\.\.(\d{1,9})\b", re.M)
_SUBTEST = re.compile(r"( *)# Subtest: (.*)")
_REASON_KEYS = ("name", "error", "message", "operator", "expected", "actual", "details", "diff")
_PLACE = re.compile(
    r"\(in test file|\(from function| in test file|`.*' failed|Failed test|at .* line \d|Looks like you"
)


class Point(NamedTuple):
    """One `ok` or `not ok` line."""

    titles: tuple[str, ...]
    """The subtests that hold it, and then its own description."""
    outcome: TestStatus
    details: list[str]
    """The lines up to the next point or subtest."""
    skip_reason: str

    @property
    def title(self) -> str:
        return " > ".join(title or "(no title)" for title in self.titles)

    @property
    def reason(self) -> str:
        return reason(self.details) if self.outcome == "fail" else self.skip_reason


def points(text: str) -> list[Point]:
    parsed: list[Point] = []
    groups: list[tuple[int, str]] = []
    details: list[str] = []
    yaml_end = ""
    for line in text.split("\n"):
        if yaml_end:
            details.append(line)
            if line == yaml_end:
                yaml_end = ""
        elif subtest := _SUBTEST.fullmatch(line):
            depth = len(subtest[1])
            groups = [group for group in groups if group[0] < depth]
            groups.append((depth, subtest[2]))
            details = []
        elif point := _POINT.fullmatch(line):
            groups = [group for group in groups if group[0] < len(point[1])]
            directive = _DIRECTIVE.search(point[3])
            title = point[3][: directive.start()] if directive else re.sub(r" # time=\S+$", "", point[3])
            outcome = status_of(failed=bool(point[2]), skipped=bool(directive))
            details = []
            titles = (*(name for _, name in groups), title.strip())
            parsed.append(Point(titles, outcome, details, directive[2] if directive else ""))
        else:
            if parsed and not details and line.startswith(" ") and line.strip() == "---":
                yaml_end = line.replace("---", "...")
            details.append(line)
    return parsed


def is_whole(text: str, parsed: Sequence[Point], runs: int = 1) -> bool:
    """Whether each run printed a plan, and as many points as it planned."""
    plans = [int(count) for count in _PLAN.findall(text)]
    ran = sum(len(point.titles) == 1 for point in parsed)
    return len(plans) >= runs and sum(plans) == ran and not re.search(r"^ *Bail out!", text, re.M)


def reason(details: Sequence[str]) -> str:
    """The fields of a point's YAML block that describe the error, or else its comments."""
    fields = [line for line in details if line.strip() not in ("", "---")]
    if not any(line.strip() == "..." for line in fields):
        comments = [line.strip().removeprefix("#").strip() for line in fields if line.lstrip().startswith("#")]
        return "\n".join(comment for comment in comments if not _PLACE.match(comment))
    indent = len(fields[0]) - len(fields[0].lstrip())
    kept = []
    wanted = False
    for line in fields:
        if line.strip() == "...":
            break
        if not line[indent:].startswith(" "):
            wanted = line[indent:].partition(":")[0] in _REASON_KEYS
        if wanted:
            kept.append(re.sub(r" \|-?$", "", line))
    return "\n".join(kept)
