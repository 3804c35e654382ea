"""Serving runs while showing what happens: a live view at a terminal, plain lines elsewhere."""

import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from rich.live import Live
from rich.text import Text

from remit.app.project import Project
from remit.app.serving import attention
from remit.app.views import report
from remit.cli import asking, terminal, views
from remit.cli.live import table_of
from remit.cli.narrate import narrate
from remit.cli.terminal import line
from remit.engine import alone
from remit.errors import DiskFull, Interrupted
from remit.jobs.worker import Worker
from remit.rules.facts import Answered, Entry, Retried, Started, Supplied, Told, Waived
from remit.rules.state import Run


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
            lines, table = pending.copy(), table_of(worker, runs) if live else None
            pending.clear()
        for text in lines:
            terminal.progress(text)
        if table:
            view.update(table, refresh=True)
        announce(project, worker, told)

    project.journal.listeners.append(hear)
    shown: AbstractContextManager[object] = view if live else nullcontext()
    if not quietly:
        terminal.progress(line())
    with stopping_on_signals(worker), shown, following:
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


def announce(project: Project, worker: Worker, told: set[str]) -> None:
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
def stopping_on_signals(worker: Worker) -> Iterator[None]:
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
