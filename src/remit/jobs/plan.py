"""The seats that shape a plan: the lead or a supervisor, and the contrarian."""

from typing import TypeVar

from remit.charter import briefs
from remit.jobs.context import Context, JobFailed
from remit.jobs.seat import asked, sit
from remit.rules import plans, replanning
from remit.rules.facts import Attacked, ItemFact, Planned, Rethought
from remit.rules.replies import GateReply, LeadReply, ReplanReply, Reply, RethinkReply
from remit.rules.state import Item
from remit.rules.values import Failure

R = TypeVar("R", bound=Reply)


def consult(context: Context, template: str, reply: type[R]) -> R:
    """A seat that reads the target, or the item's work if it has any, and whose files are thrown away."""
    scope = context.scope
    change = scope.change if isinstance(scope, Item) else None
    base = change.base if change else context.tip()
    space = context.seat_workspace(change.head if change else base)
    space.set_up()
    return sit(context, space, briefs.for_thinker(template, context.job, reply, context.repo, scope, base), reply)


def plan(context: Context) -> list[ItemFact]:
    reply = consult(context, "lead", LeadReply)
    if reply.question:
        return [*asked(context, reply)]
    _require_usable(context, reply)
    if "lead" not in context.run.failures and (lacking := plans.lacking_criteria(reply.items)):
        raise _refused(reply, lacking)
    return [Planned(reply=reply, by="lead")]


def attack(context: Context) -> list[ItemFact]:
    reply = consult(context, "attack", GateReply)
    return [Attacked(item=context.item_id, reply=reply), *asked(context, reply)]


def rethink(context: Context) -> list[ItemFact]:
    item = context.item
    reply = consult(context, "rethink", RethinkReply)
    # A reply that restates the whole plan must not make the other items a second time.
    other_titles = {sibling.plan.title for sibling in context.run.items.values()} - {item.plan.title}
    own_plans = tuple(plan for plan in reply.items if plan.title not in other_titles)
    if len(own_plans) != len(reply.items) or len(own_plans) == 1:
        reply = reply.but(items=tuple(plan.but(after=()) for plan in own_plans))
    if len(own_plans) == 1 and "examples" not in own_plans[0].model_fields_set:
        reply = reply.but(items=(reply.items[0].but(examples=item.plan.examples),))
    _require_usable(context, reply)
    return [Rethought(item=item.id, by=context.job.role, reply=reply), *asked(context, reply)]


def replan(context: Context) -> list[ItemFact]:
    reply = consult(context, "replan", ReplanReply)
    if reply.question:
        return [*asked(context, reply)]
    with context.journal.reading():
        replanned_or_problem = replanning.from_reply(context.run, reply)
    if isinstance(replanned_or_problem, str):
        raise _refused(reply, replanned_or_problem)
    return [replanned_or_problem]


def _require_usable(context: Context, reply: LeadReply | RethinkReply) -> None:
    if problem := plans.problem(reply.items, context.run.settings.agents):
        raise _refused(reply, problem)


def _refused(reply: Reply, why: str) -> JobFailed:
    return JobFailed(Failure(kind="invalid", text=why, reply=reply.model_dump_json(exclude_defaults=True)))
