"""Results, each with the tree and the terms that produced it. They are looked up by those, so none can be stale."""

from dataclasses import dataclass
from typing import NamedTuple

from remit.rules.facts import Probed, Retested, Reviewed, SeatEnded
from remit.rules.replies import Example, Rename
from remit.rules.settings import Destructive, Gate, Project, Sandbox
from remit.rules.values import CheckResult, Kind, Wording


class Surroundings(NamedTuple):
    """Where any command runs."""

    setup: str | None
    env: dict[str, str]
    copied: tuple[str, ...]
    services: tuple[int, ...]
    sandbox: Sandbox
    environment: int
    """How often what the owner has installed was found changed."""


class CheckTerms(NamedTuple):
    """All that the checks are told beside the change."""

    surroundings: Surroundings
    commands: Project
    destructive: Destructive
    check_seconds: float
    mutant_seconds: float
    behaviour_seconds: float
    kind: Kind
    inferred: bool
    untestable: str | None
    accept: tuple[str, ...]
    examples: tuple[Example, ...]
    renames: tuple[Rename, ...]
    territory: tuple[str, ...]
    by_hand: tuple[str, ...]
    conflicts: tuple[str, ...]
    max_lines: int | None
    lands: bool
    reverts: bool


class ReviewTerms(NamedTuple):
    """What the gates judge a change against."""

    times_told: int
    kind: Kind
    delivers: str
    notes: str
    accept: tuple[str, ...]
    standards: str
    charters: dict[str, str]
    own_gates: dict[str, Gate]


@dataclass(frozen=True)
class Checks:
    head: str
    """The work commit, which stands for one tree on one base."""
    terms: CheckTerms
    results: tuple[CheckResult, ...]
    sandbox: str
    environment: str
    wording: Wording | None


@dataclass(frozen=True)
class Retest:
    head: str
    """The work commit that was put on top of the merge queue."""
    terms: CheckTerms
    fact: Retested


@dataclass(frozen=True)
class ProbeRun:
    probed: Probed
    surroundings: Surroundings


@dataclass(frozen=True)
class Verdict:
    review: Reviewed
    terms: ReviewTerms
    flags: frozenset[str]
    """The failures that the checks had flagged when the gate looked."""
    seat: SeatEnded | None
