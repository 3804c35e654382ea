"""What to tell an owner who has renamed or deleted the branch that a run lands on."""

import re
import shlex
from collections.abc import Sequence

from remit.git.obstacles import Obstacle
from remit.git.repo import Repo


class TargetGone(Obstacle):
    pass


def gone(repo: Repo, target: str, since: float, seen_at: Sequence[str]) -> TargetGone:
    """The error for a target branch that no longer exists.

    `seen_at` holds commits that it has been at, some of which git may have removed.
    """
    if renamed := _new_name(repo, target, since):
        command = shlex.join(["git", "branch", "-m", renamed, target])
        return TargetGone(f"{target} was renamed to {renamed}. Until the run has landed, undo that with `{command}`")
    newest = repo.git("rev-list", "-1", "--topo-order", "--abbrev-commit", "--ignore-missing", *seen_at)
    command = shlex.join(["git", "branch", target, newest or "HEAD"])
    return TargetGone(f"the branch {target} is gone. Bring it back, for example with `{command}`")


def _new_name(repo: Repo, target: str, since: float) -> str | None:
    """What the branch was renamed to, if it was. A branch takes its reflog along, and git notes each rename."""
    log = repo.git("log", "--walk-reflogs", "--branches", "--no-show-signature", "--date=unix", "--format=%gD %gs")
    rename = rf"^(?:refs/heads/)?(\S+)@\{{(\d+)\}} Branch: renamed refs/heads/{re.escape(target)} to "
    renames = [(int(time), branch) for branch, time in re.findall(rename, log, re.M) if int(time) >= int(since)]
    return max(renames)[1] if renames else None
