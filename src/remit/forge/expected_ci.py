"""The CI that a commit's own files set up for its pull request."""

from remit.forge import workflow_files
from remit.forge.kinds import KINDS
from remit.forge.workflow_files import Proposal
from remit.git.repo import Repo
from remit.rules import pull_services
from remit.rules.pull_values import GITLAB_CI_FILE, ExpectedCi, ForgeKind, Workflow


def of(repo: Repo, commit: str, kind: ForgeKind, proposal: Proposal) -> ExpectedCi:
    files = repo.files(commit)
    found = (workflow_files.read(path, repo.read(commit, path) or "", proposal) for path in _workflows(files, kind))
    workflows = [workflow for workflow in found if workflow]
    if kind == "gitlab" and GITLAB_CI_FILE in files:
        # GitLab keeps no pipeline whose rules leave it without jobs, which looks the same as one that never started.
        workflows.append(Workflow(path=GITLAB_CI_FILE, is_due=True))
    return ExpectedCi(workflows=tuple(workflows), outside_files=tuple(filter(pull_services.set_up_by, files)))


def _workflows(files: list[str], kind: ForgeKind) -> list[str]:
    for folder in KINDS[kind].workflow_folders:
        if inside := [path for path in files if path.startswith(f"{folder}/")]:
            return [path for path in inside if path.rpartition("/")[0] == folder and path.endswith((".yml", ".yaml"))]
    return []
