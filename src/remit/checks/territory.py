"""E8: a seat's change keeps out of the owner's folder, and what it changes outside its plan is shown."""

import re

from remit.checks.subject import Subject
from remit.rules import paths, plans
from remit.rules.values import CheckResult, Status
from remit.rules.words import listed

NAME = "territory"

_MARKER = re.compile(r"^(?:<{7}|>{7}) [0-9a-f]{40}", re.M)


def check(subject: Subject) -> CheckResult:
    change = subject.change
    repo = subject.runner.repo
    seats_files = [path for path in change.files if path not in subject.by_hand]
    if owners := list(filter(plans.is_owners, seats_files)):
        return _result("fail", f"only the owner may change {listed(owners)}", owners)
    if marked := [path for path in subject.conflicts if _MARKER.search(repo.read(change.head, path) or "")]:
        return _result("fail", f"conflict markers remain in {listed(marked)}", marked)
    size = change.added + change.removed
    if subject.max_lines and size > subject.max_lines:
        return _result("fail", f"the diff has {size} lines, and the plan allows {subject.max_lines}", [])
    drift = paths.drift(subject.territory, seats_files) if subject.territory else []
    if drift:
        result = _result("note", f"drift: changes {listed(drift)}, outside the planned paths", drift)
        return result.but(is_caveat=any(map(paths.is_source, drift)))
    return _result("pass", "stays within its paths", [])


def _result(status: Status, detail: str, files: list[str]) -> CheckResult:
    return CheckResult(name=NAME, status=status, detail=detail, paths=tuple(files))
