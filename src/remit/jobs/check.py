"""Remit runs the checks on an item's tree."""

from remit.checks.all import run_checks
from remit.checks.bench import Bench
from remit.checks.subject import Subject
from remit.jobs.context import Context
from remit.rules.facts import Checked, ItemFact


def check(context: Context) -> list[ItemFact]:
    item = context.item
    subject = Subject(
        Bench(context.site, context.journal.ledger),
        context.change,
        item.plan.kind,
        inferred=item.infer_kind,
        untestable=item.builds[-1].untestable if item.builds else None,
        accept=item.plan.accept,
        renames=item.plan.renames,
        territory=None if item.supplied else item.plan.paths,
        conflicts=item.conflicts,
    )
    results = run_checks(subject)
    return [Checked(item=item.id, head=context.change.head, results=results, sandbox=context.site.sandbox.name)]
