"""One look at a pull request. It records nothing unless something has changed, and is then repeated later."""

import hashlib
import time
from typing import NamedTuple

from remit.forge.base import Pull, Unavailable
from remit.git import changes
from remit.jobs import land
from remit.jobs.context import Context, Later
from remit.jobs.pulls import events, expected_ci, merging
from remit.rules import missing_ci, pull_texts, pulls, questions
from remit.rules.facts import Asked, CiFailed, ItemFact, Observed, Settled
from remit.rules.item.pull_request import PullRequest
from remit.rules.pull_values import CiJob, Comment

LONGEST_COMMENT = 8000
DAY = 86400


class _Standing(NamedTuple):
    waits_for: str
    is_queued: bool = False


def watch(context: Context) -> list[ItemFact]:
    item = context.item
    known = context.item.pull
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
    item = context.item
    forge = context.forge
    settings = context.run.settings.forge
    now = time.time()
    pull = forge.pull(known.number)
    if happened := events.of(context, pull):
        return happened
    me = forge.me()
    ci = forge.ci(known.head)
    verdicts = forge.verdicts(known.number, known.same_change)
    comments = forge.comments(known.number)
    said = [
        comment
        for comment in comments
        if not (comment.author in (me, known.author) and comment.text.startswith(pull_texts.MARK))
    ]
    trusted = {
        name for name in (*verdicts, *(comment.author for comment in said)) if pulls.is_trusted(name, me, settings)
    }
    new = [
        comment
        for comment in said
        if comment.author in trusted and comment.id not in known.known and comment.text.strip()
    ]
    # A bot's or a stranger's chatter does not keep a pull request fresh.
    state = (known.head, [(job.name, job.state) for job in ci], sorted(verdicts.items()), len(known.known) + len(new))
    activity = hashlib.sha256(repr(state).encode()).hexdigest()[:16]
    waits_for = pulls.waits_for(known, ci, verdicts, trusted, settings, now)
    if waits_for is None and settings.needs_ci is not False:
        tip = context.tip()
        expected = expected_ci.of(context, known, tip)
        waits_for = missing_ci.why_to_wait(ci, expected, settings)
        if waits_for and not new and expected_ci.has_changed_on_the_target(context, known, tip, expected):
            return land.rebase(context, tip, must_update=True)
    standing = _Standing(waits_for or "") if new else _move_on(context, known, pull, ci, waits_for)
    if isinstance(standing, list):
        return standing
    observed = Observed(
        item=item.id,
        activity=activity,
        ci=tuple(ci),
        comments=tuple(map(_shortened, new)),
        strangers=tuple(sorted({comment.author for comment in said} - trusted)),
        waits_for=standing.waits_for,
        is_queued=standing.is_queued,
        stale=activity == known.activity and now > known.active_at + settings.stale_days * DAY,
    )
    return [] if known.seen and known.seen.but(comments=()) == context.as_recorded(observed) else [observed]


def _move_on(
    context: Context, known: PullRequest, pull: Pull, ci: list[CiJob], waits_for: str | None
) -> list[ItemFact] | _Standing:
    """What there is to record of the next step, or else where the pull request stands."""
    forge = context.forge
    queue = forge.queue(known.number) if context.run.settings.forge.merge else None
    if queue and queue.position:
        # Only what Remit has put there is Remit's to take out.
        if waits_for and known.queued_head:
            return merging.leave_queue(context)
        return _Standing(f"is number {queue.position} in the merge queue", is_queued=not waits_for)
    ejection = queue.ejection if queue and known.queued_head == known.head else None
    if ejection and (work := merging.after_an_ejection(context, known, ejection)):
        return work
    if waits_for is None:
        context.take_the_turn()
    # A merge queue tests the change on the newest tip itself.
    if work := _work_for_the_builder(context, known, pull, ci, ready=waits_for is None and queue is None):
        return work
    if ejection:
        return _Standing(f"has left the merge queue ({ejection.reason}); add it again on the forge")
    if waits_for := waits_for or merging.obstacle(context, known, pull):
        return _Standing(waits_for)
    if queue is None:
        refused = merging.merge(context, known)
        return _Standing(refused) if refused else events.of(context, forge.pull(known.number))
    if refused := forge.join_queue(known.number, known.head):
        return _Standing(f"cannot join the merge queue yet: {refused}")
    return _Standing("has joined the merge queue", is_queued=True)


def _shortened(comment: Comment) -> Comment:
    return comment.but(text=comment.text[:LONGEST_COMMENT])


def _work_for_the_builder(
    context: Context, known: PullRequest, pull: Pull, ci: list[CiJob], *, ready: bool
) -> list[ItemFact]:
    """Or only for the checks: before a merge, the change is tested on the target's newest tip."""
    forge = context.forge
    change = context.change
    failed = pulls.titles(ci, "failure")
    if failed and known.head not in known.ci_tried and (own := pulls.own_failures(ci, forge.ci(known.base))):
        return [CiFailed(item=context.item.id, jobs=merging.logs_of(context, own))]
    if not (ready or failed or pull.behind or pull.mergeable is False):
        return []
    tip = context.tip()
    if tip == known.base:
        return []
    inherited = failed & pulls.titles(forge.ci(known.base), "failure") if failed else set()
    mended = bool(inherited) and inherited <= pulls.titles(forge.ci(tip), "success")
    conflicts = pull.mergeable is False and bool(changes.carried_to(context.repo, change, tip)[1])
    if pull.behind or mended or conflicts or (ready and tip != change.base):
        return land.rebase(context, tip, must_update=pull.behind or mended)
    return []


def _after_the_merge(context: Context, known: PullRequest) -> list[ItemFact]:
    item = context.item
    forge = context.forge
    settings = context.run.settings.forge
    now = time.time()
    assert item.landed
    ci = forge.ci(item.landed.commit)
    before = forge.ci(context.change.base) if pulls.names(ci, "failure") else []
    if red := [job.name for job in pulls.own_failures(ci, before)]:
        question = questions.revert(item, f"CI went red on {context.run.started.target}: {', '.join(red)}")
        asked = Asked(item=item.id, question=question, by="remit", about=questions.REVERT)
        return [asked, Settled(item=item.id, red=tuple(red))]
    waited = settings.stale_days * DAY if pulls.names([*ci, *before], "pending") else settings.ci_seconds
    return [Settled(item=item.id)] if now >= known.pushed_at + waited else []
