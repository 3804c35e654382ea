"""Whether a commit's own files say that CI should run on its pull request."""

from fnmatch import fnmatchcase

import yaml

from remit.git.repo import Repo
from remit.rules import pull_services
from remit.rules.pull_services import ACTIONS, GITLAB_CI
from remit.rules.pull_values import ExpectedCi, ForgeKind


def of(repo: Repo, commit: str, kind: ForgeKind, target: str) -> ExpectedCi:
    files = list(filter(pull_services.set_up_by, repo.files(commit)))
    triggers = {path: _triggers(repo.read(commit, path) or "") for path in files if ACTIONS.is_set_up_by(path)}
    may_run = [path for path in files if path not in triggers or _runs_on_a_change(triggers[path])]
    must_run = []
    if kind == "github":
        must_run = [path for path in triggers if path.startswith(".github/") and _always_runs(triggers[path], target)]
    elif kind == "gitlab":
        # GitLab keeps no pipeline whose rules leave it without jobs, so another service's status must not stand in.
        must_run = list(filter(GITLAB_CI.is_set_up_by, files))
    return ExpectedCi(files=tuple(may_run), workflows=tuple(must_run))


def _triggers(text: str) -> dict[str, object]:
    """A file that cannot be read may be meant for every pull request."""
    try:
        # With its other loaders, PyYAML reads the key `on` as true.
        events = yaml.load(text, yaml.BaseLoader)["on"]
        names = [events] if isinstance(events, str) else events
        return dict(events) if isinstance(events, dict) else dict.fromkeys(names)
    except (yaml.YAMLError, KeyError, TypeError, RecursionError):
        return {"pull_request": None}


def _runs_on_a_change(triggers: dict[str, object]) -> bool:
    if "pull_request" in triggers or "pull_request_target" in triggers:
        return True
    push = triggers.get("push")
    only_tags = isinstance(push, dict) and "tags" in push and not {"branches", "branches-ignore"} & push.keys()
    return "push" in triggers and not only_tags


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
