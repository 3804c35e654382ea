"""For many machines: one short DBOS workflow per job, on queues that limit how many run at once."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from remit.engine.performer import Performer
from remit.rules.jobs import Job
from remit.rules.settings import Limits

SEATS = "seats"


def queue_of(job: Job, agent: str | None = None) -> str:
    """Each agent has its own queue, since not every worker has every agent."""
    return f"{SEATS}:{agent}" if agent else job.kind.queue


class Queues(Performer):
    def launch(self, url: str, limits: Limits, seat_queues: Collection[str], poll: float, **more: Any) -> None:
        from dbos import DBOS, DBOSClient

        sizes = {**dict.fromkeys(seat_queues, limits.seats), "checks": limits.checks, "refs": 1}
        # Queues that exist before the launch are polled at once, and not a second later.
        DBOS.migrate(url)
        client = DBOSClient(system_database_url=url)
        for queue, size in sizes.items():
            client.register_queue(queue, worker_concurrency=size, polling_interval_sec=poll)
        # One at a time anywhere, so that each merge is of a change that was tested on the tip that it goes onto.
        client.register_queue("forge", global_concurrency=1, polling_interval_sec=poll)
        client.destroy()
        settings: Any = {
            "name": "remit",
            "system_database_url": url,
            "application_version": "1",
            "log_level": "CRITICAL",
            "notification_listener_polling_interval_sec": 0.1,
            "max_executor_threads": sum(sizes.values()) + 8,
        }
        DBOS(config=settings | more)
        DBOS.listen_queues([*sizes, "forge"])

        # It is never replayed, so it needs no steps: an interrupted job is enqueued anew.
        @DBOS.workflow(name="job")
        def workflow(job_id: str) -> None:
            try:
                self.perform(job_id)
            finally:
                self.changed.set()

        self._workflow = workflow
        self.worker.closed = False
        DBOS.launch()

    def enqueue(self, job: Job, queue: str, rank: int) -> None:
        """The job's id keeps it from being queued twice. It is no workflow id, since those can never run again."""
        from dbos import DBOS, SetEnqueueOptions, error

        options = SetEnqueueOptions(deduplication_id=job.id, priority=(job.priority + 1) * 1_000_000 + rank)
        with suppress(error.DBOSQueueDeduplicatedError), options:
            DBOS.enqueue_workflow(queue, self._workflow, job.id)

    def active(self) -> list[tuple[str, str, str | None]]:
        """Of every worker: each workflow that has not ended, its job, and the worker that has taken it."""
        from dbos import DBOS

        found = DBOS.list_workflows(status=["ENQUEUED", "PENDING"], load_input=False, load_output=False)
        return [
            (w.workflow_id, w.deduplication_id or "", w.executor_id if w.status == "PENDING" else None) for w in found
        ]

    def cancel(self, workflows: list[str]) -> None:
        from dbos import DBOS

        DBOS.cancel_workflows(workflows)

    def forget_ended(self) -> None:
        """The ledger is the record."""
        from dbos import DBOS

        ended = DBOS.list_workflows(status=["SUCCESS", "CANCELLED"], limit=2000, load_input=False, load_output=False)
        DBOS.delete_workflows([one.workflow_id for one in ended])

    def close(self) -> None:
        """Jobs under way are paid for, so they finish first, unless the worker is cancelled."""
        from dbos import DBOS

        self.worker.close()
        with suppress(Exception):
            DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=0)
