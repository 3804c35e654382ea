"""CI on GitHub: workflow runs, check runs, commit statuses and their logs."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from remit.forge.base import MOST_LOG_BYTES, STATUS, Denied, worst_of_each_name
from remit.forge.http import Api
from remit.rules.pull_values import CiJob, CiState

_WORKFLOW_FILE = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
_ERROR = b"##[error]"
_WORST_LAST: tuple[CiState, ...] = ("success", "cancelled", "pending", "failure")
_STAMPS_AND_COLOURS = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*m|\r$", re.MULTILINE)
# In `action_required`, a person must approve the run, or act on the check.
_CONCLUSIONS: dict[str, CiState] = {
    "success": "success",
    "neutral": "success",
    "skipped": "success",
    "cancelled": "cancelled",
    "stale": "cancelled",
    "action_required": "pending",
}


def statuses(api: Api, repo: str, commit: str) -> Iterator[Any]:
    """The latest commit status of each name."""
    return api.pages(f"{repo}/commits/{commit}/status", "statuses", per_page=100)


def check_runs(api: Api, repo: str, commit: str) -> list[Any] | None:
    """The commit's check runs. None for a fine-grained personal token, which GitHub keeps out of the Checks API."""
    try:
        return list(api.pages(f"{repo}/commits/{commit}/check-runs", "check_runs", filter="latest", per_page=100))
    except Denied as denied:
        if denied.status != 403:
            raise
        return None


def jobs(api: Api, repo: str, commit: str) -> list[CiJob]:
    """Where different jobs of a workflow share a name, the worst stands for them all."""
    found = [_status(status) for status in statuses(api, repo, commit) if status["context"].lower() != STATUS]
    runs = sorted(api.pages(f"{repo}/actions/runs", "workflow_runs", head_sha=commit, per_page=100), key=_id)
    # A run replaces an earlier one only if the same workflow made both, for the same kind of event.
    latest = {(run["workflow_id"], run["event"]): run for run in runs}.values()
    checks = check_runs(api, repo, commit)
    for run in latest:
        run_jobs = _jobs_of(api, repo, run, checks)
        if not _jobs_explain(run, run_jobs):
            run_jobs.append(_run_as_a_job(run))
        # The path may end in the ref that the file was read from.
        path = re.sub(r"(\.ya?ml)@.*", r"\1", run["path"])
        found += (job.but(workflow=path) for job in run_jobs)
    suites = {run.get("check_suite_id") for run in runs}
    found += (_check_run(check) for check in checks or () if _suite(check) not in suites)
    return worst_of_each_name(found, _WORST_LAST)


def workflows_among(api: Api, repo: str, files: Sequence[str]) -> list[str]:
    """One that GitHub has turned off by itself, after 60 quiet days or in a fork, is CI that should have run."""
    paths = list(filter(_WORKFLOW_FILE.fullmatch, files))
    known = api.pages(f"{repo}/actions/workflows", "workflows", per_page=100) if paths else ()
    turned_off = {workflow["path"] for workflow in known if workflow["state"] == "disabled_manually"}
    return [path for path in paths if path not in turned_off]


def _id(data: Any) -> int:
    return int(data["id"])


def _suite(check: Any) -> int:
    return int(check["check_suite"]["id"]) if check["check_suite"] else -1


def _jobs_of(api: Api, repo: str, run: Any, checks: list[Any] | None) -> list[CiJob]:
    if checks is not None:
        return [_check_run(check) for check in checks if _suite(check) == run.get("check_suite_id")]
    listed = api.pages(f"{repo}/actions/runs/{run['id']}/jobs", "jobs", filter="latest", per_page=100)
    return [_job(job, f"actions-{job['id']}", job["conclusion"] or job["status"]) for job in listed]


def _jobs_explain(run: Any, run_jobs: list[CiJob]) -> bool:
    """A run has no jobs while it waits, or if its file is invalid. A job that needs another appears only later."""
    state = _state(run)
    states = {job.state for job in run_jobs}
    if state == "success":
        return bool(states)
    return state in states or (state == "cancelled" and "failure" in states)


def _run_as_a_job(run: Any) -> CiJob:
    if run["conclusion"] == "action_required":
        description = "waits for a maintainer to approve it"
    elif _state(run) == "failure":
        description = f"The workflow {run['path']} failed outside its jobs. Its file may be invalid."
    else:
        description = run["conclusion"] or run["status"]
    return _job(run | {"name": run.get("name") or run["path"]}, "", description).but(is_a_workflow=True)


def _state(data: Any) -> CiState:
    return _CONCLUSIONS.get(data["conclusion"], "failure") if data["status"] == "completed" else "pending"


def _job(data: Any, id: str, description: str) -> CiJob:
    return CiJob(
        name=data["name"],
        state=_state(data),
        was_skipped=data["conclusion"] == "skipped",
        description=description,
        url=data["html_url"] or "",
        id=id,
        is_a_workflow=id.startswith("actions-"),
    )


def _check_run(data: Any) -> CiJob:
    app = (data["app"] or {}).get("slug") or ""
    description = data["output"]["title"] or data["conclusion"] or data["status"]
    if app == "github-actions":
        # An Actions job has the id of its check run.
        return _job(data, f"actions-{data['id']}", description)
    return _job(data, f"check-{data['id']}", description).but(app=app)


def _status(data: Any) -> CiJob:
    url = data["target_url"] or ""
    return CiJob(
        name=data["context"],
        state=data["state"] if data["state"] in ("pending", "success") else "failure",
        description=data["description"] or "",
        url=url,
        is_a_workflow="/actions/runs/" in url,
    )


def log(api: Api, repo: str, job: CiJob) -> str:
    kind, _, id = job.id.partition("-")
    if kind == "actions":
        # Logs expire, and a job that never started has none.
        with suppress(Denied):
            # After the last error come the clean-up and the logs of service containers.
            text = api.tail(f"{repo}/actions/jobs/{id}/logs", MOST_LOG_BYTES, last_line_with=_ERROR)
            return _last_bytes(_STAMPS_AND_COLOURS.sub("", text))
    if id:
        with suppress(Denied):
            return _check_runs_output(api, repo, id) or job.description
    return job.description


def _check_runs_output(api: Api, repo: str, id: str) -> str:
    output = api.get(f"{repo}/check-runs/{id}")["output"]
    notes = api.get(f"{repo}/check-runs/{id}/annotations", per_page=100) if output["annotations_count"] else ()
    parts = [output["title"], output["summary"], output["text"]]
    parts += (f"{note['path']}:{note['start_line']}: {note['message']}" for note in notes)
    return _last_bytes("\n".join(filter(None, parts)))


def _last_bytes(text: str) -> str:
    return text.encode(errors="replace")[-MOST_LOG_BYTES:].decode(errors="ignore")
