"""What Remit records of a forge. Every text in here was written by someone else."""

from typing import Literal

from remit.rules.values import Value

ForgeKind = Literal["github", "gitea"]
MergeMethod = Literal["squash", "merge", "rebase"]
CiState = Literal["pending", "success", "failure", "cancelled"]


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


class CiJob(Value):
    name: str
    state: CiState
    """One that was skipped, or was neutral, is a success. One that was cancelled says nothing about the code."""
    description: str = ""
    url: str = ""
    id: str = ""
    """What the forge needs to find its log."""
    is_a_workflow: bool = False
    """It comes from GitHub Actions."""


class FailedJob(Value):
    name: str
    log: str
