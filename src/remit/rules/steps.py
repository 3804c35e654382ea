"""The life of one item, and of a run until it has a plan: what comes next, and why not if nothing does."""

from dataclasses import dataclass
from typing import Literal

from remit.rules import budget, findings, gates, rounds
from remit.rules.facts import Asked
from remit.rules.gaps import failed_checks, gaps
from remit.rules.state import Item, Run, Stage, run_of

JobKind = Literal["plan", "build", "check", "review", "probe", "ask", "land"]
SEATED: tuple[JobKind, ...] = ("plan", "build", "review")


@dataclass(frozen=True)
class Job:
    kind: JobKind
    scope: str
    task: str
    """For a seat, its role."""
    attempt: int
    asks: Asked | None = None

    @property
    def id(self) -> str:
        return f"{self.scope}/{self.task}/{self.attempt}"

    @property
    def run(self) -> int:
        return int(self.scope.partition(".")[0])


@dataclass(frozen=True)
class Step:
    stage: Stage
    jobs: tuple[Job, ...] = ()
    why: str = ""

    @property
    def at_rest(self) -> bool:
        """Nothing more happens here without the owner."""
        return self.stage in ("waiting", "parked", "stopped", "landed", "reviewed") and not self.jobs


def step(item: Item) -> Step:
    if item.landed:
        return Step("landed")
    if item.intent:
        return _do(item, "landing", ("land", "land"))
    if item.run.stopped:
        return Step("stopped", why=item.run.stopped)
    if held := _held_by_dependency(item):
        return held
    if item.owed or item.change is None:
        return _waiting(item) or _build(item)
    if item.checks is None:
        return _do(item, "checking", ("check", "check"))
    if (failed := failed_checks(item)) and not item.run.started.review_only:
        beyond_the_builder = next((check for check in failed if check.needs_owner), None)
        return Step("parked", why=beyond_the_builder.detail) if beyond_the_builder else _waiting(item) or _build(item)
    probes: list[tuple[JobKind, str]] = [("probe", f"probe:{one.id}") for one in findings.having(item, "unprobed")]
    reviews: list[tuple[JobKind, str]] = [("review", gate) for gate in gates.due(item)]
    if probes or reviews:
        return _do(item, "reviewing", *probes, *reviews)
    if waiting := _ask_about_findings(item) or _waiting(item):
        return waiting
    if item.run.started.review_only:
        return Step("reviewed")
    if gates.blocked(item):
        return _build(item)
    if lacking := gaps(item):
        return Step("parked", why=lacking[0].text)
    if item.obstruction:
        return Step("parked", why=item.obstruction)
    return _do(item, "landing", ("land", "land"))


def plan_step(run: Run) -> Step | None:
    """None once the run's items speak for it."""
    if run.items:
        return None
    if run.stopped:
        return Step("stopped", why=run.stopped)
    if run.planned:
        return Step("parked", why=f"the lead planned nothing. {run.summary}".strip())
    return _waiting(run) or _do(run, "planning", ("plan", "lead"))


def _build(item: Item) -> Step:
    if item.gave_up:
        return Step("parked", why=f"the builder gave up. {item.builds[-1].summary}".strip())
    if why := rounds.no_more_builds(item):
        return Step("parked", why=why)
    return _do(item, "building", ("build", "builder"))


def _do(scope: Run | Item, stage: Stage, *tasks: tuple[JobKind, str]) -> Step:
    """The tasks that may still be tried. With none left the scope parks, or waits for more budget."""
    jobs = [Job(kind, scope.id, task, scope.results[task]) for kind, task in tasks]
    hopeful = [job for job in jobs if not rounds.no_more_attempts(scope, job.task)]
    if not hopeful:
        return Step("parked", why=rounds.no_more_attempts(scope, jobs[0].task) or "")
    run = run_of(scope)
    affordable = tuple(job for job in hopeful if job.kind not in SEATED or not budget.spent(run))
    if affordable:
        return Step(stage, affordable)
    return _waiting(run) or _ask(run, Asked(question=budget.question(run), by="remit", about="budget"))


def _ask(scope: Run | Item, asked: Asked) -> Step:
    return Step("waiting", (Job("ask", scope.id, "ask", scope.results["ask"], asked),), asked.question.text)


def _ask_about_findings(item: Item) -> Step | None:
    asked = {inquiry.asked.about for inquiry in item.open_inquiries}
    for finding in findings.having(item, "for-owner"):
        if finding.gap not in asked:
            question = findings.question_about(item, finding)
            return _ask(item, Asked(item=item.id, question=question, by="remit", about=finding.gap))
    return None


def _waiting(scope: Run | Item) -> Step | None:
    ids = [inquiry.id for inquiry in scope.open_inquiries]
    return Step("waiting", why=f"needs your answer to {', '.join(ids)}") if ids else None


def unlanded_ancestors(item: Item) -> list[Item]:
    """The items before this one that are not themselves behind another."""
    seen, frontier, first = set(), [item], []
    while frontier:
        current = frontier.pop()
        before = [item.run.items[id] for id in current.after if not item.run.items[id].landed]
        if not before and current is not item:
            first.append(current)
        frontier += [other for other in before if other.id not in seen]
        seen |= {other.id for other in before}
    return first


def _held_by_dependency(item: Item) -> Step | None:
    ahead = [(other, step(other)) for other in unlanded_ancestors(item)]
    if not ahead:
        return None
    for other, its in ahead:
        if its.stage in ("parked", "stopped"):
            return Step("parked", why=f"comes after {other.id}, which is {its.stage}")
    names = ", ".join(other.id for other, _ in ahead)
    return Step("waiting" if all(its.at_rest for _, its in ahead) else "queued", why=f"comes after {names}")
