"""Runs checks in this process, on a change that a test makes in a World."""

from remit import sandbox
from remit.checks.command_runner import CommandRunner
from remit.checks.subject import Subject
from remit.git import changes
from remit.git.repo import Repo
from remit.rules.settings import Settings
from remit.store.ledger import Ledger
from remit.workspace.spec import WorkspaceSpec


def subject(world, files, kind="fix", **more):
    """Commits the files. Needs the `checking` fixture, which makes the world's environment this process's."""
    base = world.tip()
    head = world.commit(files)
    repo = Repo.find(world.root)
    spec = WorkspaceSpec(repo, Settings.model_validate(world.config), sandbox.choose("auto"), base)
    return Subject(CommandRunner(spec, Ledger(repo.common / "remit")), changes.describe(repo, base, head), kind, **more)
