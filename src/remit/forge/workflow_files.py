"""Which pull requests start a workflow. Gitea Actions has the syntax of GitHub Actions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import yaml

from remit.rules.pull_values import GITLAB_CI_FILE, Workflow

_PATTERN_PARTS = re.compile(r"\*\*/|\*\*|\\.|\[[^]]+\]|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "?", "+": "+"}
_ABOUT_THE_AUTHOR = re.compile(r"(?:github\.(?:triggering_)?actor|user\.login) *==")

_Triggers = dict[str, dict[str, list[str]]]


@dataclass(frozen=True)
class Proposal:
    """What a workflow's filters are held against."""

    target: str
    branch: str
    files: Sequence[str]
    files_of_the_last_push: Sequence[str]
    is_from_a_fork: bool = False


def read(path: str, text: str, proposal: Proposal) -> Workflow | None:
    """None if no pull request starts it. A file that cannot be understood may be meant for every one."""
    if path == GITLAB_CI_FILE:
        # GitLab keeps no pipeline whose rules leave it without jobs, which looks the same as one that never started.
        return Workflow(path=path, is_due=True)
    try:
        # With its other loaders, PyYAML reads the key `on` as true.
        content = yaml.load(text, yaml.BaseLoader)
        if content is None:
            return None
        triggers = _triggers(content["on"])
        if not _may_run(triggers):
            return None
        return _understood(path, content, triggers, proposal)
    except (yaml.YAMLError, re.error, AttributeError, KeyError, TypeError, RecursionError):
        return Workflow(path=path, is_due=True, hindrance="its file is invalid")


def _understood(path: str, content: Any, triggers: _Triggers, proposal: Proposal) -> Workflow:
    """`pull_request_target` is never due: it runs on the target's code, as for labels and licences."""
    on_opening = _runs_for_the_pull_request(triggers, "opened", proposal)
    on_a_push = _runs_for_a_push(triggers, proposal.branch, proposal.files)
    on_an_update = _runs_for_the_pull_request(triggers, "synchronize", proposal)
    on_the_last_push = _runs_for_a_push(triggers, proposal.branch, proposal.files_of_the_last_push)
    is_due = on_opening or on_a_push
    jobs = content["jobs"]
    conditions = " ".join(job.get("if", "") for job in jobs.values())
    needs_a_push_upstream = proposal.is_from_a_fork and not on_opening
    return Workflow(
        path=path,
        is_due=is_due,
        ignores_the_last_push=is_due and not (on_an_update or on_the_last_push),
        may_skip_its_jobs=bool(_ABOUT_THE_AUTHOR.search(conditions)) and "draft" not in conditions,
        hindrance="a push to a fork does not start it here" if needs_a_push_upstream else "",
        jobs_that_skip_drafts=tuple(_name(key, job) for key, job in jobs.items() if "draft" in job.get("if", "")),
        status_names=_status_names(path, content),
    )


def _triggers(events: Any) -> _Triggers:
    """The filters of each event that a pull request can cause."""
    filters = events if isinstance(events, dict) else dict.fromkeys(_as_list(events))
    return {
        event: {key: _as_list(patterns) for key, patterns in (filters[event] or {}).items()}
        for event in ("pull_request", "pull_request_target", "push")
        if event in filters
    }


def _as_list(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _may_run(triggers: _Triggers) -> bool:
    return any(event != "push" or not _is_only_for_tags(filters) for event, filters in triggers.items())


def _is_only_for_tags(filters: dict[str, list[str]]) -> bool:
    return bool(filters.keys() & {"tags", "tags-ignore"}) and not filters.keys() & {"branches", "branches-ignore"}


def _runs_for_the_pull_request(triggers: _Triggers, activity: str, proposal: Proposal) -> bool:
    filters = triggers.get("pull_request")
    if filters is None or activity not in filters.get("types", [activity]):
        return False
    return _lets_through(filters, proposal.target, proposal.files)


def _runs_for_a_push(triggers: _Triggers, branch: str, files: Sequence[str]) -> bool:
    filters = triggers.get("push")
    return filters is not None and not _is_only_for_tags(filters) and _lets_through(filters, branch, files)


def _lets_through(filters: dict[str, list[str]], branch: str, files: Sequence[str]) -> bool:
    return _passes(filters, "branches", [branch]) and _passes(filters, "paths", files)


def _passes(filters: dict[str, list[str]], key: str, names: Sequence[str]) -> bool:
    if key in filters:
        return any(_matches(name, filters[key]) for name in names)
    if f"{key}-ignore" in filters:
        return not all(_matches(name, filters[f"{key}-ignore"]) for name in names)
    return True


def _matches(name: str, patterns: Sequence[str]) -> bool:
    """The last pattern that fits decides, and one that starts with `!` excludes."""
    fitting = [pattern for pattern in patterns if re.fullmatch(_as_regex(pattern.removeprefix("!")), name)]
    return bool(fitting) and not fitting[-1].startswith("!")


def _as_regex(pattern: str) -> str:
    regex = ""
    for part in _PATTERN_PARTS.findall(pattern):
        if part in _WILDCARDS:
            regex += _WILDCARDS[part]
        elif part.startswith("["):
            regex += part
        else:
            regex += re.escape(part[-1])
    return regex


def _name(key: str, job: Any) -> str:
    """As far as it is the same in each run."""
    return str(job.get("name") or key).partition("${{")[0]


def _status_names(path: str, content: Any) -> tuple[str, ...]:
    """Gitea names a job's status `WORKFLOW / JOB (EVENT)`. A workflow without a name is blank there, or in some
    releases has its file's name. A matrix fills in, or adds to, the job's name."""
    workflow_names = [content["name"]] if content.get("name") else ["", path.rpartition("/")[2]]
    job_names = [job.get("name") or key for key, job in content["jobs"].items()]
    return tuple(
        f"{workflow_name} / {job_name} (".partition("${{")[0].lstrip()
        for workflow_name in workflow_names
        for job_name in job_names
    )


def without_shared_names(workflow: Workflow, all_workflows: Iterable[Workflow]) -> Workflow:
    """Jobs of one name share a status, which the last to end overwrites. So none of them counts for this workflow."""
    for other in all_workflows:
        pairs = product(workflow.status_names, other.status_names)
        if other.path != workflow.path and any(own.startswith(its) or its.startswith(own) for own, its in pairs):
            hindrance = f"its jobs cannot be told from those of {other.path}; give each workflow its own name"
            return workflow.but(status_names=(), hindrance=hindrance)
    return workflow
