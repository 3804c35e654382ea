"""What Remit records of a forge. Every text in here was written by someone else."""

from typing import Literal

from remit.rules.values import Value

ForgeKind = Literal["github", "gitea", "gitlab"]
MergeMethod = Literal["squash", "merge", "rebase"]
CiState = Literal["pending", "success", "failure", "cancelled"]
GITLAB_CI_FILE = ".gitlab-ci.yml"


class Fork(Value):
    """Where branches are pushed, if that is not the repository that gets the pull requests."""

    name: str
    """The git remote."""
    slug: str
    may_write_upstream: bool


class Remote(Value):
    name: str
    """The git remote."""
    kind: ForgeKind
    api: str
    """The root of the API, with no slash at the end."""
    web: str
    """The repository's page."""
    slug: str
    """Such as `team/cart`."""
    fork: Fork | None = None

    @property
    def for_branches(self) -> str:
        """The git remote that gets Remit's branches."""
        return self.fork.name if self.fork else self.name

    @property
    def is_writable(self) -> bool:
        return self.fork is None or self.fork.may_write_upstream

    @property
    def for_receipts(self) -> str:
        return self.name if self.is_writable else self.for_branches


class Comment(Value):
    id: str
    """Unique within its pull request or issue, across all kinds of comment."""
    author: str
    text: str
    thread: str = ""
    """The id of the first comment of its thread on a line. Any other comment is its own thread."""
    path: str = ""
    line: int | None = None


class Issue(Value):
    url: str
    number: int
    title: str
    text: str
    author: str
    comments: tuple[Comment, ...] = ()
    key: str = ""
    """For a ticket of another tracker, such as `PAY-123`. It has no `url` and no `number`."""

    @property
    def name(self) -> str:
        return self.key or str(self.number)

    @property
    def request(self) -> str:
        """How the request of a run for this issue begins."""
        return f"Resolve the issue {self.url or self.key}"


class CiJob(Value):
    name: str
    state: CiState
    """One that was skipped, or was neutral, is a success. One that was cancelled says nothing about the code."""
    description: str = ""
    url: str = ""
    id: str = ""
    """What the forge needs to find its log."""
    is_a_workflow: bool = False
    """It comes from the forge's own CI, and not from another service."""
    workflow: str = ""
    """The file that made it, where the forge says so."""
    app: str = ""
    """The GitHub app that reported it."""
    was_skipped: bool = False


class Workflow(Value):
    """A file that sets up the forge's own CI, and that a pull request can start."""

    path: str
    is_due: bool
    """Its triggers and filters fit this pull request."""
    ignores_the_last_push: bool = False
    """So its run on an earlier push stands."""
    may_skip_its_jobs: bool = False
    """Its jobs are only for some authors, such as a bot."""
    jobs_that_skip_drafts: tuple[str, ...] = ()
    """How their names start. Marking a pull request as ready need not run them again."""
    hindrance: str = ""
    """What is known to keep it from running."""
    status_names: tuple[str, ...] = ()
    """How the names of its jobs start on Gitea, which does not say what file made a job."""

    def made(self, job: CiJob) -> bool:
        if job.workflow:
            return job.workflow == self.path
        return job.is_a_workflow and job.name.lstrip().startswith(self.status_names)


class ExpectedCi(Value):
    """What speaks for CI that has not shown up."""

    workflows: tuple[Workflow, ...] = ()
    outside_files: tuple[str, ...] = ()
    """Those that set up a service outside the forge."""
    on_the_base: tuple[CiJob, ...] = ()
    on_earlier_heads: tuple[tuple[CiJob, ...], ...] = ()
    """Newest first."""


class FailedJob(Value):
    name: str
    log: str
