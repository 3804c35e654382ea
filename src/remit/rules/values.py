"""The words that every other module shares."""

from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict

Tier = Literal["light", "standard", "full"]
Kind = Literal["fix", "feature", "refactor", "removal", "performance", "test", "docs", "chore", "research", "design"]
Severity = Literal["low", "medium", "high", "critical"]
Status = Literal["pass", "skip", "note", "flag", "fail"]

TIERS: tuple[Tier, ...] = get_args(Tier)
KINDS: tuple[Kind, ...] = get_args(Kind)
GATES = ("quality", "security", "arch", "goal", "contrarian")
STEWARD = "steward"
ROLES = ("planner", "lead", "builder", *GATES, "researcher", "shepherd", STEWARD)


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        return self

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Change(Value):
    """An item's diff. Its id hashes paths, modes and blobs, so it survives a move to another base."""

    id: str
    base: str
    head: str
    tree: str
    files: tuple[str, ...]
    """A renamed file is here under both names."""
    renames: dict[str, str] = {}
    """The old name of each renamed file, by its new name."""
    added: int = 0
    removed: int = 0
    new_dependencies: tuple[str, ...] = ()

    @property
    def counted_files(self) -> list[str]:
        """The files as git counts them, with a renamed file only once."""
        old_names = set(self.renames.values())
        return [path for path in self.files if path not in old_names]


class Wording(Value):
    """A commit's message, as the owner's hooks have judged it."""

    asked: str
    """A hash of the item's message at the time."""
    text: str
    """The message as the hooks left it, with any sign-off."""


DEFECT_SHOWN = 42
"""The exit code with which a probe shows that the code is wrong. It exits 0 if the code is right."""


class ExampleRun(Value):
    about: str
    probe: str
    code: int | None
    """The exit code, or None after a time-out."""
    output: str = ""
    seen: bool = False
    """A builder had been shown it."""
    is_sound: bool = False
    """It crashed or timed out, and gives a verdict on the base. So the change is at fault, and not the example."""

    @property
    def state(self) -> Literal["passes", "fails", "is broken"]:
        if self.code == 0:
            return "passes"
        return "fails" if self.code == DEFECT_SHOWN or self.is_sound else "is broken"


class Difference(Value):
    """One call on which the old and the new code differ."""

    function: str
    path: str
    line: int
    call: str
    old: str
    new: str
    where: str = ""
    """What differs, unless it is the whole result: a part of it, an argument, the object or the output."""
    was_handled: bool = True
    """The old code gave a result for it, or refused it on purpose, and other code may rely on that."""

    @property
    def text(self) -> str:
        where = f"{self.where} " if self.where else ""
        return f"{self.call}: {where}{self.old} -> {self.new}"


class Behaviour(Value):
    differences: tuple[Difference, ...] = ()
    compared: dict[str, int] = {}
    """On how many inputs each function was compared."""
    unreached: dict[str, str] = {}
    """By function, line or file: why it was not compared."""


class Location(Value):
    """A line that a check objects to, and why."""

    path: str
    line: int
    text: str

    @property
    def described(self) -> str:
        return f"{self.path}:{self.line}: {self.text}"


class CheckResult(Value):
    name: str
    status: Status
    detail: str
    paths: tuple[str, ...] = ()
    """The files that a flag names."""
    locations: tuple[Location, ...] = ()
    """The lines in those files, where the check knows them."""
    output: str = ""
    """The end of what the deciding command printed."""
    images: dict[str, str] = {}
    """Blobs, by file name."""
    needs_confirmation: bool = False
    """O5: neither the quality gate nor a waiver can settle it."""
    needs_owner: bool = False
    """A fail that no builder can mend, such as a missing setting."""
    lacks_evidence: bool = False
    """Evidence that should exist is missing: no test can speak for a change to code, or an example is broken."""
    failures: tuple[str, ...] = ()
    """A name for each thing that failed, where the check can tell them apart."""
    is_caveat: bool = True
    """False for a skip or a note that the owner need not look at."""
    proved: str = ""
    """For a note: the part of `detail` that is evidence all the same."""
    is_put_off: bool = False
    """A slow check that was skipped because another failed. It must still run if that failure is waived."""
    examples: tuple[ExampleRun, ...] = ()
    """Kept out of `detail` and `output`, which a builder reads."""
    behaviour: Behaviour | None = None

    @property
    def not_proved(self) -> str:
        """What a skip or a note leaves unproved: the rest of `detail`."""
        return self.detail.removeprefix(f"{self.proved}; ")

    @property
    def named_failures(self) -> frozenset[str]:
        """What a waiver or an acceptance of this result covers."""
        return frozenset(self.failures or (self.detail, *self.paths))


class Tokens(Value):
    """`input` leaves out what was read from or written to the prompt cache."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    @property
    def total(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output


class ToolCall(Value):
    name: str
    summary: str


class Failure(Value):
    """Why a job gave no result."""

    kind: Literal["crash", "timeout", "invalid", "login", "balance", "limit", "unreachable", "setup"]
    text: str
    until: float | None = None
    """For `limit`: when the agent can be used again, in seconds since the epoch."""
    reply: str = ""
    """For `invalid`: what was refused, so that the next seat can mend it."""
