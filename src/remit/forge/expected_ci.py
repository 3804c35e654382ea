"""Whether a commit's own files say that CI should run on its pull request."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

import yaml

from remit.git.repo import Repo
from remit.rules.pull_values import ExpectedCi, ForgeKind

_WORKFLOW = re.compile(r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml")
_OTHER_CI = re.compile(
    r"\.gitlab-ci\.yml|\.circleci/config\.ya?ml|\.woodpecker(?:\.ya?ml|/.+)|\.drone\.yml|Jenkinsfile"
    r"|azure-pipelines\.ya?ml|\.buildkite/.+|\.travis\.yml|\.cirrus\.yml|\.?appveyor\.yml"
)


def of(repo: Repo, commit: str, kind: ForgeKind, target: str) -> ExpectedCi:
    files = repo.files(commit)
    workflows = {path: _triggers(repo.read(commit, path) or "") for path in files if _WORKFLOW.fullmatch(path)}
    possible = [path for path, triggers in workflows.items() if any(_on_a_change(triggers))]
    other_services = list(filter(_OTHER_CI.fullmatch, files))
    own = [
        path
        for path in possible
        if kind == "github" and path.startswith(".github/") and _always_runs(workflows[path], target)
    ]
    # GitLab keeps no pipeline whose rules leave it without jobs, so another service's status must not stand in for it.
    if kind == "gitlab" and ".gitlab-ci.yml" in files:
        own = [".gitlab-ci.yml"]
    return ExpectedCi(files=(*possible, *other_services), workflows=tuple(own))


def _triggers(text: str) -> dict[str, object]:
    """A file that cannot be read may be meant for every pull request."""
    try:
        # With its other loaders, PyYAML reads the key `on` as true.
        events = yaml.load(text, yaml.BaseLoader)["on"]
        names = [events] if isinstance(events, str) else events
        return dict(events) if isinstance(events, dict) else dict.fromkeys(names)
    except (yaml.YAMLError, KeyError, TypeError, RecursionError):
        return {"pull_request": None}


def _on_a_change(triggers: dict[str, object]) -> Iterator[bool]:
    yield "pull_request" in triggers or "pull_request_target" in triggers
    push = triggers.get("push")
    only_tags = isinstance(push, dict) and "tags" in push and not {"branches", "branches-ignore"} & push.keys()
    yield "push" in triggers and not only_tags


def _always_runs(triggers: dict[str, object], target: str) -> bool:
    if "pull_request" not in triggers:
        return False
    filters = triggers["pull_request"]
    if not isinstance(filters, dict):
        return True
    branches = filters.get("branches", ["*"])
    patterns = [str(pattern) for pattern in (branches if isinstance(branches, list) else [branches])]
    is_for_the_target = any(fnmatchcase(target, pattern) for pattern in patterns) and "!" not in "".join(patterns)
    is_for_each_push = "types" not in filters or all(event in filters["types"] for event in ("opened", "synchronize"))
    return filters.keys() <= {"branches", "types"} and is_for_the_target and is_for_each_push
