"""The lead turns the request into items."""

from remit.charter import briefs
from remit.jobs.context import Context, JobFailed
from remit.jobs.seat import asked, sit
from remit.rules import plans
from remit.rules.facts import ItemFact, Planned
from remit.rules.replies import LeadReply
from remit.rules.values import Failure
from remit.workspace.workspace import workspace


def plan(context: Context) -> list[ItemFact]:
    base = context.tip()
    with workspace(context.site, base) as space:
        space.set_up()
        reply = sit(context, space, briefs.for_lead(context.repo, context.run, base), LeadReply)
    if reply.question:
        return [*asked(context, reply)]
    if problem := plans.problem(reply.items, context.run.settings.agents):
        raise JobFailed(Failure(kind="invalid", text=problem))
    return [Planned(reply=reply, by="lead")]
