"""The live view: each job under way, its time and its cost."""

import time

from rich.table import Table

from remit.app.views.activity import ActiveJob, RunActivity
from remit.cli import terminal, views
from remit.cli.terminal import duration, line
from remit.rules.words import dollars, short


def table_of(runs: list[RunActivity]) -> Table:
    table = Table.grid(padding=(0, 2))
    for _ in range(5):
        table.add_column(no_wrap=True)
    table.add_column(no_wrap=True, max_width=max(10, terminal.err.width - 64))
    table.add_row()
    now = time.time()
    for run in runs:
        for row in run.rows:
            if isinstance(row, ActiveJob):
                cells = (row.scope, row.task, row.agent or "", duration(now - row.since), _spent(row))
                tool = f"{row.last_tool.name} {row.last_tool.summary}" if row.last_tool else ""
                table.add_row(*map(line, cells), line(short(tool), "dim"))
            else:
                table.add_row(row.scope, row.stage, "", "", "", line(short(row.why), "dim"))
        total = (str(run.run), "in all", "", duration(now - run.started_at), views.cost(run.spending))
        table.add_row(*(line(cell, "dim") for cell in total))
    return table


def _spent(job: ActiveJob) -> str:
    if job.cost_usd:
        return dollars(job.cost_usd)
    return "" if job.tokens is None else f"{job.tokens:,} tokens"
