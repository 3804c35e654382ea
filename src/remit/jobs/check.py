"""Remit runs the checks on an item's tree."""

from remit.checks import planted
from remit.checks.all import run_checks
from remit.checks.baseline import test_base
from remit.checks.bench import Bench
from remit.checks.subject import Subject
from remit.errors import Refusal
from remit.jobs.context import Context, JobFailed
from remit.rules.facts import Baselined, Checked, ItemFact
from remit.rules.values import Failure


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
        territory=item.plan.paths,
        by_hand=item.by_hand,
        conflicts=item.conflicts,
        max_lines=None if item.supplied else item.plan.max_lines,
        lands=not item.run.started.review_only,
        reverts=item.reverts,
    )
    if not context.run.started.settings.project.all_suites:
        # The test command came after the start, so nothing has proved it yet.
        try:
            list(planted.prove(subject.bench, [context.change.base]))
        except Refusal as refusal:
            raise JobFailed(Failure(kind="setup", text=str(refusal))) from None
    results = run_checks(subject, known=item.advisory)
    return [Checked(item=item.id, head=context.change.head, results=results, sandbox=context.site.sandbox.name)]


def baseline(context: Context) -> list[ItemFact]:
    """What `run` does in the foreground, for a run that was detached."""
    bench = Bench(context.site, context.journal.ledger)
    try:
        list(test_base(bench, context.tip(), may_be_red=context.run.started.red_base))
    except Refusal as refusal:
        raise JobFailed(Failure(kind="setup", text=str(refusal))) from None
    return [Baselined()]
