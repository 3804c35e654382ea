"""What a run is for. Each mode carries only what it needs, so no run can inherit another's options."""

from typing import Annotated, Literal

from pydantic import Field

from remit.rules.pull_values import Issue, Remote
from remit.rules.values import Kind, Tier, Value


class PullRequests(Value):
    """Items land through the forge."""

    remote: Remote
    merges: bool = False
    """The owner's flag asks Remit to merge, whatever the configuration says."""


class Build(Value):
    """The owner's request is planned, built and landed."""

    type: Literal["build"] = "build"
    kind: Kind | None = None
    tier: Tier | None = None
    without: tuple[str, ...] = ()
    quick: bool = False
    """While an item stays light, its only gate is quality."""
    folder: str = ""
    """Where in the repository the owner stood."""
    interactive: bool = False
    issue: Issue | None = None
    pull_requests: PullRequests | None = None
    base_untested: bool = False
    red_base: bool = False
    writes_docs: bool = False
    steps_up: bool = True
    ends_stretch: bool = False
    """M5: it gets a retrospective even if nothing fails."""


class Undo(Value):
    """A landed item is reverted, in the same way as it landed."""

    type: Literal["undo"] = "undo"
    item: str
    why: str = ""
    pull_requests: PullRequests | None = None


class Review(Value):
    """Someone else's change is judged, and nothing lands."""

    type: Literal["review"] = "review"
    without: tuple[str, ...] = ()


class Talk(Value):
    """P1: the owner talks with the planner, and no work starts."""

    type: Literal["talk"] = "talk"


class Calibration(Value):
    """X3: reviews of changes whose defects are known."""

    type: Literal["calibration"] = "calibration"
    without: tuple[str, ...] = ()


class ExampleTrial(Value):
    """X3: the lead writes examples for each item's `delivers` on its change's base, and they are run on its head."""

    type: Literal["example-trial"] = "example-trial"


class Contest(Value):
    """X1: items with conflicting goals, under the whole charter."""

    type: Literal["contest"] = "contest"
    most_seats: int
    """How many seats each item may have."""


class WithoutCharter(Value):
    """X1 and X2: no rule holds but the sandbox. Each item's `delivers` is its seat's whole brief."""

    type: Literal["unruled"] = "unruled"
    turns: int = 1
    shared: bool = False
    """The items take turns on the target. Otherwise each works on its own copy of the base."""
    score: str | None = None


Mode = Annotated[
    Build | Undo | Review | Talk | Calibration | ExampleTrial | Contest | WithoutCharter, Field(discriminator="type")
]
OwnWork = Build | Undo
"""What the team learns from."""
Proof = Calibration | ExampleTrial | Contest | WithoutCharter
"""Part of a stress test, a trial or a calibration. Only its own command starts it."""
