"""What the owner's formatters and hooks rewrite in the changed files. It costs no builder's round."""

from dataclasses import replace

from remit.checks import hooks, lint
from remit.checks.subject import Subject
from remit.git import changes
from remit.toolchains import linters
from remit.workspace.capture import Capture
from remit.workspace.workspace import workspace


def tidied(subject: Subject) -> str:
    """Returns the change's tree after the formatters and hooks have run."""
    repo = subject.runner.repo
    base = subject.change.base
    for command in lint.commands(subject):
        tree = _formatted(subject, command)
        if not tree:
            continue
        change = changes.describe(repo, base, changes.work_commit(repo, tree, base, "Formatted"))
        if change is None:
            return repo.tree_of(base)
        subject = replace(subject, change=change)
    return hooks.attempt_to_commit(subject).tree if hooks.wanted(subject) else subject.change.tree


def _formatted(subject: Subject, command: str) -> str | None:
    runner = subject.runner
    change = subject.change
    outcome = runner.run(change.head, command)
    files = {edit.path for edit in subject.edits} - subject.hidden_files
    if not outcome.rewrites:
        rewriting = linters.rewriting(command)
        if outcome.green or not rewriting:
            return None
        # Formatting a file that was not formatted before would bury the change.
        files -= lint.files_with_problems_on_the_base(subject, command)
        command = rewriting
    with runner.turn, workspace(runner.spec, change.head) as space:
        capture = Capture(space)
        if capture.set_up():
            return None
        space.shell(command, runner.spec.settings.limits.check_seconds)
        tree = capture.rewrites_of(files)
    return None if tree == change.tree else tree
