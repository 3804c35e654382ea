"""What people did to the pull request itself: closing it, merging it, or pushing to it."""

from remit.forge.base import Pull
from remit.git import changes
from remit.git.repo import Repo
from remit.jobs.context import Context, JobFailed
from remit.rules.facts import ItemFact, Merged, Observed, Supplied
from remit.rules.values import Failure


def of(context: Context, pull: Pull, *, head_may_lag: bool = False) -> list[ItemFact]:
    """The API can lag behind a push, so git has the last word on the head."""
    item = context.item
    assert item.pull
    if pull.state == "merged":
        return [_merged(context, pull)]
    if pull.state == "closed":
        return [Observed(item=item.id, closed=True)]
    head = fetch_head(context) if head_may_lag or pull.head != item.pull.head else None
    return [_pushed(context, head)] if head and head != item.pull.head else []


def fetch_head(context: Context) -> str | None:
    return context.remote.fetch(f"refs/heads/{context.item.remote_branch}", f"refs/remit/pulls/{context.item.id}")


def _pushed(context: Context, head: str) -> Supplied:
    """The person's commit, together with whatever Remit has not pushed yet."""
    item, repo, change = context.item, context.repo, context.change
    assert item.pull
    tree, bases = repo.tree_of(head), [head]
    conflicts: tuple[str, ...] = ()
    if change.id != item.pull.vouched:
        ours = changes.work_commit(repo, change.tree, item.pull.head, "Not pushed yet")
        tree, conflicts = changes.carried_to(repo, change.but(base=item.pull.head, head=ours), head)
        bases = [head, change.base]
    kept = context.keep(tree, repo.git("merge-base", context.tip(), *bases))
    if kept is None:
        raise JobFailed(Failure(kind="setup", text=f"after the push of {head[:7]}, {item.pull.url} changes nothing"))
    return Supplied(item=item.id, change=kept, commit=head, by="person", conflicts=conflicts)


def _merged(context: Context, pull: Pull) -> Merged:
    repo, item = context.repo, context.item
    context.remote.tip(pull.base_branch)
    head = context.remote.fetch(f"refs/pull/{pull.number}/head", f"refs/remit/pulls/{item.id}") or pull.head
    commit = pull.merge_commit and repo.commit_at(pull.merge_commit)
    change = commit and context.keep(repo.tree_of(commit), _before(repo, commit, head, context.change.base))
    if not commit or not change:
        raise JobFailed(Failure(kind="setup", text=f"{pull.url} is merged, and {pull.base_branch} shows nothing of it"))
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
