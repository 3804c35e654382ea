"""How a pull request's events change its item."""

from typing import assert_never

from remit.rules import facts, questions
from remit.rules.fold import work
from remit.rules.item.candidate import BySeat
from remit.rules.item.pull_request import PullRequest
from remit.rules.markdown import prose
from remit.rules.pull_values import Comment
from remit.rules.state import Inquiry, Item


def apply(item: Item, fact: facts.PullFact, at: float) -> None:
    if isinstance(fact, facts.BranchNamed):
        item.named_branch = fact.branch
        return
    if isinstance(fact, facts.Published):
        _published(item, fact, at)
        return
    pull = item.pull
    if pull is None:
        return
    match fact:
        case facts.Observed():
            _observed(item, pull, fact, at)
        case facts.CiFailed():
            pull.red = fact.jobs
            pull.ci_fixes = pull.ci_fixes + 1
            pull.red_in_the_queue = fact.in_the_queue
            if fact.in_the_queue:
                pull.queued_head = None
                pull.was_ejected = True
            else:
                pull.ci_tried.add(pull.head)
            where = "CI failed in the merge queue" if fact.in_the_queue else "the pull request's CI failed"
            item.builds.owed = where
            item.builds.failed = 0
        case facts.Dequeued():
            pull.queued_head = None
        case facts.Shepherded():
            _shepherded(item, pull, fact)
        case facts.Posted():
            pull.posted = fact.digest
        case facts.Merged():
            _merged(item, pull, fact, at)
        case facts.Settled():
            pull.settled = True
        case _:
            assert_never(fact)


def _published(item: Item, fact: facts.Published, at: float) -> None:
    if item.pull is None or item.pull.number != fact.number:
        first_builds = item.pull.first_builds if item.pull else len(item.builds.replies)
        item.pull = PullRequest(fact.number, fact.url, fact.commit, at, at, first_builds, fact.author)
    pull = item.pull
    pull.may_replace = False
    pull.amendments = len(item.amendments)
    item.remote_head = fact.commit
    changed = pull.vouched != fact.change.id
    pull.same_change = [*([] if changed and pull.head != fact.commit else pull.same_change), fact.commit]
    said = f"This is changed in {fact.commit}." if changed else "The builder looked at this, and changed nothing."
    pull.replies += [(comment, said) for comment, _ in pull.fixes]
    if pull.head != fact.commit:
        pull.head = fact.commit
        pull.pushed_at = at
        pull.active_at = at
        pull.seen = None
    pull.vouched = fact.change.id
    pull.base = fact.change.base
    pull.files = fact.change.files
    pull.evidence = fact.evidence
    pull.fixes = []
    pull.red = ()
    pull.must_update = False
    pull.fenced = False
    # What follows is a new task, with its own rounds. Meanwhile others may take the item's paths.
    work.close_round(item)
    item.rounds.blocked = 0
    item.builds.gave_up = False
    item.holding_since = None
    if not item.landed:
        item.landing = None


def _merged(item: Item, pull: PullRequest, fact: facts.Merged, at: float) -> None:
    if pull.merged:
        return
    if pull.fixes or item.builds.owed or (item.change and item.change.id != pull.vouched and not item.supplied):
        kept = f"; that work is at {item.change.head[:12]}" if item.change and item.change.id != pull.vouched else ""
        pull.overtaken = f"it was merged while Remit was still changing it{kept}"
    pull.replies += [(comment, "This was merged before Remit had made that change.") for comment, _ in pull.fixes]
    del item.amendments[pull.amendments :]
    if fact.change.id != pull.vouched:
        work.treat_as_any_change(item)
    work.close_round(item)
    work.move(item, fact.change, item.candidate.origin if item.candidate else BySeat(None))
    pull.merged = fact.commit
    pull.pushed_at = at
    pull.fixes = []
    # It is on the target now, so it is judged whatever the owner had in mind for it.
    item.hold = None
    item.builds.owed = None
    item.rethinks.size_was_seen = True
    item.rethinks.due = None
    pull.closed = False
    pull.queued_head = None
    for inquiry in item.open_inquiries:
        inquiry.moot = True


def _observed(item: Item, pull: PullRequest, fact: facts.Observed, at: float) -> None:
    if fact.activity != pull.activity:
        pull.activity = fact.activity
        pull.active_at = at
    pull.seen = fact
    pull.closed = fact.closed
    pull.unanswered += fact.comments
    pull.known |= {comment.id: comment for comment in fact.comments}
    if fact.is_queued:
        pull.queued_head = pull.head
    # What fails only in the merge queue is green here every time.
    if fact.ci and all(job.state == "success" for job in fact.ci) and not pull.was_ejected:
        pull.ci_fixes = 0
    item.failures.pop("post", None)


def _shepherded(item: Item, pull: PullRequest, fact: facts.Shepherded) -> None:
    for decision in fact.reply.comments:
        comment = pull.known[decision.comment]
        if decision.action == "fix":
            _fix(item, pull, comment, decision.text)
            pull.fenced = True
        elif decision.action == "answer":
            pull.replies.append((comment, f"{prose(decision.text)}\n\n{fact.quoted[decision.comment]}"))
        elif decision.action == "ask":
            pull.replies.append((comment, "This goes beyond what was planned, so Remit has asked its owner."))
    heard = {decision.comment for decision in fact.reply.comments}
    pull.unanswered = [comment for comment in pull.unanswered if comment.id not in heard]


def _fix(item: Item, pull: PullRequest, comment: Comment, what: str) -> None:
    pull.fixes.append((comment, what))
    item.amendments.append(f"{comment.author} asked in the pull request for this: {what}")
    item.builds.owed = "a reviewer asks for a change"
    item.builds.failed = 0


def answered(item: Item, inquiry: Inquiry, fact: facts.Answered) -> None:
    pull = item.pull
    if pull and (comment := pull.known.get((inquiry.asked.about or "").removeprefix(questions.COMMENT))):
        if fact.option == questions.STOP:
            pull.replies.append((comment, "The owner leaves this out of this pull request."))
        else:
            _fix(item, pull, comment, fact.text if fact.option is None else comment.text[:1000])
            pull.fenced = False


def pushed(item: Item, commit: str, at: float) -> None:
    item.remote_head = commit
    if pull := item.pull:
        pull.same_change = [commit]
        pull.head = commit
        pull.vouched = None
        pull.seen = None
        pull.pushed_at = at
        pull.active_at = at


def retried(item: Item) -> None:
    """After a close, the next push goes to the same pull request if it is open again, and else to a new one."""
    if item.pull and item.pull.closed:
        item.pull.closed = False
        item.pull.must_update = True
        item.pull.may_replace = True
