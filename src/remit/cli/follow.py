"""Serving runs while showing what happens: a live view at a terminal, plain lines elsewhere."""

import signal
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from rich.live import Live
from rich.table import Table
from rich.text import Text

from remit import engine
from remit.app import report
from remit.app.project import Project
from remit.cli import terminal, views
from remit.cli.narrate import narrate
from remit.cli.terminal import dollars, duration, line, short
from remit.jobs.worker import Worker
from remit.rules.facts import Entry, Started
from remit.rules.state import Item, Run


def serve(project: Project, runs: list[int]) -> None:
    worker, live = Worker(project.repo, project.journal), terminal.err.is_terminal
    with project.journal.reading():
        for number in runs:
            project.journal.load(number)
    pending: list[Text] = []

    def hear(entry: Entry, run: Run) -> None:
        if run.number in runs and not (live and isinstance(entry.fact, Started)):
            pending.extend(narrate(entry, run))

    view = Live(console=terminal.err, transient=True, auto_refresh=False)

    def draw() -> None:
        with project.journal.reading():
            lines, table = pending.copy(), _table(worker, runs) if live else None
            pending.clear()
        for text in lines:
            terminal.progress(text)
        if table:
            view.update(table, refresh=True)

    project.journal.listeners.append(hear)
    shown: AbstractContextManager[object] = view if live else nullcontext()
    terminal.progress(line())
    with _stopping_on_signals(worker), shown:
        engine.serve(worker, runs, draw)
        draw()
    project.journal.listeners.remove(hear)


def to_the_end(project: Project, runs: list[int], as_json: bool) -> int:
    if not runs:
        nothing: report.Data = {"run": None, "cost_usd": None, "items": [], "questions": []}
        terminal.emit(nothing, as_json, lambda: [line('There is nothing to carry on. Start with: remit run "..."')])
        return 0
    serve(project, runs)
    data = report.of_runs(project, runs)
    terminal.emit(data[-1], as_json, lambda: views.endings(data))
    return report.exit_code(data)


def after_decision(project: Project, run: int, as_json: bool) -> int:
    """At a terminal the work goes on at once. A script only records the decision."""
    if terminal.attended() and not as_json:
        return to_the_end(project, [run], as_json)
    then = "The running Remit picks it up." if project.ledger.is_served() else "Carry on with: remit resume"
    terminal.emit(report.of_runs(project, [run])[0], as_json, lambda: [line(f"Recorded. {then}")])
    return 0


@contextmanager
def _stopping_on_signals(worker: Worker) -> Iterator[None]:
    """Seats are ended and their files kept. A second Ctrl-C does not wait for that."""

    def stop(number: int, _: object) -> None:
        worker.cancel.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    wanted = [one for one in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(one) != signal.SIG_IGN]
    before = {one: signal.signal(one, stop) for one in wanted}
    try:
        yield
    finally:
        for one, handler in before.items():
            signal.signal(one, handler)


def _table(worker: Worker, runs: list[int]) -> Table:
    table = Table.grid(padding=(0, 2))
    for _ in range(5):
        table.add_column(no_wrap=True)
    table.add_column(no_wrap=True, max_width=max(10, terminal.err.width - 64))
    table.add_row()
    contexts = {(one.job.scope, one.job.task): one for one in list(worker.running.values())}
    steps, now = worker.journal.schedule().steps, time.time()
    for run in (worker.journal.state[number] for number in runs):
        for scope in run.scopes:
            for task, entry in scope.running.items():
                assert isinstance(entry.fact, Started)
                seat, context = entry.fact.seat, contexts.get((scope.id, task))
                progress = context.progress if context else None
                tool = progress.tools[-1] if progress and progress.tools else None
                spent = dollars(progress.cost_usd) if progress and progress.cost_usd else ""
                spent = spent or (f"{progress.tokens.total:,} tokens" if progress and progress.tokens else "")
                cells = (scope.id, task, seat.agent if seat else "", duration(now - entry.at), spent)
                table.add_row(*map(line, cells), line(short(f"{tool.name} {tool.summary}") if tool else "", "dim"))
            its = steps.get(scope.id)
            if (
                its
                and its.why
                and not scope.running
                and not its.at_rest
                and not (isinstance(scope, Item) and scope.after)
            ):
                table.add_row(scope.id, its.stage, "", "", "", line(short(its.why), "dim"))
        total = views.cost(report.spending(run.all_seats))
        table.add_row(*(line(cell, "dim") for cell in (run.id, "in all", "", duration(now - run.at), total)))
    return table
