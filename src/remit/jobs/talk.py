"""P1: the planner answers the owner. Its files are thrown away, and its reply is only words."""

from remit.charter import briefs
from remit.jobs.context import Context
from remit.jobs.seat import sit
from remit.rules.facts import ItemFact, Replied
from remit.rules.replies import PlannerReply


def talk(context: Context) -> list[ItemFact]:
    head = context.run.talk[-1][0].head
    brief = briefs.for_thinker("planner", context.job, PlannerReply, context.repo, context.run, head)
    return [Replied(reply=sit(context, context.seat_workspace(head), brief, PlannerReply))]
