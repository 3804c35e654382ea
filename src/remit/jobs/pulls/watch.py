"""One look at a pull request. It records nothing unless something has changed, and is then repeated later."""

import hashlib
import time

from remit.forge.base import Pull, Unavailable
from remit.git import changes
from remit.jobs import land
from remit.jobs.context import Context, Later
from remit.jobs.pulls import events, publish
from remit.rules import letters, markdown, pulls, questions, rounds
from remit.rules.facts import Asked, CiFailed, ItemFact, Observed, Settled
from remit.rules.item.pull_request import PullRequest
from remit.rules.pull_values import CiJob, Comment, FailedJob
from remit.rules.steps import step

MOST_LOGS, LONGEST_LOG, LONGEST_COMMENT = 5, 8000, 8000
DAY = 86400


def watch(context: Context) -> list[ItemFact]:
    item, known = context.item, context.item.pull
    assert known
    try:
        found = _after_the_merge(context, known) if item.landed else _look(context, known)
    except Unavailable as error:
        unseen = Observed(item=item.id, activity=known.activity, waits_for="the forge does not answer for now")
        if known.seen == unseen:
            raise Later(error.until) from None
        return [unseen]
    if not found:
        raise Later
    return found


def _look(context: Context, known: PullRequest) -> list[ItemFact]:
    item, forge, settings, now = context.item, context.forge, context.run.settings.forge, time.time()
    pull = forge.pull(known.number)
    if happened := events.of(context, pull):
        return happened
    me, ci, verdicts = forge.me(), forge.ci(known.head), forge.verdicts(known.number, known.same_change)
    comments = forge.comments(known.number)
    said = [one for one in comments if not (one.author in (me, known.author) and one.text.startswith(letters.MARK))]
    trusted = {name for name in (*verdicts, *(one.author for one in said)) if pulls.is_trusted(name, me, settings)}
    new = [one for one in said if one.author in trusted and one.id not in known.known and one.text.strip()]
    # A bot's or a stranger's chatter does not keep a pull request fresh.
    state = (known.head, [(job.name, job.state) for job in ci], sorted(verdicts.items()), len(known.known) + len(new))
    activity = hashlib.sha256(repr(state).encode()).hexdigest()[:16]
    waits_for = pulls.waits_for(known, ci, verdicts, trusted, settings, now)

    if not new:
        if waits_for is None:
            context.take_the_turn()
        if work := _work_for_the_builder(context, known, pull, ci, ready=waits_for is None):
            return work
        if waits_for is None and (waits_for := _merge(context, known, pull)) is None:
            return events.of(context, forge.pull(known.number))
    observed = Observed(
        item=item.id,
        activity=activity,
        ci=tuple(ci),
        comments=tuple(map(_shortened, new)),
        strangers=tuple(sorted({one.author for one in said} - trusted)),
        waits_for=waits_for or "",
        stale=activity == known.activity and now > known.active_at + settings.stale_days * DAY,
    )
    return [] if known.seen and known.seen.but(comments=()) == context.as_recorded(observed) else [observed]


def _shortened(comment: Comment) -> Comment:
    return comment.but(text=comment.text[:LONGEST_COMMENT])


def _work_for_the_builder(
    context: Context, known: PullRequest, pull: Pull, ci: list[CiJob], *, ready: bool
) -> list[ItemFact]:
    """Or only for the checks: before a merge, the change is tested on the target's newest tip."""
    forge, change, failed = context.forge, context.change, set(pulls.names(ci, "failure"))
    if failed and known.head not in known.ci_tried and (own := pulls.own_failures(ci, forge.ci(known.base))):
        logs = tuple(FailedJob(name=job.name, log=forge.log(job)[-LONGEST_LOG:]) for job in own[:MOST_LOGS])
        return [CiFailed(item=context.item.id, jobs=logs)]
    if not (ready or failed or pull.behind or pull.mergeable is False):
        return []
    tip = context.tip()
    if tip == known.base:
        return []
    inherited = failed & set(pulls.names(forge.ci(known.base), "failure")) if failed else set()
    mended = bool(inherited) and inherited <= set(pulls.names(forge.ci(tip), "success"))
    conflicts = pull.mergeable is False and bool(changes.carried_to(context.repo, change, tip)[1])
    if pull.behind or mended or conflicts or (ready and tip != change.base):
        return land.rebase(context, tip, must_update=pull.behind or mended)
    return []


def _merge(context: Context, known: PullRequest, pull: Pull) -> str | None:
    """Returns what it still waits for."""
    item, target = context.item, context.run.started.target
    if pull.base_branch != target:
        return f"now goes into {pull.base_branch}, and was tested for {target}; set that back"
    if pull.draft:
        return "is a draft"
    if pull.mergeable is None or pull.head != known.head:
        return "waits for the forge to find it mergeable"
    if known.posted != letters.of(item, step(item)).digest and not rounds.no_more_attempts(item, "post"):
        return "waits for its evidence to be posted"
    if not context.still_ready():
        raise Later
    written = markdown.defused(land.message(context).partition("\n")[2])
    body = f"{written}\n\n{letters.reference(item)}".strip()
    method = context.run.settings.forge.merge_method
    refused = context.forge.merge(known.number, known.head, method, f"{publish.title(context)} (#{known.number})", body)
    return refused and f"cannot be merged yet: {refused}"


def _after_the_merge(context: Context, known: PullRequest) -> list[ItemFact]:
    item, forge, settings, now = context.item, context.forge, context.run.settings.forge, time.time()
    assert item.landed
    ci = forge.ci(item.landed.commit)
    before = forge.ci(context.change.base) if pulls.names(ci, "failure") else []
    if red := [job.name for job in pulls.own_failures(ci, before)]:
        question = questions.revert(item, f"CI went red on {context.run.started.target}: {', '.join(red)}")
        asked = Asked(item=item.id, question=question, by="remit", about=questions.REVERT)
        return [asked, Settled(item=item.id, red=tuple(red))]
    waited = settings.stale_days * DAY if pulls.names([*ci, *before], "pending") else settings.ci_seconds
    return [Settled(item=item.id)] if now >= known.pushed_at + waited else []
