"""The shepherd's rules: when a pull request needs a push, what it waits for, and when Remit may merge it."""

import re
from collections.abc import Collection, Mapping, Sequence

from remit.rules import paths
from remit.rules.item.pull_request import PullRequest
from remit.rules.pull_values import CiJob, CiState
from remit.rules.settings import Forge
from remit.rules.state import Item
from remit.rules.words import counted, listed

MOST_CI_FIXES = 3
MOST_NAMED_JOBS = 3
_EVENT_IN_A_NAME = re.compile(r" \((?:push|pull_request)\)$|/(?:push|pr|pull_request)(?=/|$)")


def is_merged(item: Item) -> bool:
    return bool(item.pull and item.pull.merged)


def needs_push(item: Item) -> bool:
    """A change that only moved to a newer base is not pushed, since a push runs CI again and may void approvals."""
    pull = item.pull
    if pull is None or item.change is None:
        return True
    return item.change.id != pull.vouched or pull.must_update or bool(pull.fixes or pull.red)


def beyond_scope(item: Item) -> list[str]:
    """What a fix for a reviewer changed outside the item. Only the owner can widen it."""
    if not (item.pull and item.pull.fenced and item.change):
        return []
    drift = paths.drift(item.plan.paths, item.change.files)
    return [path for path in drift if path not in item.pull.files and not paths.is_test(path)]


def is_trusted(login: str, me: str, settings: Forge) -> bool:
    """The token's account is the owner's own, unless it is a bot that others post through too."""
    named = {name.strip().removeprefix("@").casefold() for name in settings.trusted}
    return login.casefold() in named or (login.casefold() == me.casefold() and not me.endswith("[bot]"))


def names(jobs: Sequence[CiJob], state: str) -> list[str]:
    return [job.name for job in jobs if job.state == state]


def state_by_name(jobs: Sequence[CiJob]) -> dict[str, CiState]:
    """Where jobs of several workflows share a name, one that has not passed stands for them."""
    states = {job.name: job.state for job in jobs}
    return states | {job.name: job.state for job in jobs if job.state != "success"}


def titles(jobs: Sequence[CiJob], state: str) -> set[tuple[str, str]]:
    return {_title(job) for job in jobs if job.state == state}


def _title(job: CiJob) -> tuple[str, str]:
    """What a job is known by, on the base as on a pull request."""
    return job.workflow, _EVENT_IN_A_NAME.sub("", job.name)


def own_failures(head: Sequence[CiJob], base: Sequence[CiJob]) -> list[CiJob]:
    """The failed jobs that the base does not fail too.

    Empty until all of CI has ended, so that the builder gets it in one go and the base has had its say.
    """
    if names(head, "pending") or titles(head, "failure") & titles(base, "pending"):
        return []
    inherited = titles(base, "failure")
    return [job for job in head if job.state == "failure" and _title(job) not in inherited]


def waits_for(
    pull: PullRequest,
    ci: Sequence[CiJob],
    verdicts: Mapping[str, str],
    trusted: Collection[str],
    settings: Forge,
    now: float,
) -> str | None:
    """What a merge still waits for, or None once Remit may ask the forge. Its protection then has the last word."""
    if pending := [job for job in ci if job.state == "pending"]:
        # A run that has no jobs yet says why.
        described = [
            f"{job.name} ({job.description})" if job.is_a_workflow and not job.id else job.name for job in pending
        ]
        return f"waits for CI: {listed(described, MOST_NAMED_JOBS)}"
    if failed := names(ci, "failure"):
        why = "the builder changed nothing" if pull.head in pull.ci_tried else "it is not green on the base either"
        return f"CI is red ({listed(failed, MOST_NAMED_JOBS)}), and {why}"
    if cancelled := names(ci, "cancelled"):
        return f"CI was cancelled ({listed(cancelled, MOST_NAMED_JOBS)}); run it again on the forge"
    if objecting := sorted(login for login, verdict in verdicts.items() if verdict == "changes"):
        return f"waits for {', '.join(objecting)}, who asked for changes"
    if not settings.merge:
        return "waits for a person to merge it"
    if (lacking := settings.approvals - sum(login in trusted for login in verdicts)) > 0:
        return f"waits for {counted(lacking, 'more approval')} from the people whom you named"
    return "waits for CI to start" if now < pull.pushed_at + settings.ci_seconds else None
