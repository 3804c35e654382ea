"""What the threads of one machine and the queues of many do alike with a job."""

import threading

from remit.jobs.worker import Worker


class Performer:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.changed = threading.Event()
        """To be set whenever a job has ended."""
        self.fault: Exception | None = None

    def perform(self, job_id: str) -> None:
        try:
            self.worker.perform(job_id)
        except Exception as error:
            # Not even the failure could be recorded, so going on would only repeat the job.
            self.fault = error
            self.worker.cancel.set()
