"""An item in the merge queue is checked on the tree that the target is expected to have when its turn comes."""

import threading
from collections.abc import Sequence
from functools import lru_cache

from remit.checks import tidying
from remit.checks.command_runner import CommandRunner
from remit.git import changes
from remit.git.repo import Repo
from remit.jobs import check
from remit.jobs.context import Context
from remit.jobs.land import keeps_verdicts
from remit.rules import merge_queue
from remit.rules.facts import Assumption, ItemFact, Retested
from remit.rules.values import Change
from remit.workspace import work
from remit.workspace.workspace import Cancelled

_merging = threading.Lock()
"""Retests that start together need the same merges, and the first works them out for the others."""


def retest(context: Context) -> list[ItemFact]:
    item, repo = context.item, context.repo
    base, assumptions = _expected_tip(context)
    retested = Retested(item=item.id, assumptions=assumptions, base_tree=repo.tree_of(base))
    tree = _merged(repo, context.change.base, context.change.head, base)
    change = work.as_a_change(repo, item.plan.title, tree, base) if tree else None
    if change is None:
        return [retested]
    spec = context.spec.but(cancelled=lambda: context.cancelled() or not _still_hold(context, assumptions))
    subject = check.subject_of(context, CommandRunner(spec, context.journal.ledger), change)
    if check.may_be_tidied(item) and tidying.tidied(subject) != change.tree:
        return [retested]
    # The head comes first. Its base is the head of the retest before it, whose result it can then take.
    for suite in subject.suites:
        subject.runner.test(change.head, suite.test)
    return [retested.but(tree=change.tree, checked=check.checked(context, subject))]


def _expected_tip(context: Context) -> tuple[str, tuple[Assumption, ...]]:
    with context.journal.reading():
        ahead = context.journal.schedule().ahead.get(context.item.id)
        if ahead is None:
            raise Cancelled
        queued: dict[str, Change] = {other.id: other.change for other in ahead if other.change}
    if context.fleet:
        context.fleet.exchange.receive(change.head for change in queued.values())
    tip = context.tip()
    assumptions = []
    with _merging:
        for item_id, change in queued.items():
            tree = _merged(context.repo, change.base, change.head, tip)
            assumptions.append(Assumption(item=item_id, head=change.head, tree=tree))
            if tree:
                tip = _expected_commit(context.repo, tree, tip)
    return tip, tuple(assumptions)


@lru_cache(maxsize=256)
def _merged(repo: Repo, base: str, head: str, tip: str) -> str | None:
    """The tree of a change on a new tip. None if it would have to go back to its builder or its gates."""
    change = changes.describe(repo, base, head)
    assert change
    if tip == base:
        return change.tree
    tree, conflicts = changes.carried_to(repo, change, tip)
    # It has landed since the queue was read, or the target holds its change already.
    if not conflicts and tree == repo.tree_of(tip):
        return tree
    return tree if not conflicts and keeps_verdicts(repo, change, tip, tree) else None


@lru_cache(maxsize=256)
def _expected_commit(repo: Repo, tree: str, parent: str) -> str:
    return parent if tree == repo.tree_of(parent) else changes.expected_commit(repo, tree, parent)


def _still_hold(context: Context, assumptions: Sequence[Assumption]) -> bool:
    """Once they do not, the job ends and is started again, on what is expected by that time."""
    with context.journal.glancing():
        ahead = context.journal.schedule().ahead.get(context.item.id, ())
        return merge_queue.still_holds(context.journal.state, assumptions, ahead)
