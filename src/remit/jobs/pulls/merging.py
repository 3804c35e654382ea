"""Merging a pull request that lacks nothing: at once, or through its base's merge queue."""

from remit.forge.base import Ejection, Pull
from remit.forge.kinds import KINDS
from remit.jobs import land
from remit.jobs.context import Context, Later
from remit.jobs.pulls import publish
from remit.rules import pull_texts, pulls, rounds
from remit.rules.facts import CiFailed, Dequeued, ItemFact
from remit.rules.item.pull_request import PullRequest
from remit.rules.pull_values import CiJob, FailedJob
from remit.rules.steps import step

MOST_LOGS = 5
LONGEST_LOG = 8000


def obstacle(context: Context, known: PullRequest, pull: Pull) -> str | None:
    item = context.item
    target = context.run.started.target
    if pull.base_branch != target:
        return f"now goes into {pull.base_branch}, and was tested for {target}; set that back"
    if pull.draft:
        return "is a draft"
    if pull.mergeable is None or pull.head != known.head:
        return "waits for the forge to find it mergeable"
    if known.posted != pull_texts.of(item, step(item)).digest and not rounds.no_more_attempts(item, "post"):
        return "waits for its evidence to be posted"
    if not context.still_ready():
        raise Later
    return None


def merge(context: Context, known: PullRequest) -> str | None:
    """Returns what it still waits for."""
    written = publish.for_a_commit(context, land.message(context).partition("\n")[2])
    body = f"{written}\n\n{pull_texts.reference(context.item)}".strip()
    title = f"{publish.title(context)} ({KINDS[context.forge.remote.kind].pull_sign}{known.number})"
    refused = context.forge.merge(known.number, known.head, context.run.settings.forge.merge_method, title, body)
    return refused and f"cannot be merged yet: {refused}"


def logs_of(context: Context, failed: list[CiJob]) -> tuple[FailedJob, ...]:
    return tuple(FailedJob(name=job.name, log=context.forge.log(job)[-LONGEST_LOG:]) for job in failed[:MOST_LOGS])


def after_an_ejection(context: Context, known: PullRequest, ejection: Ejection) -> list[ItemFact]:
    """The facts that send a failed job to the builder, if one failed.

    The builder works on the target's new tip, since the two failed together.
    """
    jobs = context.forge.ci(ejection.commit) if ejection.commit and ejection.commit != known.head else []
    if not pulls.names(jobs, "failure"):
        return []
    failed = [job for job in jobs if job.state == "failure"]
    ejected = CiFailed(item=context.item.id, jobs=logs_of(context, failed), in_the_queue=True)
    tip = context.tip()
    return [*(land.rebase(context, tip, must_update=True) if tip != context.change.base else ()), ejected]


def leave_queue(context: Context) -> list[ItemFact]:
    """The item has work to do again, or was stopped, and the queue would merge it all the same."""
    assert context.item.pull
    context.forge.leave_queue(context.item.pull.number)
    return [Dequeued(item=context.item.id)]
