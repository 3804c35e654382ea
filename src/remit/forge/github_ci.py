"""CI on GitHub: check runs, commit statuses and their logs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from remit.forge.base import STATUS, Denied
from remit.forge.http import Api
from remit.rules.pull_values import CiJob, CiState

MOST_BYTES = 200_000
_WORST_LAST: tuple[CiState, ...] = ("success", "pending", "failure")
_STAMPS_AND_COLOURS = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*m|\r$", re.MULTILINE)


def statuses(api: Api, repo: str, commit: str) -> Iterator[Any]:
    """The latest of each name."""
    return api.pages(f"{repo}/commits/{commit}/status", "statuses", per_page=100)


def jobs(api: Api, repo: str, commit: str) -> list[CiJob]:
    """Where different jobs share a name, the worst stands for them all."""
    found = [_status(one) for one in statuses(api, repo, commit) if one["context"].lower() != STATUS]
    found += map(_check_run, _latest_runs(api, repo, commit))
    by_name = {job.name: job for job in sorted(found, key=lambda job: _WORST_LAST.index(job.state))}
    return [by_name[name] for name in sorted(by_name)]


def log(api: Api, repo: str, job: CiJob) -> str:
    kind, _, id = job.id.partition("-")
    if kind == "actions":
        # Logs expire, and a job that never started has none.
        with suppress(Denied):
            return _end(_STAMPS_AND_COLOURS.sub("", api.tail(f"{repo}/actions/jobs/{id}/logs", MOST_BYTES)))
    if not id:
        return job.description
    output = api.get(f"{repo}/check-runs/{id}")["output"]
    notes = api.get(f"{repo}/check-runs/{id}/annotations", per_page=100) if output["annotations_count"] else ()
    parts = [output["title"], output["summary"], output["text"]]
    parts += (f"{note['path']}:{note['start_line']}: {note['message']}" for note in notes)
    return _end("\n".join(filter(None, parts))) or job.description


def _end(text: str) -> str:
    return text.encode(errors="replace")[-MOST_BYTES:].decode(errors="ignore")


def _latest_runs(api: Api, repo: str, commit: str) -> list[Any]:
    """A run replaces an earlier one of its name only if the same workflow made both, for the same kind of event."""
    runs = list(api.pages(f"{repo}/commits/{commit}/check-runs", "check_runs", filter="latest", per_page=100))
    workflows = {}
    if len({run["name"] for run in runs}) < len(runs):
        # Without leave to read Actions, every suite counts.
        with suppress(Denied):
            listed = api.pages(f"{repo}/actions/runs", "workflow_runs", head_sha=commit, per_page=100)
            workflows = {one.get("check_suite_id"): (one["workflow_id"], one["event"]) for one in listed}
    latest = {}
    for run in sorted(runs, key=lambda run: run["id"]):
        suite = run["check_suite"]["id"] if run["check_suite"] else run["id"]
        latest[run["name"], workflows.get(suite, suite)] = run
    return list(latest.values())


def _status(data: Any) -> CiJob:
    state = data["state"] if data["state"] in ("pending", "success") else "failure"
    return CiJob(name=data["context"], state=state, description=data["description"] or "", url=data["target_url"] or "")


def _check_run(data: Any) -> CiJob:
    state: CiState = "success" if data["conclusion"] in ("success", "neutral", "skipped") else "failure"
    # An Actions job has the id of its check run.
    kind = "actions" if (data["app"] or {}).get("slug") == "github-actions" else "check"
    return CiJob(
        name=data["name"],
        state=state if data["status"] == "completed" else "pending",
        description=data["output"]["title"] or data["conclusion"] or data["status"],
        url=data["html_url"] or "",
        id=f"{kind}-{data['id']}",
    )
