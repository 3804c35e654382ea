"""The GitLab stand-in's pipelines. Jobs, triggers and other services' statuses are all parts of one."""

from dataclasses import dataclass, field

PASSED = {"success", "skipped"}


@dataclass
class Job:
    id: int
    name: str
    status: str
    kind: str = "build"
    """Or `bridge`, which triggers a pipeline, or `status`, which was set through the API."""
    allow_failure: bool = False
    log: str = ""
    description: str | None = None
    downstream: "Pipeline | None" = None


@dataclass
class Pipeline:
    id: int
    project_id: int
    web_url: str
    sha: str
    ref: str
    source: str
    yaml_errors: str | None = None
    status_without_jobs: str = "created"
    all_jobs: list = field(default_factory=list)

    def jobs(self, *kinds):
        """Without those that were retried."""
        latest = {job.name: job for job in self.all_jobs}
        return [job for job in latest.values() if job.kind in kinds or not kinds]

    @property
    def status(self):
        if not self.all_jobs:
            return "failed" if self.yaml_errors else self.status_without_jobs
        excused = {"manual": "skipped", "failed": "success", "canceled": "success"}
        states = {excused.get(job.status, job.status) if job.allow_failure else job.status for job in self.jobs()}
        if states <= PASSED:
            return "success" if "success" in states else "skipped"
        if states & {"pending", "running"}:
            return "running"
        return next(state for state in ("manual", "created", "failed", "canceled") if state in states)

    def shown(self):
        return {key: getattr(self, key) for key in ("id", "project_id", "sha", "ref", "status", "source", "web_url")}

    def shown_job(self, job):
        shown = _basics(job) | {"web_url": f"{self.web_url.partition('/-/')[0]}/-/jobs/{job.id}"}
        if job.status == "failed":
            shown["failure_reason"] = "script_failure"
        if job.kind == "bridge":
            shown["downstream_pipeline"] = job.downstream and job.downstream.shown()
        return shown | {"pipeline": self.shown()}

    def shown_status(self, job):
        place = {"sha": self.sha, "ref": self.ref, "pipeline_id": self.id}
        return _basics(job) | place | {"description": job.description, "target_url": None}


def _basics(job):
    return {"id": job.id, "name": job.name, "status": job.status, "allow_failure": job.allow_failure}
