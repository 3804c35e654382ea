"""The tested tree becomes one commit on the target."""

from remit.git import changes, landing, notes
from remit.jobs.context import Context
from remit.jobs.trespass import LANDING
from remit.rules import receipt
from remit.rules.facts import ItemFact, Landed, Landing, Obstructed, Rebased
from remit.rules.gaps import gaps
from remit.store import receipts
from remit.workspace import work
from remit.workspace.slots import state_folder


def land(context: Context) -> list[ItemFact]:
    item, change, repo, tip = context.item, context.change, context.repo, context.tip()
    if item.intent and repo.commit_at(item.intent) and repo.contains(tip, item.intent):
        return _landed(context, item.intent)
    if tip != change.base:
        return _rebase(context, tip)

    message = next((build.commit_message for build in reversed(item.builds) if build.commit_message), "").strip()
    plain = f"{item.plan.title}\n\n{item.plan.delivers}" if item.run.started.undoes else item.plan.title
    candidate = landing.commit(repo, change.tree, change.base, message or plain)
    with context.journal.writing() as writer:
        present = context.present()
        if gaps(present) or present.interruptions != item.interruptions or present.change != change:
            return [Landing(item=item.id, commit=None)]
        writer.append(context.run.number, [Landing(item=item.id, commit=candidate)])
        present = present.snapshot()
    statement = receipts.Statement(candidate, change.tree, receipt.of(present, context.journal.ledger.anchor()))
    notes.write(repo, candidate, receipts.seal(statement, receipts.signer(state_folder())))
    try:
        with LANDING:
            moved = landing.move(repo, context.run.started.target, change, candidate)
    except landing.Obstacle as obstacle:
        return [Obstructed(item=item.id, text=f"{obstacle}, and resume")]
    return _landed(context, candidate) if moved else _rebase(context, context.tip())


def _landed(context: Context, commit: str) -> list[ItemFact]:
    work.drop_branch(context.repo, context.item.id)
    return [Landed(item=context.item.id, commit=commit)]


def _rebase(context: Context, tip: str) -> list[ItemFact]:
    tree, conflicts = changes.carried_to(context.repo, context.change, tip)
    change = context.keep(tree, tip)
    if change is None and not conflicts:
        work.drop_branch(context.repo, context.item.id)
        return [Landed(item=context.item.id, commit=tip, by_hand=True)]
    return [Rebased(item=context.item.id, change=change, conflicts=conflicts)]
