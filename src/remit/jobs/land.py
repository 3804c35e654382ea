"""The tested tree becomes one commit on the target."""

from remit.errors import Refusal
from remit.git import changes, landing, notes
from remit.jobs.context import Context
from remit.jobs.trespass import LANDING
from remit.rules import questions, receipt
from remit.rules.facts import Asked, ItemFact, Landed, Landing, Obstructed, Rebased
from remit.rules.gaps import gaps
from remit.rules.state import Item
from remit.rules.text import one_line
from remit.store import receipts
from remit.workspace import work
from remit.workspace.slots import state_folder
from remit.workspace.workspace import Cancelled


def land(context: Context) -> list[ItemFact]:
    item, change, repo = context.item, context.change, context.repo
    if item.pull and item.pull.merged:
        return _seal(context, item.pull.merged)
    tip = context.tip()
    if item.intent and repo.commit_at(item.intent) and repo.contains(tip, item.intent):
        return _landed(context, item.intent)
    if tip != change.base:
        return rebase(context, tip)

    candidate = landing.commit(repo, change.tree, [change.base], message(item))
    with context.journal.writing() as writer:
        if not context.still_ready():
            return [Landing(item=item.id, commit=None)]
        writer.append(context.run.number, [Landing(item=item.id, commit=candidate)])
        present = context.present().snapshot()
    write_receipt(context, present, candidate)
    try:
        with LANDING:
            target = context.run.started.target
            moved = _push(context, candidate) if context.fleet else landing.move(repo, target, change, candidate)
    except landing.Obstacle as obstacle:
        return [Obstructed(item=item.id, text=f"{obstacle}, and resume")]
    return _landed(context, candidate) if moved else rebase(context, context.tip())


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


def message(item: Item) -> str:
    """In a pull request, later builders describe only their fixes."""
    builds = item.builds[: item.pull.first_builds] if item.pull else item.builds
    written = next((build.commit_message for build in reversed(builds) if build.commit_message), "").strip()
    return written or (f"{item.plan.title}\n\n{item.plan.delivers}" if item.run.started.undoes else item.plan.title)


def write_receipt(context: Context, item: Item, commit: str) -> None:
    statement = receipts.Statement(commit, context.change.tree, receipt.of(item, context.journal.ledger.anchor()))
    notes.write(context.repo, commit, receipts.seal(statement, receipts.signer(state_folder())))


def _seal(context: Context, commit: str) -> list[ItemFact]:
    """The forge has made the commit. It gets a receipt only if its own tree has passed."""
    item = context.item
    if lacking := gaps(item):
        question = questions.revert(item, f"it was merged lacking {lacking[0].id}: {lacking[0].text}")
        asked = Asked(item=item.id, question=question, by="remit", about=questions.REVERT)
        return [*_landed(context, commit, unsealed=True), asked]
    write_receipt(context, item, commit)
    try:
        context.remote.share_receipts()
    except Refusal:
        return _landed(context, commit, unshared=True)
    return _landed(context, commit)


def _landed(context: Context, commit: str, **more: bool) -> list[ItemFact]:
    work.drop_branch(context.repo, context.item.id)
    return [Landed(item=context.item.id, commit=commit).but(**more)]


def rebase(context: Context, tip: str, *, must_update: bool = False) -> list[ItemFact]:
    tree, conflicts = changes.carried_to(context.repo, context.change, tip)
    change = context.keep(tree, tip)
    if change is None and not conflicts:
        work.drop_branch(context.repo, context.item.id)
        return [Landed(item=context.item.id, commit=tip, by_hand=True)]
    return [Rebased(item=context.item.id, change=change, conflicts=conflicts, must_update=must_update)]
