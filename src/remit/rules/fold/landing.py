"""How an item moves along its way to the target."""

from remit.rules import facts
from remit.rules.fold import work
from remit.rules.item.evidence import Retest
from remit.rules.item.landing import Intended, Landed, Obstructed, Queued, ReceiptState
from remit.rules.state import Item


def apply(
    item: Item, fact: facts.Rebased | facts.EnvironmentChanged | facts.Landing | facts.Obstructed | facts.Landed
) -> None:
    if item.landed:
        return
    match fact:
        case facts.Rebased():
            _rebased(item, fact)
        case facts.EnvironmentChanged():
            item.environment_changes += 1
            item.landing = Queued()
        case facts.Landing(commit=str(commit)):
            item.landing = Intended(commit, item.configured)
            item.intents += (commit,)
        case facts.Landing():
            item.landing = None
        case facts.Obstructed():
            item.landing = Obstructed(fact.text)
        case facts.Landed():
            _landed(item, fact)
    # Another configuration may have come while the item was sealed.
    work.raise_tier(item)


def note_judgement(item: Item, seq: int) -> None:
    if not isinstance(item.landing, Queued):
        item.last_judged = seq


def retested(item: Item, fact: facts.Retested) -> None:
    if item.candidate:
        item.candidate.retest = Retest(item.candidate.change.head, item.check_terms, fact)


def _rebased(item: Item, fact: facts.Rebased) -> None:
    same = bool(item.change and fact.change and item.change.id == fact.change.id) and not fact.conflicts
    item.landing = None
    if fact.keeps_verdicts and item.candidate and fact.change:
        same = True
        item.candidate.change = fact.change
    if not same:
        work.close_round(item)
    if item.candidate:
        work.move(item, fact.change, item.candidate.origin)
    item.landing = Queued() if same else None
    work.note_conflicts(item, fact.conflicts)
    if item.pull:
        item.pull.must_update |= fact.must_update


def _landed(item: Item, fact: facts.Landed) -> None:
    item.landing = Landed(fact.commit, item.configured, _receipt(fact))
    item.hold = None
    item.running.clear()
    for inquiry in item.open_inquiries:
        inquiry.moot = True


def _receipt(fact: facts.Landed) -> ReceiptState:
    if fact.by_hand:
        return "by-hand"
    if fact.unsealed:
        return "refused"
    return "unshared" if fact.unshared else "signed"
