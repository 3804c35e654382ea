"""Memory, retrospectives and standards, for people."""

from collections.abc import Iterator
from itertools import groupby

from rich.text import Text

from remit.app.views.learning import MemoryView, Retrospectives, Standards
from remit.app.views.retros import RetroView
from remit.app.views.spending import spending_in
from remit.cli import views
from remit.cli.terminal import line
from remit.rules.figures import Figures
from remit.rules.words import at_least, counted, short


def memory(view: MemoryView, *, listing: bool) -> Iterator[Text]:
    for file, notes in groupby(view.notes, key=lambda note: note.file):
        yield line(file, "bold")
        for note in notes:
            source = f"  ({note.kind}, {note.source})" if note.kind else ""
            yield Text.assemble(line(f"- {note.text}", indent=2), line(source, "dim"))
    if listing:
        for role, count in view.roles.items():
            yield line(f"{role:<11} {counted(count, 'note')}")
        if view.roles:
            yield line("Read them with: remit memory ROLE, or: remit memory --search WORDS", "dim")
        else:
            yield line("There are no notes yet.")
    elif not view.notes:
        yield line("No notes to show.")
    for file in view.overfull:
        yield line(f"{file} is too long for a brief, which gets only its most relevant notes.", "yellow")
    if view.unused:
        yield line(f"{view.unused} is not used in this clone. To use it: remit memory --track", "yellow")
    yield line(f"The files are yours to edit, in {view.folder}", "dim")


def analyses(retro: RetroView) -> Iterator[Text]:
    if retro.summary:
        yield line()
        yield line(f"The steward says: {retro.summary}")
    for failure in retro.failures:
        yield line()
        yield line(f"{failure.item}: {short(failure.what_happened, 600)}", "bold")
        rows = {"Cause": failure.root_cause, "Accountable": failure.accountable, "Prevention": failure.prevention}
        for label, text in rows.items():
            yield line(f"{label:<12} {short(text, 600)}", indent=2)


def retrospectives(view: Retrospectives) -> Iterator[Text]:
    for retro in view.retros:
        yield from analyses(retro)
        if retro.state != "done":
            yield line(f"The retrospective of run {retro.run} is missing: {short(retro.why, 400)}", "red")
    yield line()
    yield from _figures(view.figures)
    if view.proposals:
        yield line()
    yield from views.proposals(view.proposals)


def _figures(figures: Figures) -> Iterator[Text]:
    if not figures.runs:
        yield line("There are no runs yet.")
        return
    yield line(f"Figures of {_span(figures)}", "bold")
    at_once = f"{figures.landed_first_round} of {figures.landed_reviewed}"
    rows = {
        "Items": f"{figures.items}: {figures.landed} landed, {figures.parked} parked",
        "Rounds": f"{figures.rounds}; {at_once} landed after their first review",
        "Cost": views.cost(spending_in(figures)),
        "Per landed": _per_landed(figures) if figures.landed else "",
        "Cache": "unknown" if figures.cache_share is None else f"{figures.cache_share:.0%} of input was read from it",
        "Escaped": "" if figures.escaped else "nothing that you undid or corrected after it landed",
    }
    yield from (line(f"{label:<12} {text}", indent=2) for label, text in rows.items() if text)
    for escape in figures.escaped:
        passed = ", ".join(escape.passed_by) or "no gate"
        text = f"{escape.item} ({short(escape.title)}): {escape.how}; passed by {passed}"
        yield line(f"{'Escaped':<12} {text}", indent=2)
    for gate in figures.gates:
        counts = f"caught {gate.caught}, raised {gate.raised}, withdrew {gate.withdrawn}"
        cost = at_least(gate.known_cost_usd, gate.seats, gate.seats_unpriced)
        text = f"{short(gate.model)}: {counts}, in {counted(gate.reviews, 'review')}; {cost}"
        yield line(f"{gate.gate:<12} {text}", indent=2)


def _per_landed(figures: Figures) -> str:
    seats = f"{figures.seats_per_landed:g} seats"
    tokens = figures.tokens_per_landed
    if tokens is None:
        return f"{seats}; tokens unknown for {figures.seats_uncounted} of {figures.seats} seats"
    return f"{seats}, {tokens:,} tokens"


def _span(figures: Figures) -> str:
    runs = figures.runs
    return f"runs {runs[0]} to {runs[-1]}" if len(runs) > 1 else f"run {runs[0]}"


def standards(view: Standards) -> Iterator[Text]:
    for standard in view.standards:
        use = f"  (cited {counted(standard.cited, 'time')} in {counted(standard.runs, 'run')})"
        yield Text.assemble(line(standard.line), line(use, "dim"))
    if not view.standards:
        yield line("There are no standards. Write them in .remit/standards.md, or promote a proposal.")
    yield from views.proposals(view.proposals)
