"""Remit runs the checks on an item's tree."""

from remit.checks import mutants, planted
from remit.checks.all import run_checks
from remit.checks.baseline import test_base
from remit.checks.bench import Bench
from remit.checks.subject import Subject
from remit.errors import Refusal
from remit.jobs.context import Context, JobFailed
from remit.rules.facts import Baselined, Checked, ItemFact
from remit.rules.replies import Rename
from remit.rules.state import Item
from remit.rules.values import CheckResult, Failure


def check(context: Context) -> list[ItemFact]:
    """The subject is made from the item's terms alone, so nothing shapes the result that does not also key it."""
    item, change, terms = context.item, context.change, context.item.check_terms
    bench = Bench(context.site, context.journal.ledger)
    environment, as_written = environment_of(bench), context.journal.ledger.redactor.command
    subject = Subject(
        bench,
        change,
        terms.kind,
        inferred=terms.inferred,
        untestable=terms.untestable,
        accept=terms.accept,
        renames=tuple(Rename(old=as_written(name.old), new=as_written(name.new)) for name in terms.renames),
        territory=terms.territory,
        by_hand=terms.by_hand,
        conflicts=terms.conflicts,
        max_lines=terms.max_lines,
        lands=terms.lands,
        reverts=terms.reverts,
    )
    results = run_checks(subject, known=kept_from_another_base(item))
    sandbox = context.site.sandbox.name
    return [Checked(item=item.id, head=change.head, results=results, sandbox=sandbox, environment=environment)]


def environment_of(bench: Bench) -> str:
    return bench.ledger.redactor.vault.digest(ascii((bench.environment, bench.site.sandbox.name)))[:16]


def kept_from_another_base(item: Item) -> list[CheckResult]:
    """`mutants` is slow and only informs the gates, so it stays with a change that has only moved."""
    earlier = item.candidate.checks if item.candidate else None
    if earlier is None or earlier.terms != item.check_terms:
        return []
    return [result for result in earlier.results if result.name == mutants.NAME]


def baseline(context: Context) -> list[ItemFact]:
    """What `run` does in the foreground, for a run that was detached."""
    bench = Bench(context.site, context.journal.ledger)
    try:
        list(test_base(bench, context.tip(), may_be_red=context.run.options.red_base))
        list(planted.prove(bench, [context.tip()]))
    except Refusal as refusal:
        raise JobFailed(Failure(kind="setup", text=str(refusal))) from None
    return [Baselined()]
