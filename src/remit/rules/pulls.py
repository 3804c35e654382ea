"""The shepherd's rules: when a pull request needs a push, what it waits for, and when Remit may merge it."""

from collections.abc import Collection, Mapping, Sequence

from remit.rules import paths
from remit.rules.item.pull_request import PullRequest
from remit.rules.pull_values import CiJob
from remit.rules.settings import Forge
from remit.rules.state import Item
from remit.rules.words import counted, listed

MOST_CI_FIXES = 3
MOST_NAMED_JOBS = 3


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


def own_failures(head: Sequence[CiJob], base: Sequence[CiJob]) -> list[CiJob]:
    """The failed jobs that the base does not fail too.

    Empty until all of CI has ended, so that the builder gets it in one go and the base has had its say.
    """
    failed = [job for job in head if job.state == "failure"]
    if names(head, "pending") or {job.name for job in failed} & set(names(base, "pending")):
        return []
    return [job for job in failed if job.name not in names(base, "failure")]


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
