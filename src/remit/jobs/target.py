"""Where a run's target stands in this clone."""

from remit.git import target
from remit.git.repo import Repo
from remit.rules.state import Run


def local_tip(repo: Repo, run: Run) -> str:
    """Raises TargetGone."""
    if tip := repo.tip(run.started.target):
        return tip
    items = list(run.items.values())
    bases = [item.change.base for item in items if item.change]
    landed = [item.landed.commit for item in items if item.landed]
    raise target.gone(repo, run.started.target, run.at, [run.started.base, *bases, *landed])
