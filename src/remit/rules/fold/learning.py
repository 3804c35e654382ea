"""M5: what counts as a setback, noted when it happens because later facts hide it."""

from remit.rules import facts, findings, gates, modes
from remit.rules.state import Item, Run, run_of
from remit.rules.values import STEWARD


def note_setback(scope: Run | Item, fact: facts.ItemFact, seq: int) -> None:
    if text := _setback(scope, fact):
        scope.setbacks[f"{scope.id}/{seq}"] = text
    if isinstance(fact, facts.Started) and fact.task != STEWARD:
        run_of(scope).failures.pop(STEWARD, None)
        run_of(scope).retro = "automatic"


def _setback(scope: Run | Item, fact: facts.ItemFact) -> str | None:
    """The fact as a setback, if it is one. A change of the owner's mind is not."""
    match fact:
        case facts.Retried(note=text) | facts.RetroAsked(correction=text) if text:
            return f"The owner corrected it: {text}"
        case facts.Supplied(by="owner") if fact.edited:
            return f"The owner corrected it by hand, in {', '.join(fact.edited)}."
        case facts.Supplied(by="undo") if isinstance(mode := run_of(scope).mode, modes.Undo):
            return f"The owner undid {mode.item}, which had landed. {mode.why}".strip()
        case facts.CiFailed():
            return f"The gates passed it, and CI failed: {', '.join(job.name for job in fact.jobs)}"
        case facts.Stopped(quarantine=True):
            return f"Its work was quarantined: {fact.why}"
    return None


def note_rejection(item: Item) -> None:
    if item.change and item.rounds.is_open and gates.blocked(item):
        blocking = [f"{finding.id}, {finding.claim.title}" for finding in findings.having(item, "blocks")]
        blocking += [f"the {flag.name} flag" for flag in gates.unaccepted_flags(item)]
        number = item.rounds.count
        item.setbacks[f"{item.id}/round/{number}"] = f"Round {number} was blocked by: {'; '.join(blocking)}"


def asked(scope: Run | Item, fact: facts.RetroAsked) -> None:
    run_of(scope).retro = "asked"
    run_of(scope).failures.pop(STEWARD, None)
    if isinstance(scope, Item) and scope.landed and fact.correction:
        scope.corrected_after_landing = True


def retrospected(run: Run, fact: facts.Retrospected) -> None:
    run.retros.append(fact)
    run.retro = "automatic"
