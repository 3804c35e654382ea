"""The live view: each job under way, its time and its cost."""

import time

from rich.table import Table

from remit.app.views import report
from remit.cli import terminal, views
from remit.cli.terminal import duration, line
from remit.jobs.worker import Worker
from remit.rules.facts import Started
from remit.rules.state import Item
from remit.rules.words import dollars, short


def table_of(worker: Worker, runs: list[int]) -> Table:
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
