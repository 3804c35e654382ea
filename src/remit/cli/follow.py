"""Serving runs while showing what happens: a live view at a terminal, plain lines elsewhere."""

import signal
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from rich.live import Live
from rich.table import Table
from rich.text import Text

from remit.app import attention, report
from remit.app.project import Project
from remit.cli import asking, terminal, views
from remit.cli.narrate import narrate
from remit.cli.terminal import dollars, duration, line, short
from remit.engine import alone, fleet
from remit.errors import DiskFull, Interrupted, Refusal
from remit.jobs.context import Fleet
from remit.jobs.worker import Worker
from remit.rules.facts import Answered, Entry, Retried, Started, Supplied, Told, Waived
from remit.rules.settings import Settings
from remit.rules.state import Item, Run
from remit.store.leases import Lease, LeaseLost


def serve(project: Project, own: list[int], *, quietly: bool = False) -> bool:
    """False if it was interrupted."""
    runs = list(own)
    worker, live = Worker(project.repo, project.journal), terminal.err.is_terminal
    with project.journal.reading():
        for number in runs:
            project.journal.load(number)
    pending: list[Text] = []
    told: set[str] = set()

    following = ExitStack()

    def hear(entry: Entry, run: Run) -> None:
        woken = isinstance(entry.fact, Answered | Waived | Retried | Told | Supplied) and not worker.closed
        if woken and run.number not in runs and run.started.teaches and not project.ledger.is_followed(run.number):
            following.enter_context(project.ledger.following(run.number))
            runs.append(run.number)
        if run.number in runs and not quietly and not (live and isinstance(entry.fact, Started)):
            pending.extend(narrate(entry, run))

    view = Live(console=terminal.err, transient=True, auto_refresh=False)

    def draw() -> None:
        with project.journal.glancing():
            lines, table = pending.copy(), _table(worker, runs) if live else None
            pending.clear()
        for text in lines:
            terminal.progress(text)
        if table:
            view.update(table, refresh=True)
        _announce(project, worker, told)

    project.journal.listeners.append(hear)
    shown: AbstractContextManager[object] = view if live else nullcontext()
    terminal.progress(line())
    with _stopping_on_signals(worker), shown, following:
        for number in own:
            following.enter_context(project.ledger.following(number))
            project.hand_over(number)
        try:
            alone.serve(worker, runs, draw)
        except DiskFull as full:
            raise Interrupted(str(full)) from None
        project.journal.catch_up()
        draw()
    project.journal.listeners.remove(hear)
    return not worker.cancel.is_set()


def as_a_worker(project: Project, machine: Settings) -> None:
    """One that others had to take for dead ends its seats, and joins again under a new name."""
    pause = 0.0
    while True:
        time.sleep(pause)
        try:
            _one_lease(Project(project.repo), machine)
            return
        except (LeaseLost, Refusal) as trouble:
            if isinstance(trouble, DiskFull) or (isinstance(trouble, Refusal) and not pause):
                raise
            terminal.progress(line(f"This worker has ended its seats: {trouble}. It joins again.", "yellow"))
            pause = min(30, 2 * pause or 1)


def _one_lease(project: Project, machine: Settings) -> None:
    journal, told = project.journal, set[str]()
    assert project.exchange
    lease = Lease(project.ledger, machine.agents, machine.workers.lease_seconds)
    worker = Worker(project.repo, journal, Fleet(machine, project.exchange, lease))

    def hear(entry: Entry, run: Run) -> None:
        if isinstance(entry.fact, Started) and entry.fact.worker == lease.id:
            terminal.progress(line(f"{entry.fact.item or run.id:<5} {entry.fact.task}"))

    journal.listeners.append(hear)
    terminal.progress(line(f"Working as {lease.id}. End it with Ctrl-C; its jobs then go to others."))
    with _stopping_on_signals(worker):
        fleet.work(worker, machine.agents, machine.limits, lease, lambda: _announce(project, worker, told))


def _announce(project: Project, worker: Worker, told: set[str]) -> None:
    """Tell the owner of each run that has come to rest through this process's work.

    A run that watches pull requests may not rest for days, so its owner hears of each new thing that needs them.
    """
    if not worker.worked_on - {context.job.run for context in list(worker.running.values())}:
        return
    with project.journal.reading() as state:
        busy, schedule = {context.job.run for context in list(worker.running.values())}, project.journal.schedule()
        worked = [state[number] for number in worker.worked_on - busy]
        rested = [run for run in worked if schedule.at_rest(run)]
        watching = [run for run in worked if schedule.only_watches(run)]
        worker.worked_on -= {run.number for run in (*rested, *watching)}
        for run in watching:
            if news := attention.needs(run, schedule) - told:
                told |= news
                rested.append(run)
    for run in (run for run in rested if not (run.started.talk or run.started.proof)):
        if not (command := worker.fleet.machine.notify if worker.fleet else run.settings.notify):
            continue
        text = "\n".join(one.plain for one in views.endings(report.of_runs(project, [run.number])))
        if trouble := attention.notify(project, command, text.strip() + "\n"):
            terminal.progress(line(f"The notify command failed: {trouble}.", "yellow"))


def to_the_end(project: Project, runs: list[int], as_json: bool) -> int:
    if not runs:
        nothing: report.Data = {"run": None, "cost_usd": None, "items": [], "questions": []}
        terminal.emit(nothing, as_json, lambda: [line('There is nothing to carry on. Start with: remit run "..."')])
        return 0
    attended = terminal.attended() and not as_json
    while serve(project, runs) and attended and (more := asking.ask_in_place(project, report.of_runs(project, runs))):
        runs = sorted({*runs, *more})
    data = report.of_runs(project, runs)
    terminal.emit({**data[-1], "other_runs": data[:-1]}, as_json, lambda: views.endings(data))
    return report.exit_code(data)


def after_decision(project: Project, run: int, as_json: bool) -> int:
    """At a terminal the work goes on at once. A script only records the decision."""
    project.hand_over(run)
    if terminal.attended() and not as_json and not project.ledger.is_followed(run):
        return to_the_end(project, [run], as_json)
    then = "The running Remit picks it up." if project.ledger.is_served() else "Carry on with: remit resume"
    return only_report(project, run, as_json, f"Recorded. {then}")


def only_report(project: Project, run: int, as_json: bool, text: str, **more: str) -> int:
    terminal.emit({**report.of_runs(project, [run])[0], **more}, as_json, lambda: [line(text)])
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
