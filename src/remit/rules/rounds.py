"""G8 and G10: when trying again stops."""

from remit.rules import findings, gates, pulls
from remit.rules.state import Item, Scope

MOST_FAILED_BUILDS = 3
MOST_ATTEMPTS = 2
MOST_PAUSES = 6


def number(item: Item, role: str) -> int:
    """The round that a seat works in."""
    return item.rounds.count if item.rounds.is_open and role != "builder" else item.rounds.count + 1


def blocked_rounds(item: Item) -> int:
    if item.rounds.is_open and gates.blocked(item):
        return item.rounds.blocked + 1
    return item.rounds.blocked


def after_failed_fix(item: Item) -> bool:
    return blocked_rounds(item) >= 2 or item.builds.failed >= 2


def no_more_builds(item: Item) -> str | None:
    if item.pull and item.pull.red and item.pull.ci_fixes > pulls.MOST_CI_FIXES:
        return f"CI still fails after {pulls.MOST_CI_FIXES} fixes"
    if item.builds.failed >= MOST_FAILED_BUILDS:
        cause = f": {item.builds.owed}" if item.builds.owed else ""
        return f"{MOST_FAILED_BUILDS} builds in a row failed{cause}"
    blocked = blocked_rounds(item)
    if blocked < findings.LAST_ROUND or not (item.rounds.is_open and gates.blocked(item)):
        return None
    only_tests = all(finding.claim.missing_test for finding in findings.having(item, "blocks"))
    if blocked == findings.LAST_ROUND and only_tests and not gates.unaccepted_flags(item):
        return None
    return f"the gates blocked {blocked} rounds"


def no_more_attempts(scope: Scope, task: str) -> str | None:
    failures = scope.failures.get(task)
    if not failures:
        return None
    last = failures[-1]
    pauses = sum(failure.kind == "limit" for failure in failures)
    needs_the_owner = last.kind in ("login", "balance", "setup")
    if not needs_the_owner and len(failures) - pauses < MOST_ATTEMPTS and pauses < MOST_PAUSES:
        return None
    if last.kind == "invalid":
        return f"{task} failed: {last.text.rstrip('.')}. If a retry does no better, give the role another agent"
    return f"{task} failed: {last.text}"
