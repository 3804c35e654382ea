"""Running the audit, and saying when it is due."""

from contextlib import suppress
from datetime import UTC, datetime

from remit.app.starting.preflight import Line
from remit.app.upkeep import last_done
from remit.audit import all as checks
from remit.audit.tree import Tree
from remit.git.repo import Repo

AUDIT = last_done.Chore("Audit", "remit audit", every_days=31)


def run(repo: Repo, days: int) -> list[checks.Result]:
    results = checks.run(repo, days)
    # CI may mount the repository read-only, and has no use for a reminder.
    with suppress(OSError):
        last_done.record(repo, AUDIT)
    return results


def reminder(repo: Repo) -> Line | None:
    """When the audit was last done, or None if the repository has no project docs."""
    tree = Tree(repo)
    if not tree.pages:
        return None
    head = repo.commit_at("HEAD")
    commits = repo.git("rev-list", "--timestamp", head, "--", tree.layout.folder).splitlines() if head else []
    written = datetime.fromtimestamp(int(commits[-1].split()[0]), UTC) if commits else datetime.now(UTC)
    return last_done.reminder(repo, AUDIT, needed_since=written.date())
