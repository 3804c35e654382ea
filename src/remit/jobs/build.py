"""The builder works on an item, and Remit takes its files."""

from contextlib import suppress
from typing import NamedTuple

from remit.charter import briefs
from remit.checks import known_secrets
from remit.git import changes, checkout, lines
from remit.git.repo import Repo, printable
from remit.jobs import conversation
from remit.jobs.context import Context
from remit.jobs.conversation import CannotContinue, Thread
from remit.jobs.pulls import workflows
from remit.jobs.seat import asked, sit
from remit.rules import conversations, keys, results, stages
from remit.rules.facts import Built, CutShort, ItemFact, LeftOut, Saved
from remit.rules.item.hold import Quarantined
from remit.rules.jobs import JobKind
from remit.rules.replies import BuilderReply
from remit.rules.state import Item
from remit.rules.values import Change
from remit.store.journal import Journal
from remit.workspace import work
from remit.workspace.capture import Capture
from remit.workspace.snapshots import Unusable
from remit.workspace.workspace import Cancelled, Workspace


class _Work(NamedTuple):
    change: Change | None
    refused: str | None
    """Why any of the builder's work is not in the change."""
    left_out: list[LeftOut]


def build(context: Context) -> list[ItemFact]:
    item = context.item
    workflows.require_leave_to_change_them(context)
    space = context.seat_workspace(item.change.head if item.change else context.tip())
    base = item.change.base if item.change else space.commit
    capture = Capture(space)
    if not space.left:
        space.show_objects((*item.builds.stashes, *filter(None, [item.builds.earlier_work])))
        checkout.offer_stashes(space.checkout, list(filter(context.repo.has, item.builds.stashes)))
    # A setup that the earlier work broke is the builder's to mend, so its failure does not stop the seat.
    with suppress(Unusable):
        capture.set_up()
    try:
        reply = _sit(context, space, base, capture.changed_by_setup)
    except Exception:
        context.facts += _saved(item, _take(context, capture, base))
        raise
    taken = _take(context, capture, base)
    built = Built(item=item.id, reply=reply, change=taken.change, refused=taken.refused)
    return [built, *taken.left_out, *asked(context, reply)]


def _saved(item: Item, taken: _Work) -> list[ItemFact]:
    if taken.change and taken.change != item.change:
        return [Saved(item=item.id, change=taken.change), *taken.left_out]
    return [*taken.left_out]


def _sit(context: Context, space: Workspace, base: str, by_setup: list[str]) -> BuilderReply:
    assert context.seat
    item = context.item
    brief = briefs.for_builder(context.repo, context.item, base, by_setup)
    if space.left or not context.settings.limits.continue_builders:
        return sit(context, space, brief, BuilderReply)
    terms = conversations.terms(item, context.seat, briefs.orders(brief))
    if earlier := conversation.earlier(context, terms):
        with suppress(CannotContinue):
            news = briefs.for_the_same_builder(context.repo, item, base, by_setup)
            return sit(context, space, brief, BuilderReply, Thread(terms, earlier, news))
    return sit(context, space, brief, BuilderReply, Thread(terms))


def salvage(repo: Repo, journal: Journal, item: Item) -> None:
    """Save the files of a builder that died with its Remit, for an item that is not going to build again soon."""
    job = stages.job(item, JobKind.BUILD, "builder")
    context = Context(job, item.snapshot(), None, repo, journal, cancelled=lambda: False, others=list)
    with context.held, suppress(Cancelled):
        if space := context.abandoned_workspace(0):
            taken = _take(context, Capture(space), item.change.base if item.change else space.commit)
            with journal.writing() as writer:
                saved = _saved(item, taken) if results.keeps_files(item, context.began_at) else []
                writer.append(job.run, [*saved, CutShort(item=item.id, task=job.task)])


def _take(context: Context, capture: Capture, base: str) -> _Work:
    try:
        captured = capture.take(context.item.plan.paths)
    except Unusable as unusable:
        return _Work(None, f"its files were refused: {unusable}", [])
    tree = captured.tree
    refused = None
    if captured.trouble:
        refused = f"some of its work could not be taken. Remit {'; and '.join(captured.trouble)}"
    with context.journal.reading():
        quarantined = isinstance(context.present().hold, Quarantined)
    if quarantined:
        work.quarantine(context.repo, context.item.id, tree, base)
        raise Cancelled
    leaks = known_secrets.added(context.repo, context.journal.ledger.redactor, base, tree)
    for leak in leaks:
        # The process that checks the change may never have seen this seat's login.
        context.journal.ledger.redactor.lock_away(leak.secret)
    files_with_keys = []
    if context.fleet:
        files_with_keys = sorted({*_with_keys(context.repo, base, tree), *(leak.path for leak in leaks)})
    if files_with_keys:
        # The work is about to go to the remote, where nothing can be taken back.
        rest = (edit for edit in changes.edits(context.repo, base, tree) if edit.path not in files_with_keys)
        tree = context.repo.tree_of(changes.with_edits(context.repo, base, rest))
        refused = f"these files add a key, and were left out: {', '.join(map(printable, files_with_keys))}"
    commits = (*captured.other_commits, *captured.stashes)
    work.hold_leftovers(context.repo, context.item.id, commits)
    paths = tuple(map(printable, captured.left_out))
    left_out = LeftOut(item=context.item.id, paths=paths, stashes=tuple(captured.stashes), commits=commits)
    return _Work(context.keep(tree, base), refused, [left_out] if paths or commits else [])


def _with_keys(repo: Repo, base: str, tree: str) -> list[str]:
    paths = []
    for path, added in lines.added(repo, base, tree).items():
        if any(keys.in_full("\n".join(added.values()))):
            paths.append(path)
    return paths
