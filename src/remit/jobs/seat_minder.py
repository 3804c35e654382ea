"""Counts what a running seat uses, shows that to the owner, and says when the seat must end."""

import time

from remit.agents.base import Launch, Progress
from remit.jobs.context import Context
from remit.jobs.outside_changes import Lookout
from remit.rules import budget
from remit.rules.facts import SeatEnded
from remit.store import live


class SeatMinder:
    def __init__(self, context: Context, launch: Launch, progress: Progress, mcp_servers: tuple[str, ...]) -> None:
        self.lookout = Lookout(context)
        self._context = context
        self._launch = launch
        self._progress = progress
        self._mcp_servers = mcp_servers
        self._began = time.monotonic()
        self._tools_shown = 0

    def used(self) -> SeatEnded:
        """The fact that would be recorded if the seat ended now. The run's other seats see it too."""
        context = self._context
        progress = self._progress
        assert context.seat
        cost = progress.cost_usd
        if cost is None:
            cost = budget.priced(progress.tokens, context.settings.agents[context.seat.agent].prices)
        ended = SeatEnded(item=context.item_id, task=context.job.task, seat=context.seat, served=progress.model)
        context.used = ended.but(
            seconds=round(time.monotonic() - self._began, 3),
            tokens=progress.tokens,
            cost_usd=cost,
            mcp_servers=tuple(name for name in self._mcp_servers if name not in progress.failed_servers),
        )
        return context.used

    def must_end(self) -> bool:
        context = self._context
        progress = self._progress
        self._launch.tend()
        self.lookout.glance()
        so_far = self.used()
        with context.journal.glancing():
            exhausted = budget.exhausted(context.run, [so_far, *context.others()])
            started = context.present_scope().running.get(context.job.task)
        if exhausted:
            # The owner may have raised the budget within the last second.
            with context.journal.reading():
                exhausted = budget.exhausted(context.run, [so_far, *context.others()])
        if started and self._tools_shown != len(progress.tools):
            self._tools_shown = len(progress.tools)
            live.show(context.journal.ledger, started, so_far, progress.tools)
        is_over_a_limit = budget.seat_limit_reached(so_far, context.settings.limits) or exhausted
        return context.cancelled() or (bool(is_over_a_limit) and not progress.finished)
