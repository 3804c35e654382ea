"""The builder works on an item, and Remit takes its files."""

from contextlib import suppress

from remit.charter import briefs
from remit.jobs.context import Context
from remit.jobs.seat import asked, sit
from remit.rules.facts import Built, ItemFact, Saved
from remit.rules.replies import BuilderReply
from remit.workspace.capture import Capture, Unusable
from remit.workspace.workspace import workspace


def build(context: Context) -> list[ItemFact]:
    item = context.item
    base = item.change.base if item.change else context.tip()
    with workspace(context.site, item.change.head if item.change else base) as space:
        capture = Capture(space)
        # A setup that the earlier work broke is the builder's to mend, so its failure does not stop the seat.
        space.set_up()
        try:
            reply = sit(context, space, briefs.for_builder(context.repo, item, base), BuilderReply)
        except Exception:
            with suppress(Unusable):
                if (change := context.keep(capture.tree(), base)) and change != item.change:
                    context.facts.append(Saved(item=item.id, change=change))
            raise
        try:
            built = Built(item=item.id, reply=reply, change=context.keep(capture.tree(), base))
        except Unusable as unusable:
            built = Built(item=item.id, reply=reply, change=None, refused=f"its files were refused: {unusable}")
    return [built, *asked(context, reply)]
