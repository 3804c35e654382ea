"""X3: the lead writes examples for a past commit's message, and Remit runs them on a case made from that commit."""

from remit.charter import briefs
from remit.checks import examples
from remit.checks.command_runner import CommandRunner
from remit.checks.subject import Subject
from remit.jobs.context import Context
from remit.jobs.seat import sit
from remit.rules.facts import Checked, ItemFact, Rethought
from remit.rules.plans import MOST_EXAMPLES
from remit.rules.replies import LeadReply, RethinkReply


def write(context: Context) -> list[ItemFact]:
    item = context.item
    base = context.change.base
    space = context.seat_workspace(base)
    space.set_up()
    brief = briefs.for_thinker("example_trial", context.job, LeadReply, context.repo, item, base)
    written = [example for plan in sit(context, space, brief, LeadReply).items for example in plan.examples]
    plan = item.plan.but(examples=tuple(written[:MOST_EXAMPLES]))
    return [Rethought(item=item.id, by="lead", reply=RethinkReply(items=(plan,)))]


def run(context: Context) -> list[ItemFact]:
    item = context.item
    change = context.change
    subject = Subject(
        CommandRunner(context.spec, context.journal.ledger), change, item.plan.kind, examples=item.plan.examples
    )
    results = (examples.check(subject),)
    return [Checked(item=item.id, head=change.head, results=results, sandbox=context.spec.sandbox.name)]
