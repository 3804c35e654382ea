"""What Remit needs of a forge. Lists are whole, however many pages they take."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol

from remit.errors import Refusal
from remit.rules.pull_values import CiJob, CiState, Comment, Issue, MergeMethod, Remote
from remit.rules.values import Value
from remit.rules.words import listed

STATUS = "remit"
"""The name of Remit's own commit status."""
TRY_LATER = "Try again later."
MOST_LOG_BYTES = 200_000

Verdict = Literal["approved", "changes"]


class Unavailable(Refusal):
    """A failure that may pass: the network, a server error or a rate limit.

    A write may or may not have been carried out.
    """

    def __init__(self, cause: str, until: float | None = None, fix: str = TRY_LATER) -> None:
        super().__init__(cause, fix)
        self.until = until


class Denied(Refusal):
    """A 4xx answer, which repeating will not change."""

    def __init__(self, status: int, said: str, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.status = status
        self.said = said


class NoSuchLabels(Refusal):
    def __init__(self, web: str, names: Sequence[str]) -> None:
        super().__init__(f"{web} has no label {listed(names)}.", "Make it there, or mend labels under [forge].")


def worst_of_each_name(jobs: Iterable[CiJob], worst_last: Sequence[CiState]) -> list[CiJob]:
    """One job for each name in each workflow, sorted by name. A job that was skipped gives way to any other."""
    ranked = sorted(jobs, key=lambda job: (not job.was_skipped, worst_last.index(job.state)))
    worst = {(job.name, job.workflow): job for job in ranked}
    return [worst[key] for key in sorted(worst)]


class Pull(Value):
    number: int
    url: str
    state: Literal["open", "closed", "merged"]
    title: str
    author: str
    head: str
    """The commit."""
    base_branch: str
    mergeable: bool | None
    """None while the forge is still working it out."""
    behind: bool = False
    """The base's protection wants the branch brought up to date first."""
    draft: bool = False
    merge_commit: str | None = None
    """Only once it is merged: the commit that the base branch was moved to."""
    requested: tuple[str, ...] = ()
    """Users, and teams as `org/team`, whose review is asked for."""


class LineComment(Value):
    path: str
    line: int
    """In the head's version of the file, and within a hunk of the diff."""
    text: str


class Repository(Value):
    can_push: bool
    parent: str | None
    """The slug of the repository that it is a fork of."""


class Intent(Value):
    """What a run is going to ask of the forge."""

    target: str
    tip: str
    """The target's commit."""
    branch: str
    """A name like those that the run will push. Empty if the name needs no check."""
    merge_method: MergeMethod | None
    """None if a person merges."""
    labels: tuple[str, ...] = ()
    pushes_with_the_token: bool = True
    """Over ssh, the owner's own key pushes."""
    changes_workflows: bool = False
    """The run is known to change a file in `.github/workflows`."""


class Ejection(Value):
    reason: str
    commit: str | None
    """The queue's trial merge, for which `ci` gives the jobs."""


class Queue(Value):
    """Where a pull request stands with its base's merge queue."""

    position: int | None
    """From 1. None while it is not in the queue."""
    ejection: Ejection | None = None
    """Why the pull request last left the queue."""


class Forge(Protocol):
    remote: Remote

    def me(self) -> str:
        """The login that the token acts as."""

    def require_push(self) -> None:
        """Refuse, with the fix, if the token is bad or is known to be unable to write to the repository."""

    def repository(self) -> Repository: ...

    def require_able(self, intent: Intent) -> list[str]:
        """Refuse, with the fix, whatever the token or the repository's settings would refuse later: opening pull
        requests, reading CI, the labels, the way of merging. Changes nothing. Returns warnings."""

    def issue(self, number: int) -> Issue: ...

    def pulls_from(self, branch: str, base: str) -> list[Pull]:
        """The pull requests from this branch, which is in `remote.fork` if there is one, newest first.
        Closed ones are listed too, though a forge may leave out old ones."""

    def open_pull(self, branch: str, base: str, title: str, text: str, *, draft: bool = False) -> Pull: ...

    def label(self, number: int, labels: Sequence[str]) -> None:
        """Adds the labels that the pull request lacks, and removes none."""

    def pull(self, number: int) -> Pull: ...

    def recent_authors(self, paths: Sequence[str], commit: str) -> list[str]:
        """The logins of people, not bots, who last changed these files, the most frequent first."""

    def request_reviews(self, number: int, names: Sequence[str]) -> list[str]:
        """Users, and teams as `org/team`. Returns the names that the forge accepted; the others are skipped."""

    def comments(self, number: int) -> list[Comment]:
        """The conversation, the texts of submitted reviews, and comments on lines; oldest first."""

    def verdicts(self, number: int, commits: Sequence[str]) -> dict[str, Verdict]:
        """Each reviewer's latest verdict, unless it was dismissed. Only approvals of these commits count."""

    def comment(self, number: int, text: str) -> None: ...

    def edit(self, comment: Comment, text: str) -> None:
        """Works only on a comment in the conversation, such as `comment` makes."""

    def reply(self, number: int, to: Comment, text: str) -> None:
        """Answers a comment, in its thread if it is on a line, and else in the conversation.

        `comments` then lists the reply.
        """

    def review(self, number: int, commit: str, text: str, lines: Sequence[LineComment]) -> None:
        """Posts one review that neither approves nor rejects."""

    def set_status(self, commit: str, state: CiState, description: str) -> None: ...

    def ci(self, commit: str) -> list[CiJob]:
        """The latest result of each job or status, without Remit's own. A run that has no jobs, because it waits or
        could not start, stands as one job."""

    def workflows_among(self, files: Sequence[str]) -> list[str]:
        """Of a commit's files, those that the forge's own CI runs, without any that a person has turned off."""

    def log(self, job: CiJob) -> str:
        """The end of the job's output, or else its description. The job's `url` is never fetched."""

    def merge(self, number: int, commit: str, method: MergeMethod, title: str, text: str) -> str | None:
        """Merge only if the head is still this commit, and only as far as protection lets someone who cannot bypass
        it. Returns why not, for the owner, or None once it is merged."""

    def queue(self, number: int) -> Queue | None:
        """Where the pull request stands with its base's merge queue, or None if the base has none."""

    def join_queue(self, number: int, commit: str) -> str | None:
        """Joins the merge queue if the head is still this commit. Returns None, or for the owner why it could not."""

    def leave_queue(self, number: int) -> None:
        """Does nothing if the pull request is not in the queue."""
