"""Memory, retrospectives and standards, for people."""

from collections.abc import Iterator
from itertools import groupby

from rich.text import Text

from remit.app.views.report import Data
from remit.cli import views
from remit.cli.terminal import line
from remit.rules.words import counted, dollars, short


def memory(data: Data, *, listing: bool) -> Iterator[Text]:
    for file, notes in groupby(data["notes"], key=lambda note: note["file"]):
        yield line(file, "bold")
        for note in notes:
            source = f"  ({note['kind']}, {note['source']})" if note["kind"] else ""
            yield Text.assemble(line(f"- {note['text']}", indent=2), line(source, "dim"))
    if listing:
        for role, count in data["roles"].items():
            yield line(f"{role:<11} {count:,} note{'s' * (count != 1)}")
        if data["roles"]:
            yield line("Read them with: remit memory ROLE, or: remit memory --search WORDS", "dim")
    if not (data["roles"] if listing else data["notes"]):
        yield line("There are no notes yet." if listing else "No notes to show.")
    for file in data["overfull"]:
        yield line(f"{file} is too long for a brief, which gets only its most relevant notes.", "yellow")
    if data["unused"]:
        yield line(f"{data['unused']} is not used in this clone. To use it: remit memory --track", "yellow")
    yield line(f"The files are yours to edit, in {data['folder']}", "dim")


def analyses(retro: Data) -> Iterator[Text]:
    if retro["summary"]:
        yield line()
        yield line(f"The steward says: {retro['summary']}")
    for one in retro["failures"]:
        yield line()
        yield line(f"{one['item']}: {short(one['what_happened'], 600)}", "bold")
        for label, key in (("Cause", "root_cause"), ("Accountable", "accountable"), ("Prevention", "prevention")):
            yield line(f"{label:<12} {short(one[key], 600)}", indent=2)


def retrospectives(data: Data) -> Iterator[Text]:
    for retro in data["retros"]:
        yield from analyses(retro)
        if retro["state"] != "done":
            yield line(f"The retrospective of run {retro['run']} is missing: {short(retro['why'], 400)}", "red")
    yield line()
    yield from _figures(data["figures"])
    if data["proposals"]:
        yield line()
    yield from views.proposals(data["proposals"])


def _figures(data: Data) -> Iterator[Text]:
    if not _span(data):
        yield line("There are no runs yet.")
        return
    yield line(f"Figures of {_span(data)}", "bold")
    rows = {
        "Items": f"{data['items']}: {data['landed']} landed, {data['parked']} parked",
        "Rounds": f"{data['rounds']}; {data['landed_first_round']} landed without being blocked",
        "Cost": views.cost({**data, "seats_run": data["seats"]}),
        "Per landed": _per_landed(data) if data["landed"] else "",
        "Cache": "unknown" if data["cache_share"] is None else f"{data['cache_share']:.0%} of input was read from it",
        "Escaped": "" if data["escaped"] else "nothing that you undid or corrected after it landed",
    }
    yield from (line(f"{label:<12} {text}", indent=2) for label, text in rows.items() if text)
    for one in data["escaped"]:
        passed = ", ".join(one["passed_by"]) or "no gate"
        yield line(f"{'Escaped':<12} {one['item']} ({short(one['title'])}): {one['how']}; passed by {passed}", indent=2)
    for one in data["gates"]:
        counts = f"caught {one['caught']}, raised {one['raised']}, withdrew {one['withdrawn']}"
        text = f"{short(one['model'])}: {counts}, in {counted(one['reviews'], 'review')}; {dollars(one['cost_usd'])}"
        yield line(f"{one['gate']:<12} {text}", indent=2)


def _per_landed(data: Data) -> str:
    seats, tokens = f"{data['seats_per_landed']:g} seats", data["tokens_per_landed"]
    if tokens is None:
        return f"{seats}; tokens unknown for {data['seats_uncounted']} of {data['seats']} seats"
    return f"{seats}, {tokens:,} tokens"


def _span(figures: Data) -> str:
    runs = figures["runs"]
    return f"runs {runs[0]} to {runs[-1]}" if len(runs) > 1 else "".join(f"run {run}" for run in runs)


def standards(data: Data) -> Iterator[Text]:
    for one in data["standards"]:
        use = f"  (cited {counted(one['cited'], 'time')} in {counted(one['runs'], 'run')})"
        yield Text.assemble(line(one["line"]), line(use, "dim"))
    if not data["standards"]:
        yield line("There are no standards. Write them in .remit/standards.md, or promote a proposal.")
    yield from views.proposals(data["proposals"])
