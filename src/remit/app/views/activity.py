"""What the runs that this process serves are doing at this moment."""

from collections.abc import Iterator

from remit.app.views.spending import Spending, spending_of
from remit.jobs.worker import Worker
from remit.rules.facts import Started
from remit.rules.state import Item, Run
from remit.rules.values import ToolCall, Value


class ActiveJob(Value):
    scope: str
    task: str
    agent: str | None
    since: float
    cost_usd: float | None
    tokens: int | None
    last_tool: ToolCall | None


class Wait(Value):
    """An item or run with nothing under way, which goes on by itself."""

    scope: str
    stage: str
    why: str


class RunActivity(Value):
    run: int
    started_at: float
    rows: tuple[ActiveJob | Wait, ...]
    spending: Spending


def activity(worker: Worker, run: Run) -> RunActivity:
    """Call this while reading."""
    rows = tuple(_rows(worker, run))
    return RunActivity(run=run.number, started_at=run.at, rows=rows, spending=spending_of(run.all_seats))


def _rows(worker: Worker, run: Run) -> Iterator[ActiveJob | Wait]:
    progress_of = {(context.job.scope, context.job.task): context.progress for context in list(worker.running.values())}
    steps = worker.journal.schedule().steps
    for scope in run.scopes:
        for task, entry in scope.running.items():
            assert isinstance(entry.fact, Started)
            progress = progress_of.get((scope.id, task))
            yield ActiveJob(
                scope=scope.id,
                task=task,
                agent=entry.fact.seat.agent if entry.fact.seat else None,
                since=entry.at,
                cost_usd=progress.cost_usd if progress else None,
                tokens=progress.tokens.total if progress and progress.tokens else None,
                last_tool=progress.tools[-1] if progress and progress.tools else None,
            )
        step = steps.get(scope.id)
        comes_after_others = isinstance(scope, Item) and scope.after
        if step and step.why and not (scope.running or step.at_rest or comes_after_others):
            yield Wait(scope=scope.id, stage=step.stage, why=step.why)
