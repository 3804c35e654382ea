"""The CI that must have run on a pull request: what the target sets up, and what the change adds to that."""

from collections.abc import Iterable

from remit.forge import workflow_files
from remit.forge.kinds import KINDS
from remit.forge.workflow_files import Proposal
from remit.git import changes
from remit.git.repo import Repo
from remit.jobs.context import Context
from remit.rules import pull_services
from remit.rules.item.pull_request import PullRequest
from remit.rules.pull_values import ExpectedCi, Workflow

MOST_EARLIER_HEADS = 10


def of(context: Context, known: PullRequest, tip: str) -> ExpectedCi:
    workflows = _workflows(context, known, tip)
    added = set(context.change.files).intersection(context.repo.files(known.head))
    earlier = _earlier_heads(context, known) if any(workflow.ignores_the_last_push for workflow in workflows) else []
    return ExpectedCi(
        workflows=tuple(workflows),
        outside_files=tuple(filter(pull_services.set_up_by, sorted(added.union(context.repo.files(tip))))),
        on_the_base=tuple(context.forge.ci(known.base)),
        on_earlier_heads=tuple(tuple(context.forge.ci(commit)) for commit in earlier),
    )


def _workflows(context: Context, known: PullRequest, tip: str) -> list[Workflow]:
    """A change that removes or narrows the target's CI does not thereby pass it."""
    forge = context.forge
    on_the_target = context.repo.files(tip)
    on_the_head = context.repo.files(known.head)
    changed = set(context.change.files)
    proposal = _proposal(context, known)
    workflows = _read(context.repo, tip, proposal, forge.workflows_among(on_the_target))
    for path in changed.intersection(workflows).difference(on_the_head):
        workflows[path] = workflows[path].but(hindrance="this change removes it")
    may_edit_one = any(path.endswith((".yml", ".yaml")) for path in changed)
    edited = [path for path in forge.workflows_among(on_the_head) if path in changed] if may_edit_one else []
    for path, workflow in _read(context.repo, known.head, proposal, edited).items():
        if workflow.is_due or path not in workflows:
            workflows[path] = workflow
    found = list(workflows.values())
    if KINDS[forge.remote.kind].names_a_jobs_file:
        return found
    return [workflow_files.without_shared_names(workflow, found) for workflow in found]


def _proposal(context: Context, known: PullRequest) -> Proposal:
    return Proposal(
        target=context.run.started.target,
        branch=context.item.remote_branch,
        files=context.change.counted_files,
        files_of_the_last_push=[edit.path for edit in changes.edits(context.repo, f"{known.head}^", known.head)],
        is_from_a_fork=context.forge.remote.fork is not None,
    )


def _read(repo: Repo, commit: str, proposal: Proposal, paths: Iterable[str]) -> dict[str, Workflow]:
    found = (workflow_files.read(path, repo.read(commit, path) or "", proposal) for path in paths)
    return {workflow.path: workflow for workflow in found if workflow}


def _earlier_heads(context: Context, known: PullRequest) -> list[str]:
    """Newest first."""
    walk = ("rev-list", "--first-parent", f"--max-count={MOST_EARLIER_HEADS}", f"{known.head}^", f"^{known.base}")
    return context.repo.git(*walk).split()


def has_changed_on_the_target(context: Context, known: PullRequest, tip: str, expected: ExpectedCi) -> bool:
    """Whether the target has CI that the pull request's branch does not have yet, and so cannot have run."""
    files = {*expected.outside_files, *(workflow.path for workflow in expected.workflows if workflow.is_due)}
    return any(edit.path in files for edit in changes.edits(context.repo, known.base, tip))
