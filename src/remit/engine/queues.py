"""For many machines: one short DBOS workflow per job, on queues that limit how many run at once."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from remit.engine.performer import Performer
from remit.jobs.worker import Worker
from remit.rules.jobs import Job
from remit.rules.settings import Limits
from remit.store.leases import Lease
from remit.store.postgres import url_of

SEATS = "seats"
POLL_SECONDS = 0.5


def queue_of(job: Job, agent: str | None = None) -> str:
    """Each agent has its own queue, since not every worker has every agent."""
    return f"{SEATS}:{agent}" if agent else job.kind.queue


class Queues(Performer):
    def __init__(self, worker: Worker, agents: Collection[str], limits: Limits, lease: Lease) -> None:
        super().__init__(worker)
        shared = worker.journal.ledger.shared
        assert shared
        self._url = url_of(shared).render_as_string(hide_password=False)
        self._sizes = {f"{SEATS}:{agent}": limits.seats for agent in agents} | {"checks": limits.checks, "refs": 1}
        self._lease = lease
        self._is_open = False

    def register(self) -> None:
        """Queues that exist before a launch are polled at once, and not a second later."""
        from dbos import DBOS, DBOSClient

        DBOS.migrate(self._url)
        client = DBOSClient(system_database_url=self._url)
        for queue, size in self._sizes.items():
            client.register_queue(queue, worker_concurrency=size, polling_interval_sec=POLL_SECONDS)
        # One at a time anywhere, so that each merge is of a change that was tested on the tip that it goes onto.
        client.register_queue("forge", global_concurrency=1, polling_interval_sec=POLL_SECONDS)
        client.destroy()

    def launch(self) -> None:
        from dbos import DBOS

        settings: Any = {
            "name": "remit",
            "system_database_url": self._url,
            "application_version": "1",
            "log_level": "CRITICAL",
            "max_executor_threads": sum(self._sizes.values()) + 8,
            "executor_id": self._lease.id,
            "sys_db_pool_size": 3,
            "sys_db_idle_transaction_timeout_sec": self._lease.seconds,
        }
        DBOS(config=settings)
        DBOS.listen_queues([*self._sizes, "forge"])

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
        self._is_open = True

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

        if not self._is_open:
            return
        ended = DBOS.list_workflows(status=["SUCCESS", "CANCELLED"], limit=2000, load_input=False, load_output=False)
        DBOS.delete_workflows([workflow.workflow_id for workflow in ended])

    def close(self) -> None:
        """Jobs under way are paid for, so they finish first, unless the worker is cancelled."""
        from dbos import DBOS

        self.worker.close()
        self._is_open = False
        with suppress(Exception):
            DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=0)
