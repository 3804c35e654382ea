"""A waiver that can be put before the owner."""

from remit.app.deciding import seen
from remit.app.project import Project
from remit.errors import Refusal
from remit.rules.gaps import gaps
from remit.rules.item.actions import allowed
from remit.rules.values import Change, Value


class WaiverView(Value):
    item: str
    title: str
    change: Change
    gap_text: str
    seen: str


def waiver_view(project: Project, id: str, gap_id: str) -> WaiverView:
    item = project.item(id)
    with project.journal.reading():
        waivable = [action.about for action in allowed(item) if action.verb == "waive"]
        if gap_id not in waivable or item.change is None:
            raise Refusal(f"{item.id} has no gap {gap_id!r} to waive.", f"It has: {', '.join(waivable) or 'none'}.")
        text = next(gap.text for gap in gaps(item) if gap.id == gap_id)
        return WaiverView(item=item.id, title=item.plan.title, change=item.change, gap_text=text, seen=seen.mark(item))
