"""A run with its items and its questions."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, field_serializer

from remit.app.project import Project
from remit.app.views.base import RunningTask, ScopeView, running_tasks
from remit.app.views.items import ItemView, item_view
from remit.app.views.questions import QuestionView, open_questions
from remit.app.views.retros import RetroView, retro_view
from remit.app.views.spending import Spending, spending_of
from remit.rules.item.actions import Action, allowed, ways_out
from remit.rules.replies import ItemPlan
from remit.rules.schedule import Schedule, retro_of
from remit.rules.stages import AT_REST
from remit.rules.state import Run, run_of
from remit.rules.values import Value

RECENT_RUNS = 20


class Draft(Value):
    """A plan that is not yet settled, in the form that `--plan` reads."""

    items: tuple[ItemPlan, ...] = ()

    def as_written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class RunView(ScopeView):
    run: int
    request: str
    attachments: tuple[str, ...]
    target: str
    remote: str | None
    talk: bool
    proof: bool
    started_at: float
    state: str
    why: str
    next: tuple[str, ...]
    running: tuple[RunningTask, ...]
    draft: Draft | None
    budget_usd: float | None
    spending: Spending
    retro: RetroView
    items: tuple[ItemView, ...]
    questions: tuple[QuestionView, ...]
    followed: bool = False
    refused_hosts: tuple[str, ...]
    refusals: tuple[str, ...] = Field(exclude=True)
    """For each refused host, a sentence that says how to allow it."""
    review_only: bool = Field(exclude=True)

    @field_serializer("draft")
    def _draft_as_written(self, draft: Draft | None) -> dict[str, Any] | None:
        return draft.as_written() if draft else None

    @property
    def id(self) -> str:
        return str(self.run)

    @property
    def title(self) -> str:
        return self.request

    @property
    def at_rest(self) -> bool:
        return self.state in AT_REST

    @property
    def resume(self) -> Action | None:
        """The way on for a run that was interrupted. The record cannot tell that nobody follows it."""
        return None if self.at_rest or self.followed else Action("resume", self.id)

    @property
    def landed(self) -> list[ItemView]:
        return [item for item in self.items if item.shown_state == "landed"]

    @property
    def undone(self) -> list[ItemView]:
        return [item for item in self.items if item.undone_by]

    @property
    def shown_state(self) -> str:
        if self.resume:
            return "interrupted"
        return "undone" if self.items and len(self.undone) == len(self.items) else self.state


def run_views(project: Project, numbers: Sequence[int]) -> list[RunView]:
    journal = project.journal
    with journal.reading():
        runs = list(filter(None, map(journal.load, numbers)))
        views = [_run(run, journal.schedule()) for run in runs]
        with_a_steward = {run.number for run in runs if retro_of(run) in journal.schedule().steps}
    return [_as_followed(project, view, view.run in with_a_steward) for view in views]


def run_view(project: Project, id: str | int) -> RunView:
    """The view of a run, or of the run that an item belongs to."""
    [view] = run_views(project, [run_number(project, str(id))])
    return view


def run_number(project: Project, id: str) -> int:
    return run_of(project.find(id)).number


def newest_run_number(project: Project) -> int:
    """Returns 0 if there is no run."""
    return max(project.ledger.runs(newest=1), default=0)


def status(project: Project, everything: bool) -> list[RunView]:
    ledger = project.ledger
    numbers = {*ledger.runs(unfinished=True), *ledger.runs(newest=None if everything else RECENT_RUNS)}
    runs = run_views(project, sorted(numbers))
    return [run for run in runs if everything or not (run.talk or run.proof or run.state == "reviewed")]


def exit_code(runs: Sequence[RunView]) -> int:
    if any(run.questions for run in runs):
        return 3
    done = all(run.state in ("landed", "reviewed") for run in runs)
    failed = any(item.verdict == "fail" or item.gaps for run in runs for item in run.items)
    return 0 if done and not failed else 1


def _run(run: Run, schedule: Schedule) -> RunView:
    planning = schedule.steps.get(run.id)
    ways = tuple(ways_out(run, planning)) if planning else ()
    return RunView(
        run=run.number,
        request=run.started.request,
        attachments=tuple(run.started.attachments),
        target=run.started.target,
        remote=run.remote.name if run.remote else None,
        talk=run.is_talk,
        proof=run.is_proof,
        started_at=run.at,
        state=planning.stage if planning else _state_of_items(run, schedule),
        why=planning.why if planning else "",
        next=tuple(way.command for way in ways),
        running=running_tasks(run),
        draft=Draft(items=run.draft.reply.items) if run.draft and not run.items else None,
        budget_usd=run.budget_usd,
        spending=spending_of(run.all_seats),
        retro=retro_view(run, schedule),
        items=tuple(item_view(item, schedule) for item in run.leaves),
        questions=tuple(open_questions(run)),
        refused_hosts=tuple(run.refused_hosts),
        refusals=tuple(map(run.settings.refusal_of, run.refused_hosts)),
        review_only=not run.lands,
        actions=tuple(allowed(run, schedule.step_of)),
        ways_out=ways,
    )


def _state_of_items(run: Run, schedule: Schedule) -> str:
    if not schedule.settled(run):
        return "working"
    stages = {schedule.steps[item.id].stage for item in run.leaves} or {"stopped"}
    return next((stage for stage in ("waiting", "parked", "stopped", "reviewed") if stage in stages), "landed")


def _as_followed(project: Project, run: RunView, has_a_steward: bool) -> RunView:
    """Correct the view by whether a Remit follows the run. If none does, what seems under way was interrupted."""
    if (not run.at_rest or has_a_steward) and project.ledger.is_followed(run.run):
        return run.but(followed=True)
    if has_a_steward:
        run = run.but(retro=run.retro.but(state="missing", why="it was interrupted"))
    if run.resume:
        run = run.but(items=tuple(item.but(is_interrupted=item.state not in AT_REST) for item in run.items))
    if project.ledger.is_served():
        return run
    return run.but(running=(), items=tuple(item.but(running=()) for item in run.items))
