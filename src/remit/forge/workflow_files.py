"""Reads a workflow of GitHub Actions, or of Gitea Actions, which has the same syntax: which changes start it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from remit.rules.pull_values import Workflow

_PATTERN_PARTS = re.compile(r"\*\*/|\*\*|\\.|\[[^]]+\]|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "?", "+": "+"}


@dataclass(frozen=True)
class Proposal:
    """What a workflow's filters are held against."""

    target: str
    branch: str
    files: Sequence[str]
    files_of_the_last_push: Sequence[str]


def read(path: str, text: str, proposal: Proposal) -> Workflow | None:
    """None if no pull request starts it. A file that cannot be understood may be meant for every one."""
    try:
        # With its other loaders, PyYAML reads the key `on` as true.
        content = yaml.load(text, yaml.BaseLoader)
        if content is None:
            return None
        triggers = _triggers(content["on"])
        if not _may_run(triggers):
            return None
        return Workflow(path=path, is_due=_is_due(triggers, proposal), status_names=_status_names(path, content))
    except (yaml.YAMLError, re.error, AttributeError, KeyError, TypeError, RecursionError):
        return Workflow(path=path, is_due=True, is_invalid=True)


def _triggers(events: Any) -> dict[str, dict[str, list[str]]]:
    """The filters of each event that a pull request can cause."""
    filters = events if isinstance(events, dict) else dict.fromkeys(_as_list(events))
    return {
        event: {key: _as_list(patterns) for key, patterns in (filters[event] or {}).items()}
        for event in ("pull_request", "pull_request_target", "push")
        if event in filters
    }


def _as_list(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _may_run(triggers: dict[str, dict[str, list[str]]]) -> bool:
    return any(event != "push" or not _is_only_for_tags(filters) for event, filters in triggers.items())


def _is_only_for_tags(filters: dict[str, list[str]]) -> bool:
    return bool(filters.keys() & {"tags", "tags-ignore"}) and not filters.keys() & {"branches", "branches-ignore"}


def _is_due(triggers: dict[str, dict[str, list[str]]], proposal: Proposal) -> bool:
    """`pull_request_target` is left out: it runs the target's file on the target's code, as for labels and licences."""
    if (filters := triggers.get("pull_request")) is not None:
        is_for_each_push = "types" not in filters or {"opened", "synchronize"} <= set(filters["types"])
        if is_for_each_push and _lets_through(filters, proposal.target, proposal.files):
            return True
    filters = triggers.get("push")
    if filters is None or _is_only_for_tags(filters):
        return False
    return _lets_through(filters, proposal.branch, proposal.files_of_the_last_push)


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
