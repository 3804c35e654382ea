"""The tested tree becomes one commit on the target."""

from contextlib import suppress

from remit.checks.command_runner import CommandRunner
from remit.errors import Refusal
from remit.git import changes, landing, notes, storing
from remit.git.configuration import Configuration
from remit.git.repo import Repo, printable
from remit.jobs.check import environment_of, message_for_the_hooks
from remit.jobs.context import Context
from remit.rules import merge_queue, paths, questions, receipt
from remit.rules.facts import Asked, EnvironmentChanged, ItemFact, Landed, Landing, Obstructed, Rebased
from remit.rules.gaps import gaps
from remit.rules.item.landing import Queued
from remit.rules.state import Item
from remit.rules.text import one_line
from remit.rules.values import Change
from remit.store import receipts
from remit.workspace import work
from remit.workspace.slots import state_folder
from remit.workspace.workspace import Cancelled

MOST_ENVIRONMENT_CHANGES = 3


def land(context: Context) -> list[ItemFact]:
    item = context.item
    change = context.change
    context.take_the_turn()
    if item.pull and item.pull.merged:
        return _seal(context, item.pull.merged)
    tip = context.tip()
    if item.intent or _intent_carried_out(context.repo, item, tip):
        try:
            return [settle(context.repo, item, tip)]
        except landing.Obstacle as obstacle:
            return [Obstructed(item=item.id, text=f"{obstacle}, and resume")]
    if tip != change.base:
        return rebase(context, tip)
    if has_another_environment(context):
        return [EnvironmentChanged(item=item.id)]

    commit = landing.commit(context.repo, change.tree, [change.base], message(context))
    with context.journal.writing() as writer:
        if not context.still_ready():
            raise Cancelled
        writer.append(context.run.number, [Landing(item=item.id, commit=commit)])
    with context.journal.reading():
        sealed = context.present().snapshot()
    try:
        write_receipt(context, sealed, commit)
        target = context.run.started.target
        moved = _push(context, commit) if context.fleet else landing.move(context.repo, target, change, commit)
    except landing.Obstacle as obstacle:
        return [Obstructed(item=item.id, text=f"{obstacle}, and resume")]
    except (Refusal, OSError):
        # The failure is recorded too. It leaves the intent open only if the target cannot be asked either.
        with suppress(Refusal):
            context.facts.append(settle(context.repo, sealed, context.tip()))
        raise
    return _landed(context, commit) if moved else [Landing(item=item.id, commit=None)]


def settle(repo: Repo, item: Item, tip: str | None) -> Landed | Landing:
    """The target itself says whether an intent to land was carried out. One that was not is called off."""
    landing.take_back(repo, item.run.started.target)
    if commit := _intent_carried_out(repo, item, tip):
        work.drop_branch(repo, item.id)
        return Landed(item=item.id, commit=commit)
    return Landing(item=item.id, commit=None)


def _intent_carried_out(repo: Repo, item: Item, tip: str | None) -> str | None:
    return next(
        (commit for commit in item.intents if tip and repo.commit_at(commit) and repo.contains(tip, commit)), None
    )


def has_another_environment(context: Context) -> bool:
    """Whether the owner has installed or edited something that the checks use, since they ran.

    Workers each have their own. Where it never stops changing, a candidate that was just tested for its turn lands.
    """
    item = context.item
    evidence = context.item.evidence
    is_restless = isinstance(item.landing, Queued) and item.environment_changes >= MOST_ENVIRONMENT_CHANGES
    if context.fleet or is_restless or not (evidence and evidence.environment):
        return False
    return evidence.environment != environment_of(CommandRunner(context.spec, context.journal.ledger))


def _push(context: Context, candidate: str) -> bool:
    """Its parent is the tip that was tested, so a push without force is a compare-and-swap."""
    try:
        context.remote.share_receipts()
        if context.fleet and context.fleet.lease.has_run_out():
            raise Cancelled
        context.remote.push(candidate, f"refs/heads/{context.run.started.target}")
    except Refusal as refusal:
        if (tip := context.tip()) == context.change.base:
            raise landing.Obstacle(f"{one_line(str(refusal))} Clear that") from None
        return context.repo.contains(tip, candidate)
    return True


def message(context: Context) -> str:
    wording = context.item.evidence.wording if context.item.evidence else None
    return wording.text if wording else message_for_the_hooks(context)


def write_receipt(context: Context, item: Item, commit: str) -> None:
    change = context.change
    patch = changes.fingerprint(context.repo, change.base, change.tree)
    statement = receipts.Statement(
        commit, change.tree, receipt.of(item, context.journal.ledger.anchor()).but(patch=patch)
    )
    notes.write(context.repo, commit, receipts.seal(statement, receipts.signer(state_folder())))


def _seal(context: Context, commit: str) -> list[ItemFact]:
    """The forge has made the commit. It gets a receipt only if its own tree has passed."""
    item = context.item
    if lacking := gaps(item):
        question = questions.revert(item, f"it was merged lacking {lacking[0].id}: {lacking[0].text}")
        asked = Asked(item=item.id, question=question, by="remit", about=questions.REVERT)
        return [*_landed(context, commit, unsealed=True), asked]
    write_receipt(context, item, commit)
    if squashed := _squashed_beneath(context, commit):
        write_receipt(context, item, squashed)
    try:
        context.receipt_remote.share_receipts()
    except Refusal:
        return _landed(context, commit, unshared=True)
    return _landed(context, commit)


def _squashed_beneath(context: Context, merge: str) -> str | None:
    """GitLab squashes, and then merges that commit. With the same base and files, the same evidence holds for it."""
    repo = context.repo
    change = context.change
    side = repo.commit_at(f"{merge}^2")
    if side is None or side in notes.listing(repo):
        return None
    return side if (repo.commit_at(f"{side}^"), repo.tree_of(side)) == (change.base, change.tree) else None


def _landed(context: Context, commit: str, **more: bool) -> list[ItemFact]:
    work.drop_branch(context.repo, context.item.id)
    return [Landed(item=context.item.id, commit=commit).but(**more)]


def rebase(context: Context, tip: str, *, must_update: bool = False) -> list[ItemFact]:
    tree, conflicts = changes.carried_to(context.repo, context.change, tip)
    stored = storing.under_new_attributes(Configuration(context.repo), context.change, tip, tree)
    if stored.refused:
        lost = "; ".join(f"{printable(path)} cannot be stored: {why}" for path, why in stored.refused.items())
        raise Refusal(f"The target has new attributes, and {lost}.", "Set that right, and retry.")
    change = context.keep(stored.tree, tip)
    if change is None and not conflicts:
        work.drop_branch(context.repo, context.item.id)
        return [Landed(item=context.item.id, commit=tip, by_hand=True)]
    rebased = Rebased(item=context.item.id, change=change, conflicts=conflicts, must_update=must_update)
    if change is None or conflicts or not keeps_verdicts(context.repo, context.change, tip, change.tree):
        return [rebased]
    rebased = rebased.but(keeps_verdicts=change.id != context.change.id)
    checked = merge_queue.checks_of(context.item, context.repo.tree_of(tip), change.tree)
    return [rebased, checked.but(head=change.head)] if checked else [rebased]


def keeps_verdicts(repo: Repo, change: Change, tip: str, tree: str) -> bool:
    """Whether the change is the same on the new tip, but for shared files such as a changelog."""
    before = set(changes.edits(repo, change.base, change.head))
    after = set(changes.edits(repo, tip, tree))
    return all(paths.is_shared(edit.path) for edit in before ^ after)
