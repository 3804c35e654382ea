"""`remit worker` at a terminal."""

from remit.app.project import Project
from remit.app.serving import leasing
from remit.cli import follow, terminal
from remit.cli.terminal import line
from remit.rules.settings import Settings
from remit.rules.words import short


def as_a_worker(project: Project, machine: Settings) -> None:
    def joined(name: str) -> None:
        terminal.progress(line(f"Working as {name}. End it with Ctrl-C; its jobs then go to others."))

    def began(scope: str, task: str) -> None:
        terminal.progress(line(f"{scope:<5} {task}"))

    def dropped(why: str) -> None:
        terminal.progress(line(f"This worker has ended its seats: {short(why)}. It joins again.", "yellow"))

    leasing.work(project, machine, leasing.Display(joined, began, dropped), follow.announcer())
