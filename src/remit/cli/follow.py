"""Showing runs while they are served: a live view at a terminal, plain lines elsewhere."""

from collections import deque
from contextlib import AbstractContextManager, nullcontext

from rich.live import Live
from rich.text import Text

from remit.app.deciding.decision import Decided
from remit.app.project import Project
from remit.app.serving.announcing import Announcer
from remit.app.serving.following import Follower, will_be_picked_up
from remit.app.views.runs import RunView, exit_code, run_view, run_views
from remit.cli import asking, terminal, views
from remit.cli.live import table_of
from remit.cli.narrate import narrate
from remit.cli.terminal import line
from remit.rules.facts import Entry, Started
from remit.rules.state import Run


def serve(project: Project, runs: list[int], *, quietly: bool = False, is_detached: bool = False) -> bool:
    """Serve the runs until they come to rest, and show what happens. Returns False if it was interrupted."""
    follower = Follower(project, runs, announcer(), is_detached=is_detached)
    is_live = terminal.err.is_terminal
    view = Live(console=terminal.err, transient=True, auto_refresh=False)
    # Facts arrive with the journal locked, so they are printed later: a slow terminal must not hold up the work.
    pending: deque[Text] = deque()

    def note(entry: Entry, run: Run) -> None:
        if not quietly and not (is_live and isinstance(entry.fact, Started)):
            pending.extend(narrate(entry, run))

    def draw() -> None:
        while pending:
            terminal.progress(pending.popleft())
        if is_live:
            view.update(table_of(follower.activity()), refresh=True)

    if not quietly:
        terminal.progress(line())
    shown: AbstractContextManager[object] = view if is_live else nullcontext()
    with shown:
        return follower.serve(note, draw)


def announcer() -> Announcer:
    def describe(run: RunView) -> str:
        return "\n".join(text.plain for text in views.endings([run])).strip() + "\n"

    return Announcer(describe, warn=lambda text: terminal.progress(line(text, "yellow")))


def to_the_end(project: Project, runs: list[int], as_json: bool, *, is_detached: bool = False) -> int:
    if not runs:
        nothing = {"run": None, "cost_usd": None, "items": (), "questions": ()}
        terminal.emit(nothing, as_json, lambda: [line('There is nothing to carry on. Start with: remit run "..."')])
        return 0
    attended = terminal.attended() and not as_json
    while serve(project, runs, is_detached=is_detached) and attended:
        answered_runs = asking.ask_in_place(project, run_views(project, runs))
        if not answered_runs:
            break
        runs = sorted({*runs, *answered_runs})
    ended = run_views(project, runs)
    terminal.emit({**ended[-1].model_dump(), "other_runs": ended[:-1]}, as_json, lambda: views.endings(ended))
    return exit_code(ended)


def after_decision(project: Project, decided: Decided, as_json: bool) -> int:
    """At a terminal the work goes on at once. A script only records the decision."""
    run = decided.run
    project.hand_over(run)
    if terminal.attended() and not as_json and not project.ledger.is_followed(run):
        terminal.progress(line(f"Recorded. {decided.reply}"))
        return to_the_end(project, [run], as_json)
    if not decided.has_work:
        return only_report(project, run, as_json, f"Recorded. {decided.reply}")
    then = "The running Remit picks it up." if will_be_picked_up(project, run) else "Carry on with: remit resume"
    return only_report(project, run, as_json, f"Recorded. {decided.reply}\n{then}")


def only_report(project: Project, run: int, as_json: bool, text: str, **more: str) -> int:
    terminal.emit({**run_view(project, run).model_dump(), **more}, as_json, lambda: [line(text)])
    return 0
