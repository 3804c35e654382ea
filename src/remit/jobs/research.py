"""P7: researchers answer, the lead compares, and the merged report becomes the item's change."""

from remit.git import storing
from remit.git.configuration import Configuration
from remit.jobs.context import Context
from remit.jobs.plan import consult
from remit.jobs.seat import asked
from remit.rules import research as rules
from remit.rules.facts import Compared, ItemFact, Researched, Supplied
from remit.rules.replies import Comparison, ResearchReply
from remit.rules.text import safe


def research(context: Context) -> list[ItemFact]:
    reply = consult(context, "researcher", ResearchReply)
    if reply.question:
        return [*asked(context, reply)]
    return [Researched(item=context.item.id, task=context.job.task, reply=reply)]


def compare(context: Context) -> list[ItemFact]:
    return [Compared(item=context.item.id, reply=consult(context, "compare", Comparison))]


def report(context: Context) -> list[ItemFact]:
    item = context.item
    repo = context.repo
    tip = context.tip()
    path = rules.path(item)
    # A planned file may exist already, and what it holds is not the report's to remove.
    text = "\n".join(filter(None, (repo.read(tip, path), safe(rules.report(item)))))
    change = context.keep(storing.with_texts(Configuration(repo), tip, {path: text}), tip)
    assert change
    return [Supplied(item=item.id, change=change, commit=change.head, by="researchers", edited=change.files)]
