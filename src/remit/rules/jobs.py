"""The kinds of job, in one table, and the job itself."""

import hashlib
from dataclasses import dataclass, field
from enum import Enum, unique
from functools import cached_property
from typing import Literal

from remit.rules.facts import ItemFact, role_of

Queue = Literal["seats", "checks", "refs", "forge"]


@unique
class JobKind(Enum):
    """Each row: the function in `remit.jobs` that does it, its queue, and its priority there.

    A lower priority goes first, so that finished work is judged before more is started.
    """

    TALK = "talk:talk", "seats", 1
    REVIEW = "review:review", "seats", 1
    PLAN = "plan:plan", "seats", 2
    ATTACK = "plan:attack", "seats", 2
    REPLAN = "plan:replan", "seats", 2
    RETHINK = "plan:rethink", "seats", 2
    WRITE_EXAMPLES = "example_trial:write", "seats", 2
    COMPARE = "research:compare", "seats", 2
    SHEPHERD = "pulls.shepherd:shepherd", "seats", 2
    BUILD = "build:build", "seats", 3
    RESEARCH = "research:research", "seats", 3
    DOCUMENT = "document:document", "seats", 3
    ACT = "act:act", "seats", 3
    RETRO = "retro:retro", "seats", 4
    BASELINE = "check:baseline", "checks", 1
    PROBE = "probe:probe", "checks", 1
    TRY_EXAMPLES = "check:try_examples", "checks", 1
    CHECK = "check:check", "checks", 2
    RUN_EXAMPLES = "example_trial:run", "checks", 2
    SCORE = "act:score", "checks", 2
    RETEST = "retest:retest", "checks", 2
    ASK = "record:record", "refs", 1
    ADOPT_PLAN = "record:record", "refs", 0
    REPORT = "research:report", "refs", 2
    LAND = "land:land", "refs", 2
    PUBLISH = "pulls.publish:publish", "refs", 2
    POST = "pulls.post:post", "forge", 1
    DEQUEUE = "pulls.merging:leave_queue", "forge", 0
    WATCH = "pulls.watch:watch", "forge", 2
    NOTICE = "pulls.events:notice", "forge", 3

    def __init__(self, function: str, queue: Queue, priority: int) -> None:
        self.function = function
        self.queue = queue
        self.priority = priority

    @property
    def task(self) -> str:
        """What its jobs are called, unless they are named after the role that is seated."""
        return self.name.lower()

    @property
    def only_looks(self) -> bool:
        """Whether the job is repeated after a pause, for as long as it finds nothing new on the forge."""
        return self in (JobKind.WATCH, JobKind.NOTICE)

    @property
    def is_seat(self) -> bool:
        return self.queue == "seats"


@dataclass(frozen=True)
class Job:
    kind: JobKind
    scope: str
    task: str
    attempt: int
    terms: tuple[object, ...] = field(hash=False)
    """The candidate and the terms that it is for. Its result counts for no others."""
    records: ItemFact | None = None
    """The job's whole result, where the rules have worked that out already."""

    @cached_property
    def id(self) -> str:
        return f"{self.scope}/{self.task}/{self.attempt}"

    @property
    def run(self) -> int:
        return int(self.scope.partition(".")[0])

    @property
    def role(self) -> str:
        return role_of(self.task)

    @property
    def priority(self) -> int:
        """The contrarian is an item's last seat. Starting others' gates first leaves fewer seats empty at the end."""
        is_last = self.kind is JobKind.REVIEW and self.task == "contrarian"
        return self.kind.priority + 1 if is_last else self.kind.priority

    @property
    def is_announced(self) -> bool:
        """Whether its start goes on the record. A look at the forge is repeated too often for that."""
        return self.records is None and self.kind.queue != "forge"

    @property
    def terms_hash(self) -> str:
        return hashlib.sha256(ascii(self.terms).encode()).hexdigest()
