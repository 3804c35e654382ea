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
    made: list[tuple[str, Proposal]] = []
    for retro in run.retros:
        made += [("steward", proposal) for proposal in retro.reply.standards]
        made += [("remit", proposal) for proposal in retro.idle]
    proposed = []
    for number, (by, proposal) in enumerate(made, 1):
        id = f"s{run.id}.{number}"
        proposed.append(Proposed(id, run.number, by, proposal, run.decided.get(id)))
    return proposed


def proposals(journal: Journal) -> list[Proposed]:
    """Every standard that was ever proposed."""
    facts = ((entry.run, entry.fact) for entry in journal.ledger.results("steward/"))
    numbers = [run for run, fact in facts if isinstance(fact, Retrospected) and (fact.reply.standards or fact.idle)]
    with journal.reading():
        runs = [journal.load(number) for number in dict.fromkeys(numbers)]
        return [proposed for run in runs if run for proposed in proposed_in(run)]


def recent_runs(journal: Journal, until: int, most: int = WINDOW) -> list[Run]:
    """The last runs of the team's own work, oldest first. Reviews of other people's changes are left out."""
    runs: list[Run] = []
    for number in reversed(journal.ledger.runs()):
        if len(runs) == most:
            break
        if number <= until and (run := journal.load(number)) and run.is_own_work:
            runs.append(run)
    return runs[::-1]


def runs_in_figures(journal: Journal, until: int, most: int = WINDOW) -> list[Run]:
    """The last runs, oldest first, with reviews and talks, which cost money too. A proof has its own figures."""
    loaded = (journal.load(number) for number in reversed(journal.ledger.runs()) if number <= until)
    return list(islice((run for run in loaded if run and not run.is_proof), most))[::-1]


def ends_a_stretch(journal: Journal, clean_runs: int) -> bool:
    """Whether a run that starts now is the last of so many without a retrospective."""
    if not clean_runs:
        return False
    with journal.reading():
        before = recent_runs(journal, max(journal.ledger.runs(newest=1), default=0), clean_runs - 1)
    return len(before) == clean_runs - 1 and not any(run.retros or run.options.ends_stretch for run in before)
