"""One change, with all that is known of it. A new change is a new candidate, and starts with nothing."""

from dataclasses import dataclass, field

from remit.rules.facts import SeatEnded
from remit.rules.item.evidence import Checks, Retest, Verdict
from remit.rules.values import Change


@dataclass(frozen=True)
class BySeat:
    seat: SeatEnded | None


@dataclass(frozen=True)
class FromCommit:
    """A change that was supplied as a commit, and not made by a builder."""

    commit: str
    edited: tuple[str, ...] = ()
    """The files in it that are no builder's work."""
    is_revert: bool = False
    """It is the revert that `undo` worked out, and nobody has touched it."""


Origin = BySeat | FromCommit


@dataclass(frozen=True)
class Waiver:
    why: str
    failures: frozenset[str]
    """The failures that the owner saw. Any other is a new gap."""


@dataclass
class Candidate:
    change: Change
    """The change on its newest base. The same diff on another base is the same candidate."""
    origin: Origin
    is_tidied: bool = False
    """The owner's hooks have rewritten it once. One that writes the time would never be done."""
    checks: Checks | None = None
    retest: Retest | None = None
    """A test on top of the merge queue. It is no evidence until the change is on the tip that it was made for."""
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """Each gate's verdict, by the gate's name."""
    waivers: dict[str, Waiver] = field(default_factory=dict)
    """The owner's waivers, by the gap's id."""
    probes_returned: set[str] = field(default_factory=set)
    """The gates that have had their chance to mend a broken probe."""
