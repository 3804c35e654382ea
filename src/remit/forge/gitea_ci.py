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
    return [_job(status, repo.remote.web, commit) for status in statuses if status["context"] != STATUS]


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
                if urlsplit(data["html_url"]).path == urlsplit(job.url).path:
                    return repo.api.tail(f"{repo.path}/actions/jobs/{data['id']}/logs", MOST_LOG_BYTES)
    return job.description


def can_read_logs(repo: GiteaRepo) -> bool:
    """A log is found through the list of runs, which only an admin gets."""
    try:
        repo.get("/actions/runs", limit="1")
    except Denied:
        return False
    return True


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
