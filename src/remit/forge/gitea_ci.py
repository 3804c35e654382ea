"""CI on Gitea: commit statuses, and the logs of Gitea Actions, which reports each job as a status."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin, urlsplit

from remit.forge.base import MOST_LOG_BYTES, STATUS, Denied
from remit.forge.gitea_repo import GiteaRepo
from remit.rules.pull_values import CiJob, CiState

_FORGEJO_FOLDER = ".forgejo/workflows/"
"""Only Forgejo reads it. Its version ends in that of the Gitea that it fits, as in `11.0.0+gitea-1.22.0`."""
_FOLDERS = (_FORGEJO_FOLDER, ".gitea/workflows/", ".github/workflows/")
_STATES: dict[str, CiState] = {"pending": "pending", "success": "success", "skipped": "success"}
"""Any other is a failure. That includes `warning`, which Jenkins sets when tests have failed."""
_CANCELLED = re.compile(r"Has been cancelled|Cancell?ed after .*")
"""Gitea Actions reports a cancelled job as a failure. Only its description, which differs between releases, tells."""
_SKIPPED = "Has been skipped"
"""Older releases report a skipped job as a success with this description."""


def jobs(repo: GiteaRepo, commit: str) -> list[CiJob]:
    statuses = repo.all(f"/commits/{commit}/status", "statuses")
    found = [_job(status, repo.remote.web, commit) for status in statuses if status["context"] != STATUS]
    if not any(job.is_a_workflow for job in found):
        return found
    for run in _latest_runs(repo, commit):
        workflow = run["path"].partition("@")[0]
        found = [job.but(workflow=workflow) if _is_part_of(job.url, run["html_url"]) else job for job in found]
        # Jobs of one name in two workflows of one name share a status, and the last to end overwrites it.
        whole = _run_as_a_job(run, workflow, commit)
        states = {job.state for job in found if _is_part_of(job.url, run["html_url"])}
        if not states or whole.state not in {"success", *states}:
            found.append(whole)
    return found


def _latest_runs(repo: GiteaRepo, commit: str) -> list[Any]:
    """One for each workflow and event. None on Forgejo, or before Gitea 1.25."""
    with suppress(Denied, KeyError):
        runs = sorted(repo.all("/actions/runs", "workflow_runs", head_sha=commit), key=lambda run: run["id"])
        judging = [run for run in runs if run["event"] == "push" or run["event"].startswith("pull_request")]
        return list({(run["path"], run["event"]): run for run in judging}.values())
    return []


def _is_part_of(url: str, whole: str) -> bool:
    return f"{urlsplit(url).path}/".startswith(f"{urlsplit(whole).path}/")


def _run_as_a_job(run: Any, workflow: str, commit: str) -> CiJob:
    ending = run.get("conclusion") or "pending"
    return CiJob(
        name=f"{workflow} ({run['event']})",
        state="cancelled" if ending == "cancelled" else _STATES.get(ending, "failure"),
        was_skipped=ending == "skipped",
        description=run.get("conclusion") or run["status"],
        url=run["html_url"],
        id=commit,
        is_a_workflow=True,
        workflow=workflow,
    )


def _job(status: Any, web: str, commit: str) -> CiJob:
    link = status["target_url"]
    is_cancelled = _CANCELLED.fullmatch(status["description"])
    return CiJob(
        name=status["context"],
        state="cancelled" if is_cancelled else _STATES.get(status["status"], "failure"),
        was_skipped=status["status"] == "skipped" or status["description"] == _SKIPPED,
        description=status["description"],
        url=urljoin(web, link) if link.startswith("/") else link,
        id=commit,
        is_a_workflow="/actions/runs/" in link,
    )


def log(repo: GiteaRepo, job: CiJob) -> str:
    if job.url.startswith(f"{repo.remote.web}/actions/runs/"):
        # Logs expire, and not every version serves them.
        with suppress(Denied, KeyError):
            for data in _actions_jobs(repo, commit=job.id):
                # For a whole run, it is the log of the first job that failed.
                is_the_one = "/jobs/" in job.url or data.get("conclusion") == "failure"
                if is_the_one and _is_part_of(data["html_url"], job.url):
                    return repo.api.tail(f"{repo.path}/actions/jobs/{data['id']}/logs", MOST_LOG_BYTES)
    return job.description


def _actions_jobs(repo: GiteaRepo, commit: str) -> Iterator[Any]:
    for run in repo.all("/actions/runs", "workflow_runs", head_sha=commit):
        yield from repo.all(f"/actions/runs/{run['id']}/jobs", "jobs")


def workflows_among(repo: GiteaRepo, files: Sequence[str]) -> list[str]:
    """Only the first of the folders that exists counts, with all that is below it."""
    folders = [folder for folder in _FOLDERS if any(path.startswith(folder) for path in files)]
    if not folders or not repo.get().get("has_actions"):
        return []
    if _FORGEJO_FOLDER in folders and "+gitea" not in repo.api.get("/version")["version"]:
        folders.remove(_FORGEJO_FOLDER)
    known: list[Any] = []
    # Not every version lists them.
    with suppress(Denied):
        known = repo.get("/actions/workflows")["workflows"] or []
    turned_off = {workflow["path"] for workflow in known if workflow["state"] == "disabled_manually"}
    paths = [path for path in files if path.startswith(tuple(folders[:1])) and path.endswith((".yml", ".yaml"))]
    return [path for path in paths if path not in turned_off]
