"""What has been tried for an item, across all its candidates. `rounds` says when trying stops."""

from collections import Counter
from dataclasses import dataclass, field

from remit.rules.facts import Reviewed
from remit.rules.replies import BuilderReply


@dataclass
class Builds:
    replies: list[BuilderReply] = field(default_factory=list)
    owed: str | None = "nothing has been built yet"
    """Why the builder must work before anything is judged."""
    gave_up: bool = False
    unchanged: bool = False
    """The last build left the change as it was."""
    failed: int = 0
    """How many builds in a row have failed, since the last retry."""
    awaits_checks: bool = False
    """The next checks say whether the last build has failed."""
    last_failed_checks: frozenset[str] = frozenset()
    """The names of the checks that failed when they last ran, on whichever change."""
    conflicts: tuple[str, ...] = ()
    """The files that have ever held conflict markers."""
    message: str | None = None
    """The latest commit message that a builder wrote for the whole item."""
    message_is_stale: bool = False
    """The owner has amended the request since the message was written."""
    stashes: tuple[str, ...] = ()
    """What the last builder left outside its change."""
    left_out: tuple[str, ...] = ()
    earlier_work: str | None = None
    """The commit of the item that this one was split off."""
    by_hand: tuple[str, str] | None = None
    """The commits before and after the owner's edits, until a builder has been told of them."""


@dataclass
class Rounds:
    count: int = 0
    is_open: bool = False
    blocked: int = 0
    """How many closed rounds the gates have blocked, since the last retry."""
    blocked_changes: set[str] = field(default_factory=set)
    blockers: frozenset[str] = frozenset()
    """The gates that blocked the last closed round. They are the first to see the fix."""
    ever_blocked: bool = False
    has_contrarian: bool = False
    reviews: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How many reviews there were, by gate and model. A seat that gave no verdict made no review."""
    last_reviews: dict[str, Reviewed] = field(default_factory=dict)
    """Each gate's latest review, of whichever change. It is history for the gate's next brief, and no evidence."""
    rebuttals: dict[str, str] = field(default_factory=dict)
    """The builder's rebuttals by gap, until the gate has heard them."""


@dataclass
class HeldOut:
    """What has become of the plan's examples. Each is known by its probe."""

    tried_on_the_base: bool = False
    shown: set[str] = field(default_factory=set)
    """The examples that a builder has been shown."""
    referred: set[str] = field(default_factory=set)
    """The examples that a builder disputed, and that went to the lead."""
    lead_saw_broken: bool = False


@dataclass
class Rethinks:
    due: str | None = None
    """Why the lead must look at the item before anyone goes on."""
    count: int = 0
    size_was_seen: bool = False
    """A diff past the size limit goes to the lead only once."""
    advice: list[str] = field(default_factory=list)
    is_private: bool = False
    """What is due concerns only examples that no builder has seen, so the lead's answer is no advice for one."""
