"""Runs checks in this process, on a change that a test makes in a World."""

from remit import sandbox
from remit.checks.bench import Bench
from remit.checks.subject import Subject
from remit.git import changes
from remit.git.repo import Repo
from remit.rules.settings import Settings
from remit.store.ledger import Ledger
from remit.workspace.site import Site


def subject(world, files, kind="fix", **more):
    """Commits the files. Needs the `checking` fixture, which makes the world's environment this process's."""
    base = world.tip()
    head = world.commit(files)
    repo = Repo.find(world.root)
    site = Site(repo, Settings.model_validate(world.config), sandbox.choose("auto"), base)
    return Subject(Bench(site, Ledger(repo.common / "remit")), changes.describe(repo, base, head), kind, **more)
