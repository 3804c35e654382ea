"""Runs with what the owner can do about them, and what they add up to. Reviews and chats are left out."""

from remit.app.deciding import seen
from remit.app.project import Project
from remit.app.views import report
from remit.app.views.report import Data
from remit.knowledge import history
from remit.rules import questions
from remit.rules.state import Item, Run

RUNS_IN_FIGURES = 100
RUNS_IN_A_PAGE = 50
_ONLY_OPTIONS = (questions.SPLIT, questions.SEAT_BUDGET, questions.REVERT)


def _choices(scope: Run | Item, data: Data) -> Data:
    """`next` may name the items that this one comes after. Those have choices of their own."""
    own = [(words[1], words[3:4]) for words in map(str.split, data["next"]) if words[2:3] == [scope.id]]
    halted = isinstance(scope, Run) and data["state"] in ("parked", "stopped")
    retry = halted or ("retry", []) in own or (isinstance(scope, Item) and data["why"] == scope.obstruction)
    return {
        "retry": retry,
        "waive": [gap for gap in data.get("gaps", ()) if ("waive", [gap["id"]]) in own],
        "seen": seen.mark(scope) if retry else "",
        "taken": isinstance(scope, Item) and bool(scope.taken),
    }


def of_runs(project: Project, numbers: list[int]) -> list[Data]:
    """As `report.of_runs`, with the choices."""
    with project.journal.reading() as state:
        runs = report.of_runs(project, numbers)
        for data in runs:
            run = state[data["run"]]
            data |= _choices(run, data) | {"id": run.id, "review_only": run.started.review_only}
            data["interrupted"] = data["state"] not in report.AT_REST and not data["followed"]
            for item in data["items"]:
                item |= _choices(run.items[item["id"]], item)
            for asked in data["questions"]:
                no_amount = asked["about"] == questions.BUDGET and run.budget_usd is None
                asked["takes_words"] = not (asked["about"] in _ONLY_OPTIONS or no_amount)
                asked["scope"] = asked["item"] or run.id
                asked["title"] = run.items[asked["item"]].plan.title if asked["item"] else run.started.request
    return runs


def _newest(project: Project, most: int, until: int | None = None) -> list[Run]:
    return history.recent_runs(project.journal, until or max(project.ledger.runs(newest=1), default=0), most)


def now(project: Project) -> list[Data]:
    """The unfinished runs and the recent ones, oldest first."""
    with project.journal.reading():
        unfinished = filter(None, map(project.journal.load, project.ledger.runs(unfinished=True)))
        runs = [*unfinished, *_newest(project, report.RECENT_RUNS)]
        return of_runs(project, sorted({run.number for run in runs if not run.started.review_only}))


def earlier(project: Project, until: int | None) -> Data:
    """A page of runs, newest first, and the run that the next page starts with."""
    with project.journal.reading():
        numbers = [run.number for run in reversed(_newest(project, RUNS_IN_A_PAGE + 1, until))]
        return {"runs": of_runs(project, numbers[:RUNS_IN_A_PAGE]), "older": next(iter(numbers[RUNS_IN_A_PAGE:]), None)}


def trends(project: Project) -> Data:
    with project.journal.reading():
        runs = _newest(project, RUNS_IN_FIGURES)
        each = [
            {"run": run.number, "at": run.at, "rounds": [item.rounds for item in run.leaves if item.rounds]}
            | report.spending(run.all_seats)
            for run in runs
        ]
        return {"each": each, "total": history.figures_of(project.journal, runs).model_dump(mode="json")}
