"""CI on GitLab: pipelines, their jobs and logs, and commit statuses, each of which is part of some pipeline."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from remit.forge.base import MOST_LOG_BYTES, STATUS, Denied, Unavailable, worst_of_each_name
from remit.forge.gitlab_project import Project
from remit.forge.http import Api
from remit.rules.pull_values import GITLAB_CI_FILE, CiJob, CiState
from remit.rules.text import one_line

_SOURCES = (
    "push",
    "merge_request_event",
    "external",
    "external_pull_request_event",
    "web",
    "api",
    "trigger",
    "pipeline",
)
"""The pipelines that judge a commit. A schedule's or a security scan's only happens to run on it."""
_ENDED: dict[str, CiState] = {"success": "success", "failed": "failure", "canceled": "cancelled"}
_WORST_LAST: tuple[CiState, ...] = ("cancelled", "success", "pending", "failure")
_STAMP = r"\d{4}-\d\d-\d\dT[\d:.]+Z [0-9a-f]{2}[OE]"
_MARKUP = re.compile(r"\x1b\[[\d;]*[A-Za-z]|section_(?:start|end):\d+:[\w.-]+(?:\[[^]\n]*\])?\r?")


def jobs(project: Project, commit: str) -> list[CiJob]:
    """Where a branch's pipeline and a merge request's have the same job, the worse result stands for both.
    A cancelled one gives way to any other that ran."""
    if _has_own_ci(project):
        found = [job for pipeline in _pipelines(project, commit) for job in _jobs(project.api, pipeline)]
        found = [job.but(workflow=GITLAB_CI_FILE) if job.is_a_workflow else job for job in found]
    else:
        statuses = project.all(f"/repository/commits/{commit}/statuses")
        found = [_job(status, "") for status in statuses if status["name"] != STATUS]
    return worst_of_each_name(found, _WORST_LAST)


def workflows_among(project: Project, files: Sequence[str]) -> list[str]:
    return [GITLAB_CI_FILE] if GITLAB_CI_FILE in files and _has_own_ci(project) else []


def log(api: Api, job: CiJob) -> str:
    text = ""
    if job.id:
        # Logs can be erased, and a job that never started has none.
        with suppress(Denied):
            text = api.tail(f"{job.id}/trace", MOST_LOG_BYTES)
    # After a time stamp, a plus sign means that the line before goes on.
    text = re.sub(rf"\n{_STAMP}\+|^{_STAMP}[ +]", "", text, flags=re.MULTILINE)
    # A carriage return starts a line afresh, as a progress bar does.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in _MARKUP.sub("", text).split("\n")]
    return "\n".join(lines).strip().encode()[-MOST_LOG_BYTES:].decode(errors="ignore") or job.description


def set_status(project: Project, commit: str, state: CiState, description: str, *, may_start_pipeline: bool) -> None:
    """A pipeline's result is that of its jobs and statuses. One that held only Remit's status would pass for green
    CI, so the status stays out of a pipeline that has no jobs, and starts none where a merge needs a green one."""
    statuses = sorted(project.all(f"/repository/commits/{commit}/statuses"), key=lambda status: status["id"])
    posted = {status["pipeline_id"]: status for status in statuses if status["name"] == STATUS}
    wanted = {"failure": "failed", "cancelled": "canceled"}.get(state, state)
    body: dict[str, Any] = {"name": STATUS, "state": wanted, "description": one_line(description, 255)}
    if not statuses:
        if may_start_pipeline and not project.find("/pipelines", sha=commit):
            _post_status(project, commit, body)
        return
    # A pending status that was left in an earlier pipeline would keep it running for ever.
    for pipeline in sorted({*posted, max(status["pipeline_id"] for status in statuses)}):
        # GitLab refuses a second pending status.
        if pipeline not in posted or posted[pipeline]["status"] != wanted:
            _post_status(project, commit, body | {"pipeline_id": pipeline})


def _post_status(project: Project, commit: str, body: dict[str, Any]) -> None:
    try:
        project.send("POST", f"/statuses/{commit}", body)
    except Denied as denied:
        if denied.status == 409:
            raise Unavailable("GitLab is busy with another status of this commit.") from None
        raise


def last_train_commit(project: Project, number: int) -> str | None:
    pipelines = project.all_in_small_pages(f"/merge_requests/{number}/pipelines")
    commits = {
        pipeline["id"]: str(pipeline["sha"]) for pipeline in pipelines if pipeline["ref"] == _ref(number, "train")
    }
    return commits[max(commits)] if commits else None


def _has_own_ci(project: Project) -> bool:
    """With GitLab CI turned off, pipelines cannot be listed, though other services still set statuses."""
    return bool(project.get()["builds_access_level"] != "disabled")


def _ref(number: int, kind: str) -> str:
    return f"refs/merge-requests/{number}/{kind}"


def _pipelines(project: Project, commit: str) -> list[Any]:
    """The newest pipeline of each ref. Statuses that came before it have a pipeline of their own, which also counts."""
    found = list(project.all("/pipelines", sha=commit))
    for request in project.find_all(f"/repository/commits/{commit}/merge_requests"):
        if request["state"] in ("opened", "locked"):
            found += _of_merge_request(project, request["iid"], commit)
    judging = [pipeline for pipeline in found if pipeline["source"] in _SOURCES]
    judging.sort(key=lambda pipeline: pipeline["id"])
    return list({(pipeline["ref"], pipeline["source"] == "external"): pipeline for pipeline in judging}.values())


def _of_merge_request(project: Project, number: int, commit: str) -> list[Any]:
    """A merge request's pipelines include a fork's, and those of merged results, which run on a trial merge."""
    pipelines = list(project.all_in_small_pages(f"/merge_requests/{number}/pipelines"))
    found = [pipeline for pipeline in pipelines if pipeline["sha"] == commit]
    if trials := [pipeline for pipeline in pipelines if pipeline["ref"] == _ref(number, "merge")]:
        newest = max(trials, key=lambda pipeline: pipeline["id"])
        trial = project.find(f"/repository/commits/{newest['sha']}")
        if trial and commit in trial["parent_ids"][1:]:
            found.append(newest)
    return found


def _jobs(api: Api, pipeline: Any, prefix: str = "") -> Iterator[CiJob]:
    project = Project(api, pipeline["project_id"])
    path = f"/pipelines/{pipeline['id']}"
    is_external = pipeline["source"] == "external"
    builds = [] if is_external else list(project.all(f"{path}/jobs"))
    triggers = [] if is_external else list(project.all(f"{path}/bridges"))
    # Jobs and triggers are listed again among the statuses, beside those of outside CI.
    listed = {entry["id"] for entry in (*builds, *triggers)}
    statuses = [
        status
        for status in project.all(f"/repository/commits/{pipeline['sha']}/statuses", pipeline_id=pipeline["id"])
        if status["pipeline_id"] == pipeline["id"] and status["id"] not in listed
    ]
    remits_own = [_job(status, prefix) for status in statuses if status["name"] == STATUS]
    found = [_job(status, prefix) for status in statuses if status["name"] != STATUS]
    found += [_build(project, job, prefix) for job in builds if not _is_optional(job)]
    for trigger in triggers:
        if not _is_optional(trigger):
            found += _triggered(api, trigger, pipeline["project_id"], prefix)
    yield from found

    # A pipeline in which nothing ran, having been skipped, says nothing about the code.
    state = "cancelled" if pipeline["status"] == "skipped" else _ENDED.get(pipeline["status"], "pending")
    is_explained = state == "success" or state in [job.state for job in (*found, *remits_own)]
    stands_as_a_job = not is_explained if found else not is_external
    if stands_as_a_job:
        errors = project.get(path)["yaml_errors"]
        if errors:
            state = "failure"
        elif state == "success":
            state = "cancelled"
        yield CiJob(
            name=f"{prefix}pipeline",
            state=state,
            description=errors or f"No job says more than that the pipeline's status is {pipeline['status']}.",
            url=pipeline["web_url"],
            is_a_workflow=not is_external,
        )


def _build(project: Project, data: Any, prefix: str) -> CiJob:
    has_log = data["status"] != "manual"
    return _job(data, prefix).but(id=f"{project.path}/jobs/{data['id']}" if has_log else "", is_a_workflow=True)


def _triggered(api: Api, trigger: Any, project_id: int, prefix: str) -> list[CiJob]:
    """A trigger may pass as soon as it has started its child. Another project's pipeline counts only through it."""
    job = _job(trigger, prefix).but(is_a_workflow=True)
    child = trigger["downstream_pipeline"]
    if not child or child["project_id"] != project_id or trigger["allow_failure"]:
        return [job]
    children = list(_jobs(api, child, f"{job.name}/"))
    is_explained = job.state == "success" or job.state in [child.state for child in children]
    return children if is_explained else [*children, job]


def _is_optional(job: Any) -> bool:
    """A job that may fail is no result if nobody started it, or if someone cancelled it."""
    return bool(job["status"] in ("manual", "canceled") and job["allow_failure"])


def _job(data: Any, prefix: str) -> CiJob:
    status = data["status"]
    has_passed = status == "skipped" or (status == "failed" and data["allow_failure"])
    said = "it waits for a person to start it" if status == "manual" else data.get("failure_reason") or status
    return CiJob(
        name=prefix + data["name"],
        state="success" if has_passed else _ENDED.get(status, "pending"),
        was_skipped=status == "skipped",
        description=data.get("description") or said,
        url=data.get("web_url") or data.get("target_url") or "",
    )
