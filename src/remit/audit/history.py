"""What has changed lately."""

import time
from dataclasses import dataclass

from remit.audit.tree import Tree
from remit.git.repo import Repo, names

_DIFF = ("-z", "--name-status", "-M", "--diff-filter=AMRT", "--ignore-submodules")


@dataclass(frozen=True)
class Step:
    """A commit, with all that it merged, or the changes that are not committed yet."""

    commit: str | None
    parent: str | None
    files: dict[str, str]
    """Each file that was added or changed, with the name that it had before."""


@dataclass(frozen=True)
class Recent:
    days: int
    steps: tuple[Step, ...] = ()
    """Newest first."""
    start: str = ""
    """The last commit before these days, or else the first of all."""
    unknown: str = ""
    """Why the history cannot say."""


def recent(tree: Tree, days: int) -> Recent:
    repo = tree.repo
    if (head := repo.commit_at("HEAD")) is None:
        return Recent(days, unknown="there are no commits yet")
    chain = [line.split() for line in repo.git("rev-list", "--first-parent", "--timestamp", head, "--").splitlines()]
    commits = [commit for _, commit in chain]
    now = time.time()
    # One commit with a wrong old date must not hide the recent ones below it.
    count = max((index + 1 for index, (at, _) in enumerate(chain) if (now - int(at)) / 86400 <= days), default=0)
    if count == len(commits) and repo.git("rev-parse", "--is-shallow-repository") == "true":
        return Recent(days, unknown="this shallow clone ends too soon; fetch the rest with: git fetch --unshallow")
    new = {path: path for path in tree.files if path not in tree.tracked}
    steps = [Step(None, head, _changed(repo, "diff", *_DIFF, head, "--") | new)]
    for commit, parent in zip(commits[:count], [*commits[1:], None], strict=False):
        files = _changed(repo, "diff-tree", "-r", "--no-commit-id", *_DIFF, parent or "--root", commit)
        steps.append(Step(commit, parent, files))
    return Recent(days, tuple(steps), commits[min(count, len(commits) - 1)])


def _changed(repo: Repo, *command: str) -> dict[str, str]:
    files = {}
    fields = iter(names(repo.raw(*command)))
    for status in fields:
        old = next(fields)
        files[next(fields) if status.startswith("R") else old] = old
    return files


def removed(repo: Repo) -> set[str]:
    """Every file that has been deleted or moved, as far as this clone knows."""
    gone = set(names(repo.raw("ls-files", "-z")))
    if head := repo.commit_at("HEAD"):
        log = ("log", "-z", "--format=", "--no-show-signature", "--name-only", "--no-renames", "--diff-filter=D")
        gone |= {*names(repo.raw(*log, head, "--")), *repo.files(head)}
    return {path for path in gone if not (repo.root / path).exists()}
