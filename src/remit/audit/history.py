"""What has changed lately."""

import time
from dataclasses import dataclass

from remit.audit.tree import Tree
from remit.git.repo import Repo, names

_DIFF = ("-z", "--name-status", "-M", "--diff-filter=AMRT", "--ignore-submodules")
_SECONDS_PER_DAY = 86400


@dataclass(frozen=True)
class Revision:
    """A commit, with all that it merged, or the changes that are not committed yet."""

    commit: str | None
    parent: str | None
    files: dict[str, str]
    """Each file that was added or changed, with the name that it had before."""


@dataclass(frozen=True)
class Recent:
    days: int
    revisions: tuple[Revision, ...] = ()
    """Newest first."""
    start: str = ""
    """The last commit before these days, or else the first of all."""
    why_unknown: str = ""
    """Set if the history cannot tell what changed in these days."""


def recent(tree: Tree, days: int) -> Recent:
    repo = tree.repo
    head = repo.commit_at("HEAD")
    if head is None:
        return Recent(days, why_unknown="there are no commits yet")
    now = time.time()
    commits: list[str] = []
    recent_count = 0
    for line in repo.git("rev-list", "--first-parent", "--timestamp", head, "--").splitlines():
        timestamp, commit = line.split()
        commits.append(commit)
        # One commit with a wrong old date must not hide the recent ones below it.
        if (now - int(timestamp)) / _SECONDS_PER_DAY <= days:
            recent_count = len(commits)
    if recent_count == len(commits) and repo.git("rev-parse", "--is-shallow-repository") == "true":
        return Recent(
            days, why_unknown="this shallow clone lacks older commits; fetch them with: git fetch --unshallow"
        )

    untracked = {path: path for path in tree.files if path not in tree.tracked}
    revisions = [Revision(None, head, _changed(repo, "diff", *_DIFF, head, "--") | untracked)]
    for commit, parent in zip(commits[:recent_count], [*commits[1:], None], strict=False):
        files = _changed(repo, "diff-tree", "-r", "--no-commit-id", *_DIFF, parent or "--root", commit)
        revisions.append(Revision(commit, parent, files))
    return Recent(days, tuple(revisions), commits[min(recent_count, len(commits) - 1)])


def _changed(repo: Repo, *command: str) -> dict[str, str]:
    files = {}
    fields = iter(names(repo.raw(*command)))
    for status in fields:
        old = next(fields)
        new = next(fields) if status.startswith("R") else old
        files[new] = old
    return files


def removed(repo: Repo) -> set[str]:
    """Every file that has been deleted or moved, as far as this clone knows."""
    gone = set(names(repo.raw("ls-files", "-z")))
    if head := repo.commit_at("HEAD"):
        log = ("log", "-z", "--format=", "--no-show-signature", "--name-only", "--no-renames", "--diff-filter=D")
        gone |= {*names(repo.raw(*log, head, "--")), *repo.files(head)}
    return {path for path in gone if not (repo.root / path).exists()}
