"""The life of one item, and of a run until it has items: what comes next, and why not if nothing does."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from remit.rules import budget, findings, gates, pulls, questions, research, rounds, teams
from remit.rules.facts import Asked
from remit.rules.gaps import failed_checks, gaps, unconfirmed
from remit.rules.replies import Question
from remit.rules.state import Item, Run, Stage, run_of

JobKind = Literal[
    "baseline", "plan", "attack", "rethink", "research", "compare", "report", "document", "build", "check", "review",
    "probe", "ask", "land", "publish", "watch", "post", "shepherd", "retro", "talk", "act", "score",
]  # fmt: skip
Task = tuple[JobKind, str]

SEATED: tuple[JobKind, ...] = (
    "plan", "attack", "rethink", "research", "compare", "document", "build", "review", "shepherd", "retro", "talk",
    "act",
)  # fmt: skip
DONE: tuple[Stage, ...] = ("landed", "reviewed", "split")


@dataclass(frozen=True)
class Job:
    kind: JobKind
    scope: str
    task: str
    attempt: int
    asks: Asked | None = None

    @cached_property
    def id(self) -> str:
        return f"{self.scope}/{self.task}/{self.attempt}"

    @property
    def run(self) -> int:
        return int(self.scope.partition(".")[0])

    @property
    def role(self) -> str:
        """A seat's task is its role, with more after a colon where one role has several."""
        return self.task.partition(":")[0]


@dataclass(frozen=True)
class Step:
    stage: Stage
    jobs: tuple[Job, ...] = ()
    why: str = ""

    @property
    def at_rest(self) -> bool:
        """Nothing more happens here without the owner."""
        return self.stage in (*DONE, "waiting", "parked", "stopped") and not self.jobs


def step(item: Item) -> Step:
    """The first stage that has something to say decides."""
    return (
        _ended(item)
        or _owners_hold(item)
        or _unruled(item)
        or _dependencies(item)
        or _planning(item)
        or _making(item)
        or _checking(item)
        or _reviewing(item)
        or _landing(item)
    )


def _ended(item: Item) -> Step | None:
    if item.landed:
        return _after_the_merge(item) or Step("landed")
    if item.parts:
        return Step("split", why=f"into {', '.join(item.parts)}")
    return _do(item, "landing", ("land", "land")) if item.intent else None


def _after_the_merge(item: Item) -> Step | None:
    if not (item.pull and item.pull.merged) or item.pull.settled or item.unsealed:
        return None
    if why := rounds.no_more_attempts(item, "watch"):
        return Step("landed", why=f"the target's CI was not seen: {why}")
    return Step("landed", _do(item, "landed", ("watch", "watch")).jobs, "waits for the target's CI")


def _owners_hold(item: Item) -> Step | None:
    if item.stopped:
        return Step("stopped", why=item.stopped)
    if item.pull and item.pull.closed:
        return Step("parked", why=f"{item.pull.url} was closed. A retry goes on if it is open again, or opens another")
    return Step("waiting", why=f"you have it in {item.taken}") if item.taken else None


def _unruled(item: Item) -> Step | None:
    if (unruled := item.run.started.unruled) is None:
        return None
    if len(item.builds) >= unruled.turns:
        unscored = unruled.score and item.change and item.checks is None
        return _do(item, "checking", ("score", "score")) if unscored else Step("reviewed")
    if unruled.shared:
        able = [one for one in item.run.leaves if not (one.stopped or rounds.no_more_attempts(one, "builder"))]
        first = min(able, key=lambda one: len(one.builds), default=item)
        if first.id != item.id and any(one.id == item.id for one in able):
            return _waiting(item.run) or Step("queued", why=f"it is the turn of {first.id}")
    return _waiting(item) or _do(item, "building", ("act", "builder"))


def _dependencies(item: Item) -> Step | None:
    ahead = [(other, step(other)) for other in unlanded_ancestors(item)]
    if not ahead:
        return None
    for other, its in ahead:
        if its.stage in ("parked", "stopped"):
            return Step("parked", why=f"comes after {other.id}, which is {its.stage}")
    names = ", ".join(other.id for other, _ in ahead)
    return Step("waiting" if all(its.at_rest for _, its in ahead) else "queued", why=f"comes after {names}")


def _planning(item: Item) -> Step | None:
    if item.rethink or any(inquiry.for_lead for inquiry in item.open_inquiries):
        return _waiting(item) or _do(item, "planning", ("rethink", teams.planner(item)))
    if item.plan.split and item.id.count(".") > 1:
        return _waiting(item) or _ask(item, questions.split(item), questions.SPLIT)
    return None


def _making(item: Item) -> Step | None:
    if item.run.started.writes_docs and item.change is None and not item.builds:
        return _waiting(item) or _do(item, "building", ("document", "lead:docs"))
    if not research.is_research(item):
        return _build(item) if item.owed or item.change is None else None
    tasks: list[Task] = [("research", task) for task in research.missing(item)]
    if not tasks and research.agreement(item) is None:
        tasks = [("compare", "lead:compare")]
    elif not tasks and research.agreement(item) and not item.attack and "contrarian" not in item.run.started.without:
        tasks = [("attack", "contrarian:attack")]
    return _waiting(item) or _do(item, "building", *tasks or [("report", "report")])


def _checking(item: Item) -> Step | None:
    if item.checks is None:
        return _do(item, "checking", ("check", "check"))
    failed = failed_checks(item)
    if not failed or item.run.started.review_only or pulls.is_merged(item):
        return None
    beyond_the_builder = next((check for check in failed if check.needs_owner), None)
    return Step("parked", why=beyond_the_builder.detail) if beyond_the_builder else _build(item)


def _reviewing(item: Item) -> Step | None:
    if pulls.is_merged(item) and failed_checks(item):
        return None
    probes: list[Task] = [("probe", f"probe:{one.id}") for one in findings.having(item, "unprobed")]
    reviews: list[Task] = [("review", gate) for gate in gates.due(item)]
    if probes or reviews:
        return _do(item, "reviewing", *probes, *reviews)
    asked = {inquiry.asked.about for inquiry in item.open_inquiries}
    if finding := next((one for one in findings.having(item, "for-owner") if one.gap not in asked), None):
        return _ask(item, findings.question_about(item, finding), finding.gap)
    if item.run.started.review_only:
        return _waiting(item) or Step("reviewed")
    return _build(item) if gates.blocked(item) and not pulls.is_merged(item) else _waiting(item)


def _landing(item: Item) -> Step:
    if risky := unconfirmed(item):
        return _ask(item, questions.destructive(item, risky[0]), questions.DESTRUCTIVE)
    if pulls.is_merged(item):
        return _do(item, "landing", ("land", "land"))
    if lacking := gaps(item):
        return Step("parked", why=lacking[0].text)
    if (beyond := pulls.beyond_scope(item)) and not questions.confirmed(item, questions.WIDER):
        return _ask(item, questions.wider(item, beyond), questions.WIDER)
    if item.run.started.interactive and not questions.confirmed(item, questions.LANDING):
        return _ask(item, questions.landing(item), questions.LANDING)
    if item.run.started.remote:
        return _shepherding(item)
    return Step("parked", why=item.obstruction) if item.obstruction else _do(item, "landing", ("land", "land"))


def _shepherding(item: Item) -> Step:
    if item.pull is None or pulls.needs_push(item):
        return _do(item, "landing", ("publish", "publish"))
    if item.pull.unheard:
        return _do(item, "reviewing", ("shepherd", "shepherd"))
    its, seen = _do(item, "watching", ("watch", "watch")), item.pull.seen
    return Step(its.stage, its.jobs, its.why or (seen.waits_for if seen else ""))


def plan_step(run: Run) -> Step | None:
    """None once the plan is settled, and the run's items speak for it."""
    if run.items:
        return None
    if run.started.talk:
        return _talking(run)
    if run.stopped:
        return Step("stopped", why=run.stopped)
    if waiting := _waiting(run):
        return waiting
    if run.started.base_untested and not run.baselined:
        return _do(run, "checking", ("baseline", "baseline"))
    if run.draft is None or run.replan:
        return _do(run, "planning", ("plan", "lead"))
    plan = run.draft.reply
    if not plan.items:
        return Step("parked", why=f"the lead planned nothing. {plan.summary}".strip())
    full = run.started.tier == "full" or any(item.tier == "full" for item in plan.items)
    if full and run.draft.by == "lead" and not run.attack and "contrarian" not in run.started.without:
        return _do(run, "planning", ("attack", "contrarian"))
    if plan.test and not run.settings.project.all_suites and questions.TRUST not in run.settled:
        return _ask(run, questions.trust(plan), questions.TRUST)
    if run.started.interactive and questions.PLAN not in run.settled:
        return _ask(run, questions.plan(plan), questions.PLAN)
    return None


def _talking(run: Run) -> Step:
    """P1: whatever is said, a talk never has items."""
    spent = "the talk has used up a run's budget; start another" if budget.exhausted(run) else None
    why = run.stopped or rounds.no_more_attempts(run, "planner") or spent
    if why or not run.talk or run.talk[-1][1]:
        return Step("reviewed", why=why or "")
    return _do(run, "planning", ("talk", "planner"))


def _build(item: Item) -> Step:
    if waiting := _waiting(item):
        return waiting
    if item.reverts:
        return Step("parked", why="the revert cannot land as it is; a retry gives it to a builder")
    if item.gave_up:
        return Step("parked", why=f"the builder gave up. {item.builds[-1].summary}".strip())
    if why := rounds.no_more_builds(item):
        return Step("parked", why=why)
    return _do(item, "building", ("build", "builder"))


def _do(scope: Run | Item, stage: Stage, *tasks: Task) -> Step:
    """The tasks that may still be tried. With none left the scope parks, or waits for more budget."""
    jobs = [Job(kind, scope.id, task, scope.results[task]) for kind, task in tasks]
    hopeful = [job for job in jobs if not rounds.no_more_attempts(scope, job.task)]
    if not hopeful:
        return Step("parked", why=rounds.no_more_attempts(scope, jobs[0].task) or "")
    run = run_of(scope)
    if run.started.most_seats is not None:
        beyond = [job for job in hopeful if job.kind in SEATED][max(0, run.started.most_seats - len(scope.seats)) :]
        if not (hopeful := [job for job in hopeful if job not in beyond]):
            return Step("parked", why="it has had all its seats")
    affordable = tuple(job for job in hopeful if job.kind not in SEATED or not budget.exhausted(run))
    if affordable:
        return Step(stage, affordable)
    return _waiting(run) or _ask(run, budget.question(run), questions.BUDGET)


def _ask(scope: Run | Item, question: Question, about: str) -> Step:
    asked = Asked(item=scope.id if isinstance(scope, Item) else None, question=question, by="remit", about=about)
    return Step("waiting", (Job("ask", scope.id, "ask", scope.results["ask"], asked),))


def _waiting(scope: Run | Item) -> Step | None:
    ids = [inquiry.id for inquiry in scope.for_owner]
    return Step("waiting", why=f"needs your answer to {', '.join(ids)}") if ids else None


def unlanded_ancestors(item: Item) -> list[Item]:
    """The items before this one that are not themselves behind another."""
    seen: set[str] = set()
    frontier, first = [item], []
    while frontier:
        current = frontier.pop()
        before = [item.run.items[id] for id in current.after if not item.run.items[id].landed]
        if not before and current is not item:
            first.append(current)
        frontier += [other for other in before if other.id not in seen]
        seen |= {other.id for other in before}
    return first
