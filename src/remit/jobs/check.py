"""Remit runs the checks on an item's tree."""

from remit.checks import behaviour, examples, fails_first, hooks, mutants, planted, tidying
from remit.checks.all import run_checks
from remit.checks.baseline import test_base
from remit.checks.command_runner import CommandRunner
from remit.checks.subject import Subject
from remit.errors import Refusal
from remit.git import changes
from remit.git.configuration import Configuration
from remit.git.repo import printable
from remit.jobs.context import Context, JobFailed
from remit.rules import messages, pulls
from remit.rules.examples import seen
from remit.rules.facts import Baselined, Checked, ExamplesTried, ItemFact, Tidied
from remit.rules.replies import Rename
from remit.rules.state import Item
from remit.rules.values import Change, CheckResult, Failure, Wording

_CARRIED_OVER = " (on an earlier base)"


def check(context: Context) -> list[ItemFact]:
    item = context.item
    change = context.change
    subject = subject_of(context, CommandRunner(context.spec, context.journal.ledger), change)
    if may_be_tidied(item) and (tree := tidying.tidied(subject)) != change.tree:
        rewritten = tuple(printable(edit.path) for edit in changes.edits(context.repo, change.tree, tree))
        return [Tidied(item=item.id, change=context.keep(tree, change.base), paths=rewritten)]
    return [checked(context, subject)]


def subject_of(context: Context, runner: CommandRunner, change: Change) -> Subject:
    """Builds the checks' subject from the item's terms alone, so that whatever shapes a result also keys it."""
    item = context.item
    terms = item.check_terms
    as_written = context.journal.ledger.redactor.command
    return Subject(
        runner,
        change,
        terms.kind,
        inferred=terms.inferred,
        untestable=terms.untestable,
        accept=terms.accept,
        examples=terms.examples,
        # This shapes no outcome. It says what the builder knew when it made this change.
        seen_examples=seen(item),
        renames=tuple(Rename(old=as_written(name.old), new=as_written(name.new)) for name in terms.renames),
        territory=terms.territory,
        by_hand=terms.by_hand,
        conflicts=terms.conflicts,
        max_lines=terms.max_lines,
        lands=terms.lands,
        reverts=terms.reverts,
        stops_at_a_failure=_is_yet_to_be_committed(item) and not (item.candidate and item.candidate.waivers),
        message=message_for_the_hooks(context) if _is_yet_to_be_committed(item) else None,
        tip=_reviewed_commit(context),
    )


def may_be_tidied(item: Item) -> bool:
    return _is_yet_to_be_committed(item) and item.candidate is not None and not item.candidate.is_tidied


def checked(context: Context, subject: Subject) -> Checked:
    item = context.item
    environment = environment_of(subject.runner)
    results = run_checks(subject, known=kept_from_another_base(item, subject.change.head))
    text = hooks.message(subject) or (subject.message or "" if messages.holds_a_secret(item) else None)
    return Checked(
        item=item.id,
        head=subject.change.head,
        results=results,
        sandbox=context.spec.sandbox.name,
        environment=environment,
        wording=None if text is None else Wording(asked=messages.digest(item), text=text),
    )


def _reviewed_commit(context: Context) -> str | None:
    """A worker may have only its files."""
    supplied = None if context.run.lands else context.item.supplied
    return supplied.commit if supplied and context.repo.has(supplied.commit) else None


def _is_yet_to_be_committed(item: Item) -> bool:
    """Git runs no commit hook for a revert."""
    return item.run.lands and not item.is_revert and not pulls.is_merged(item)


def message_for_the_hooks(context: Context) -> str:
    return signed(context, messages.written(context.item))


def signed(context: Context, message: str) -> str:
    owner = Configuration(context.repo).identity if context.run.settings.project.sign_off else None
    return messages.signed_off(message, str(owner)) if owner else message


def environment_of(runner: CommandRunner) -> str:
    owners_hooks = hooks.of(runner.spec)
    found = (runner.environment, runner.spec.sandbox.name, *([owners_hooks.fingerprint] if owners_hooks else []))
    return runner.ledger.redactor.vault.digest(ascii(found))[:16]


def kept_from_another_base(item: Item, head: str) -> list[CheckResult]:
    """The results that carry over when only the base has moved.

    They are slow, and judge only the change and its tests.
    """
    earlier = item.candidate.checks if item.candidate else None
    if earlier is None or earlier.terms != item.check_terms:
        return []
    slow = [result for result in earlier.results if result.name in (mutants.NAME, behaviour.NAME)]
    proofs = [result for result in earlier.results if result.name == fails_first.NAME and result.status == "pass"]
    if earlier.head != head:
        proofs = [proof.but(detail=proof.detail.removesuffix(_CARRIED_OVER) + _CARRIED_OVER) for proof in proofs]
    return [result for result in (*slow, *proofs) if not result.is_put_off]


def try_examples(context: Context) -> list[ItemFact]:
    runner = CommandRunner(context.spec, context.journal.ledger)
    all_pass = examples.all_pass(runner, context.tip(), context.item.plan.examples)
    return [ExamplesTried(item=context.item.id, all_pass=all_pass)]


def baseline(context: Context) -> list[ItemFact]:
    """What `run` does in the foreground, for a run that was detached."""
    runner = CommandRunner(context.spec, context.journal.ledger)
    try:
        list(test_base(runner, context.tip(), may_be_red=context.run.options.red_base))
        list(planted.prove(runner, context.spec.settings.project.all_suites, [context.tip()]))
        hooks.require_them_to_start(runner, context.tip())
    except Refusal as refusal:
        raise JobFailed(Failure(kind="setup", text=str(refusal))) from None
    return [Baselined()]
