"""Telling the owner, through their `notify` command, that a run needs them or has ended."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from remit.app.project import Project
from remit.app.serving import attention
from remit.app.views.runs import RunView, run_view
from remit.errors import Refusal
from remit.jobs.worker import Worker
from remit.rules.state import Run


@dataclass
class Announcer:
    describe: Callable[[RunView], str]
    warn: Callable[[str], None]
    _told: set[str] = field(default_factory=set, init=False)
    _sender: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1), init=False)
    """The command runs in a thread of its own, so that a slow one does not hold up the runs."""

    def announce(self, project: Project, worker: Worker) -> None:
        for run in self._runs_with_news(project, worker):
            command = worker.fleet.machine.notify if worker.fleet else run.settings.notify
            if not command or run.is_talk or run.is_proof:
                continue
            self._sender.submit(self._send, project, command, self.describe(run_view(project, run.number)))

    def finish(self) -> None:
        self._sender.submit(lambda: None).result()

    def _send(self, project: Project, command: str, text: str) -> None:
        try:
            trouble = attention.notify(project, command, text)
        except (Refusal, OSError) as error:
            trouble = str(error)
        if trouble:
            self.warn(f"The notify command failed: {trouble}.")

    def _runs_with_news(self, project: Project, worker: Worker) -> list[Run]:
        """Each run that has come to rest through this process's work.

        A run that watches pull requests may not rest for days, so its owner hears of each new thing that needs them.
        """
        if not _idle_runs(worker):
            return []
        with project.journal.reading() as state:
            schedule = project.journal.schedule()
            worked = [state[number] for number in _idle_runs(worker)]
            with_news = [run for run in worked if schedule.at_rest(run)]
            watching = [run for run in worked if schedule.only_watches(run)]
            worker.worked_on -= {run.number for run in (*with_news, *watching)}
            for run in watching:
                if news := attention.needs(run, schedule) - self._told:
                    self._told |= news
                    with_news.append(run)
        return with_news


def _idle_runs(worker: Worker) -> set[int]:
    return worker.worked_on - {context.job.run for context in list(worker.running.values())}
