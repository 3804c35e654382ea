"""What the steward looks back on, across runs."""

from dataclasses import dataclass

from remit.rules import figures
from remit.rules.facts import Retrospected, StandardDecided
from remit.rules.replies import Proposal
from remit.rules.state import Item, Run
from remit.store.journal import Journal
from remit.store.ledger import Ledger

WINDOW = 20


@dataclass(frozen=True)
class Proposed:
    id: str
    run: int
    by: str
    proposal: Proposal
    decided: StandardDecided | None


def proposals(ledger: Ledger) -> list[Proposed]:
    """Every standard that was ever proposed, numbered in order."""
    decisions = (entry.fact for entry in ledger.results("standard:"))
    decided = {fact.proposal: fact for fact in decisions if isinstance(fact, StandardDecided)}
    made = [
        (entry.run, by, proposal)
        for entry in ledger.results("steward/")
        if isinstance(entry.fact, Retrospected)
        for by, listed in (("steward", entry.fact.reply.standards), ("remit", entry.fact.idle))
        for proposal in listed
    ]
    return [Proposed(f"s{n}", *one, decided.get(f"s{n}")) for n, one in enumerate(made, 1)]


def recent_runs(journal: Journal, until: int, most: int = WINDOW) -> list[Run]:
    """Oldest first, without reviews of other people's changes."""
    found: list[Run] = []
    for number in reversed(journal.ledger.runs()):
        if len(found) < most and number <= until and (run := journal.load(number)) and run.started.teaches:
            found.append(run)
    return found[::-1]


def undone_by(journal: Journal, run: Run) -> Item | None:
    earlier = journal.load(int(run.started.undoes.partition(".")[0])) if run.started.undoes else None
    return earlier.items[run.started.undoes or ""] if earlier else None


def figures_of(journal: Journal, runs: list[Run]) -> figures.Figures:
    return figures.of(runs, [item for run in runs if (item := undone_by(journal, run))])


def ends_a_stretch(journal: Journal, clean_runs: int) -> bool:
    """Whether a run that starts now is the last of so many without a retrospective."""
    numbers = journal.ledger.runs()
    last = max((entry.run for entry in journal.ledger.results("steward/")), default=0)
    if not clean_runs or sum(number > last for number in numbers) < clean_runs - 1:
        return False
    with journal.reading():
        before = recent_runs(journal, max(numbers, default=0), clean_runs - 1)
    return len(before) == clean_runs - 1 and not any(run.retros or run.started.ends_stretch for run in before)
