"""An item's pull request, as Remit last saw it."""

from dataclasses import dataclass, field

from remit.rules.facts import Observed
from remit.rules.pull_values import Comment, FailedJob


@dataclass
class PullRequest:
    number: int
    url: str
    head: str
    pushed_at: float
    """When its head was pushed, or when it was merged."""
    active_at: float
    first_builds: int
    author: str = ""
    """An app's token cannot ask who it is, so this is how Remit knows its own comments."""
    vouched: str | None = None
    """The change that the head holds, once it has passed."""
    base: str = ""
    files: tuple[str, ...] = ()
    evidence: str = ""
    same_change: list[str] = field(default_factory=list)
    """The heads whose approvals still count."""
    amendments: int = 0
    """How many of the item's amendments the head holds."""
    overtaken: str | None = None
    must_update: bool = False
    seen: Observed | None = None
    activity: str = ""
    known: dict[str, Comment] = field(default_factory=dict)
    unanswered: list[Comment] = field(default_factory=list)
    fixes: list[tuple[Comment, str]] = field(default_factory=list)
    fenced: bool = False
    """A fix is under way that only a reviewer has asked for."""
    replies: list[tuple[Comment, str]] = field(default_factory=list)
    posted: str = ""
    red: tuple[FailedJob, ...] = ()
    red_in_the_queue: bool = False
    ci_fixes: int = 0
    ci_tried: set[str] = field(default_factory=set)
    queued_head: str | None = None
    """The head that was seen in the merge queue. It does not join again after a person has taken it out."""
    was_ejected: bool = False
    closed: bool = False
    may_replace: bool = False
    merged: str | None = None
    settled: bool = False
