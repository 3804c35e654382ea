"""What the steward looks back on, across runs."""

from dataclasses import dataclass
from itertools import islice

from remit.rules.facts import Retrospected, StandardDecided
from remit.rules.replies import Proposal
from remit.rules.state import Run
from remit.store.journal import Journal

WINDOW = 20


@dataclass(frozen=True)
class Proposed:
    id: str
    run: int
    by: str
    proposal: Proposal
    decided: StandardDecided | None


def proposed_in(run: Run) -> list[Proposed]:
    made = [
        (by, proposal)
        for retro in run.retros
        for by, listed in (("steward", retro.reply.standards), ("remit", retro.idle))
        for proposal in listed
    ]
    ids = (f"s{run.id}.{number}" for number in range(1, len(made) + 1))
    return [Proposed(id, run.number, *one, run.decided.get(id)) for id, one in zip(ids, made, strict=True)]


def proposals(journal: Journal) -> list[Proposed]:
    """Every standard that was ever proposed."""
    facts = ((entry.run, entry.fact) for entry in journal.ledger.results("steward/"))
    numbers = [run for run, fact in facts if isinstance(fact, Retrospected) and (fact.reply.standards or fact.idle)]
    with journal.reading():
        return [one for number in dict.fromkeys(numbers) if (run := journal.load(number)) for one in proposed_in(run)]


def recent_runs(journal: Journal, until: int, most: int = WINDOW) -> list[Run]:
    """Oldest first, without reviews of other people's changes."""
    found: list[Run] = []
    for number in reversed(journal.ledger.runs()):
        if len(found) == most:
            break
        if number <= until and (run := journal.load(number)) and run.is_own_work:
            found.append(run)
    return found[::-1]


def runs_in_figures(journal: Journal, until: int, most: int = WINDOW) -> list[Run]:
    """Oldest first. Reviews and talks cost money too. A proof has figures of its own."""
    loaded = (journal.load(number) for number in reversed(journal.ledger.runs()) if number <= until)
    return list(islice((run for run in loaded if run and not run.is_proof), most))[::-1]


def ends_a_stretch(journal: Journal, clean_runs: int) -> bool:
    """Whether a run that starts now is the last of so many without a retrospective."""
    if not clean_runs:
        return False
    with journal.reading():
        before = recent_runs(journal, max(journal.ledger.runs(newest=1), default=0), clean_runs - 1)
    return len(before) == clean_runs - 1 and not any(run.retros or run.options.ends_stretch for run in before)
