"""What people did to the pull request itself: closing it, merging it, or pushing to it."""

from collections.abc import Iterable
from contextlib import suppress

from remit.errors import Refusal
from remit.forge.base import Pull
from remit.forge.kinds import KINDS
from remit.git import changes, notes
from remit.git.repo import Repo
from remit.jobs.context import Context, JobFailed, Later
from remit.rules import stages
from remit.rules.facts import Dequeued, ItemFact, Merged, Observed, Supplied
from remit.rules.jobs import JobKind
from remit.rules.state import Item
from remit.rules.values import Failure
from remit.store.journal import Journal


def of(context: Context, pull: Pull) -> list[ItemFact]:
    item = context.item
    assert item.pull
    if pull.state == "merged":
        return [_merged(context, pull)]
    if pull.state == "closed":
        return [Observed(item=item.id, closed=True)]
    # The API can lag behind a push, so git has the last word on the head.
    return pushed(context, fetch_head(context)) if pull.head != item.pull.head else []


def notice(context: Context) -> list[ItemFact]:
    """Looks at the pull request of an item that waits for the owner.

    Whatever goes wrong here is met again when it goes on.
    """
    item = context.item
    assert item.pull
    with suppress(Refusal, JobFailed):
        pull = context.forge.pull(item.pull.number)
        # A push would replace the work that the owner has stopped, or has in their hands.
        if not (item.hold and pull.state == "open") and (happened := of(context, pull)):
            return happened
    raise Later


def fetch_head(context: Context) -> str | None:
    item = context.item
    return context.branch_remote.fetch(f"refs/heads/{item.remote_branch}", f"refs/remit/pulls/{item.id}")


def pushed(context: Context, head: str | None) -> list[ItemFact]:
    """A person's commits, together with whatever Remit has not pushed yet."""
    item = context.item
    repo = context.repo
    change = context.change
    if head is None or head == item.remote_head:
        return []
    if context.fleet:
        context.receipt_remote.take_receipts()
    # A push of Remit's own may be missing from the record after a crash, but it has its receipt.
    ours = {*notes.listing(repo), item.remote_head}
    line = repo.git("rev-list", "--first-parent", head, f"^{change.base}").split()
    last = next((commit for commit in line if commit in ours), item.remote_head or change.base)
    # A person has set the branch back, and Remit's later commits are not wanted again.
    if item.remote_head and repo.has(item.remote_head) and repo.contains(item.remote_head, last):
        last = item.remote_head
    if last == head:
        return []
    tree = repo.tree_of(head)
    bases = [head]
    conflicts: tuple[str, ...] = ()
    if not (item.pull and change.id == item.pull.vouched):
        unpushed = changes.work_commit(repo, change.tree, last, "Not pushed yet")
        tree, conflicts = changes.carried_to(repo, change.but(base=last, head=unpushed), head)
        bases = [head, change.base]
    kept = context.keep(tree, repo.git("merge-base", context.tip(), *bases))
    if kept is None:
        raise JobFailed(Failure(kind="setup", text=f"after the push of {head[:7]}, the branch changes nothing"))
    return [Supplied(item=item.id, change=kept, commit=head, by="person", conflicts=conflicts)]


def _merged(context: Context, pull: Pull) -> Merged:
    repo = context.repo
    item = context.item
    tip = context.tip()
    target = context.run.started.target
    pull_ref = KINDS[context.forge.remote.kind].pull_ref.format(number=pull.number)
    head = context.remote.fetch(pull_ref, f"refs/remit/pulls/{item.id}") or pull.head
    commit = pull.merge_commit and repo.commit_at(pull.merge_commit)
    if not commit or not repo.contains(tip, commit):
        text = (
            f"{pull.url} was merged into {pull.base_branch}, and {target} does not hold that commit. Retry once it does"
        )
        raise JobFailed(Failure(kind="setup", text=text))
    change = context.keep(repo.tree_of(commit), _before(repo, commit, head, context.change.base))
    if change is None:
        raise JobFailed(Failure(kind="setup", text=f"{pull.url} was merged, and that changed nothing on {target}"))
    return Merged(item=item.id, commit=commit, change=change)


def _before(repo: Repo, merged: str, head: str, base: str) -> str:
    """The base just before the merge. A rebase leaves several commits, which keep their authors' times and subjects."""

    def log(*revisions: str) -> list[list[str]]:
        text = repo.git("log", "--first-parent", "--no-show-signature", "--format=%H %at %s", *revisions, "--")
        return [line.split(" ", 1) for line in text.splitlines()]

    if merged == head:
        return base
    own = log(head, f"^{merged}^")
    stamps = {stamp for _, stamp in own}
    return next(id for id, stamp in log(f"-{len(own) + 1}", f"{merged}^") if stamp not in stamps)


def leave_merge_queues(repo: Repo, journal: Journal, items: Iterable[Item]) -> None:
    """Takes the items out of their merge queues, before the owner changes their mind.

    No Remit may be running to do it afterwards, and the queue would merge.
    """
    for item in items:
        if item.pull and item.pull.queued_head:
            notice_a_merge(repo, journal, item)


def notice_a_merge(repo: Repo, journal: Journal, item: Item) -> None:
    """Looks for a merge before a stop.

    Remit or a merge queue may be merging the pull request just now, or may have done so unseen.
    """
    if not (item.pull and item.run.settings.forge.merge) or item.pull.merged or item.hold:
        return
    job = stages.job(item, JobKind.WATCH)
    context = Context(job, item.snapshot(), None, repo, journal, cancelled=lambda: False, others=list)
    # A forge that does not answer must not keep the owner from stopping the work.
    with context.held, suppress(Refusal, JobFailed):
        context.take_the_turn()
        if item.pull.queued_head:
            context.forge.leave_queue(item.pull.number)
            with journal.writing() as writer:
                writer.append(job.run, [Dequeued(item=item.id)])
        if (pull := context.forge.pull(item.pull.number)).state == "merged":
            merged = _merged(context, pull)
            with journal.writing() as writer:
                writer.append(job.run, [merged])
