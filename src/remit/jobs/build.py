"""The builder works on an item, and Remit takes its files."""

from remit.charter import briefs
from remit.jobs.context import Context
from remit.jobs.seat import asked, sit
from remit.rules.facts import Built, ItemFact, Saved
from remit.rules.replies import BuilderReply
from remit.rules.values import Change
from remit.workspace import work
from remit.workspace.capture import Capture, Unusable
from remit.workspace.workspace import Cancelled


def build(context: Context) -> list[ItemFact]:
    item = context.item
    space = context.seat_workspace(item.change.head if item.change else context.tip())
    base = item.change.base if item.change else space.commit
    capture = Capture(space)
    # A setup that the earlier work broke is the builder's to mend, so its failure does not stop the seat.
    space.set_up()
    try:
        reply = sit(context, space, briefs.for_builder(context.repo, item, base), BuilderReply)
    except Exception:
        change, _ = _take(context, capture, base)
        if change and change != item.change:
            context.facts.append(Saved(item=item.id, change=change))
        raise
    change, refused = _take(context, capture, base)
    return [Built(item=item.id, reply=reply, change=change, refused=refused), *asked(context, reply)]


def _take(context: Context, capture: Capture, base: str) -> tuple[Change | None, str | None]:
    """The builder's work, and why any of it was refused."""
    try:
        tree, refused = capture.tree(), None
    except Unusable as unusable:
        if unusable.rest is None:
            return None, f"its files were refused: {unusable}"
        tree, refused = unusable.rest, f"some of its files were refused: {unusable}"
    with context.journal.reading():
        quarantined = context.present().quarantined
    if quarantined:
        work.quarantine(context.repo, context.item.id, tree, base)
        raise Cancelled
    return context.keep(tree, base), refused
