"""Runs for a front that stays open, and what they add up to. Reviews and chats are left out of the lists."""

from typing import TypeVar

from remit.app.deciding import seen
from remit.app.project import Project
from remit.app.views.base import ScopeView
from remit.app.views.runs import RECENT_RUNS, RunView, newest_run_number, run_views
from remit.app.views.spending import Spending, spending_of
from remit.knowledge import history
from remit.rules import figures
from remit.rules.figures import Figures
from remit.rules.state import Item, Run
from remit.rules.values import Value

RUNS_IN_FIGURES = 100
RUNS_IN_A_PAGE = 50

View = TypeVar("View", bound=ScopeView)


class RunsPage(Value):
    runs: tuple[RunView, ...]
    older: int | None
    """The run that the next page starts with."""


class RunTrend(Value):
    run: int
    at: float
    rounds: tuple[int, ...]
    """The number of review rounds of each item that had any."""
    spending: Spending


class Trends(Value):
    each: tuple[RunTrend, ...]
    total: Figures


def marked_runs(project: Project, numbers: list[int]) -> list[RunView]:
    """The runs' views with `seen` filled in, since the owner may decide long after looking."""
    with project.journal.reading() as state:
        marked = []
        for view in run_views(project, numbers):
            run = state[view.run]
            items = tuple(_marked(item, run.items[item.id]) for item in view.items)
            marked.append(_marked(view, run).but(items=items))
        return marked


def _marked(view: View, scope: Run | Item) -> View:
    needs_a_mark = any(action.verb in ("retry", "waive") for action in view.actions)
    return view.but(seen=seen.mark(scope)) if needs_a_mark else view


def _newest(project: Project, most: int, until: int | None = None) -> list[Run]:
    return history.recent_runs(project.journal, until or newest_run_number(project), most)


def now(project: Project) -> list[RunView]:
    """The unfinished runs and the recent ones, oldest first."""
    with project.journal.reading():
        unfinished = filter(None, map(project.journal.load, project.ledger.runs(unfinished=True)))
        runs = [*unfinished, *_newest(project, RECENT_RUNS)]
        return marked_runs(project, sorted({run.number for run in runs if run.lands}))


def earlier(project: Project, until: int | None) -> RunsPage:
    """One page of runs, newest first, that starts at the run `until`."""
    with project.journal.reading():
        numbers = [run.number for run in reversed(_newest(project, RUNS_IN_A_PAGE + 1, until))]
        older = numbers.pop() if len(numbers) > RUNS_IN_A_PAGE else None
        return RunsPage(runs=tuple(run_views(project, numbers)), older=older)


def trends(project: Project) -> Trends:
    with project.journal.reading():
        runs = history.runs_in_figures(project.journal, newest_run_number(project), RUNS_IN_FIGURES)
        return Trends(each=tuple(map(_trend, runs)), total=figures.of(runs))


def _trend(run: Run) -> RunTrend:
    rounds = tuple(item.rounds.count for item in run.leaves if item.rounds.count and run.lands)
    return RunTrend(run=run.number, at=run.at, rounds=rounds, spending=spending_of(run.all_seats))
