"""The builder works on an item, and Remit takes its files."""

from contextlib import suppress

from remit.charter import briefs
from remit.git import changes, lines
from remit.git.repo import Repo, printable
from remit.jobs import conversation
from remit.jobs.context import Context
from remit.jobs.conversation import CannotContinue, Thread
from remit.jobs.seat import asked, sit
from remit.rules import conversations, keys, results, stages
from remit.rules.facts import Built, CutShort, ItemFact, Saved
from remit.rules.item.hold import Quarantined
from remit.rules.jobs import JobKind
from remit.rules.replies import BuilderReply
from remit.rules.state import Item
from remit.rules.values import Change
from remit.store.journal import Journal
from remit.workspace import work
from remit.workspace.capture import Capture, Unusable
from remit.workspace.workspace import Cancelled, Workspace


def build(context: Context) -> list[ItemFact]:
    item = context.item
    space = context.seat_workspace(item.change.head if item.change else context.tip())
    base = item.change.base if item.change else space.commit
    capture = Capture(space)
    # A setup that the earlier work broke is the builder's to mend, so its failure does not stop the seat.
    space.set_up()
    try:
        reply = _sit(context, space, base)
    except Exception:
        change, _ = _take(context, capture, base)
        if change and change != item.change:
            context.facts.append(Saved(item=item.id, change=change))
        raise
    change, refused = _take(context, capture, base)
    return [Built(item=item.id, reply=reply, change=change, refused=refused), *asked(context, reply)]


def _sit(context: Context, space: Workspace, base: str) -> BuilderReply:
    assert context.seat
    item, brief = context.item, briefs.for_builder(context.repo, context.item, base)
    if space.left or not context.settings.limits.continue_builders:
        return sit(context, space, brief, BuilderReply)
    terms = conversations.terms(item, context.seat, briefs.orders(brief))
    if earlier := conversation.earlier(context, terms):
        with suppress(CannotContinue):
            news = briefs.for_the_same_builder(context.repo, item, base)
            return sit(context, space, brief, BuilderReply, Thread(terms, earlier, news))
    return sit(context, space, brief, BuilderReply, Thread(terms))


def salvage(repo: Repo, journal: Journal, item: Item) -> None:
    """Save the files of a builder that died with its Remit, for an item that is not going to build again soon."""
    job = stages.job(item, JobKind.BUILD, "builder")
    context = Context(job, item.snapshot(), None, repo, journal, cancelled=lambda: False, others=list)
    with context.held, suppress(Cancelled):
        if space := context.abandoned_workspace(0):
            change, _ = _take(context, Capture(space), item.change.base if item.change else space.commit)
            with journal.writing() as writer:
                if change and change != item.change and results.keeps_files(item, context.began_at):
                    writer.append(job.run, [Saved(item=item.id, change=change)])
                writer.append(job.run, [CutShort(item=item.id, task=job.task)])


def _take(context: Context, capture: Capture, base: str) -> tuple[Change | None, str | None]:
    """The builder's work, and why any of it was refused."""
    try:
        tree, refused = capture.tree(), None
    except Unusable as unusable:
        if unusable.rest is None:
            return None, f"its files were refused: {unusable}"
        tree, refused = unusable.rest, f"some of its files were refused: {unusable}"
    with context.journal.reading():
        quarantined = isinstance(context.present().hold, Quarantined)
    if quarantined:
        work.quarantine(context.repo, context.item.id, tree, base)
        raise Cancelled
    if context.fleet and (keyed := _with_keys(context.repo, base, tree)):
        # The work is about to go to the remote, where nothing can be taken back.
        rest = (edit for edit in changes.edits(context.repo, base, tree) if edit.path not in keyed)
        tree = context.repo.tree_of(changes.with_edits(context.repo, base, rest))
        refused = f"these files add a key, and were left out: {', '.join(map(printable, keyed))}"
    return context.keep(tree, base), refused


def _with_keys(repo: Repo, base: str, tree: str) -> list[str]:
    return [
        path for path, added in lines.added(repo, base, tree).items() if any(keys.in_full("\n".join(added.values())))
    ]
