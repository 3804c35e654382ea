"""`show` and `log`: what happened, from the record."""

import re
import sys
import time
from collections.abc import Iterator

from rich.text import Text

from remit.app.project import Project
from remit.app.views.full import ItemInFull, RunInFull, in_full
from remit.app.views.seats import BriefPart, brief_view
from remit.cli import learning, terminal, views
from remit.cli.narrate import narrate
from remit.cli.terminal import STATUS_STYLES, duration, line
from remit.rules.facts import Entry
from remit.rules.fold import apply
from remit.rules.state import Item, Run, State, run_of
from remit.rules.text import safe
from remit.rules.words import dollars, short


def _entries(project: Project, scope: Run | Item | None) -> Iterator[tuple[Entry, Run]]:
    state: State = {}
    for entry in project.ledger.entries(run=run_of(scope).number if scope else None):
        apply(state, entry)
        if not isinstance(scope, Item) or getattr(entry.fact, "item", None) in (None, scope.id):
            yield entry, state[entry.run]


def _timeline(project: Project, scope: Run | Item | None, clock: str) -> Iterator[Text]:
    for entry, run in _entries(project, scope):
        for text in narrate(entry, run):
            yield Text.assemble((time.strftime(clock, time.localtime(entry.at)) + " ", "dim"), text)


def log(project: Project, id: str | None, as_json: bool) -> None:
    scope = project.find(id) if id else None
    project.ledger.check_tail()
    if not as_json:
        terminal.result(_timeline(project, scope, "%Y-%m-%d %H:%M:%S"))
        return
    numbers = [entry.seq for entry, _ in _entries(project, scope)]
    stored = project.ledger.as_stored(run_of(scope).number if scope else None)
    terminal.print_json({"facts": [stored[number] for number in numbers]})


def show(project: Project, id: str, as_json: bool) -> None:
    is_a_hash = re.fullmatch(r"[0-9a-f]{10,64}", id)
    text = project.ledger.blob_named(id) if is_a_hash else None
    if text is not None:
        terminal.emit({"text": text}, as_json, lambda: [Text(safe(text))])
        return
    scope = project.find(id)
    view = in_full(project, scope)
    terminal.emit(view, as_json, lambda: _story(view, _timeline(project, scope, "  %H:%M:%S")))


def brief(project: Project, id: str, seat: str, as_json: bool) -> None:
    view = brief_view(project, id, seat)
    if as_json:
        terminal.print_json(view)
        return
    # Into a file or a pipe it goes byte for byte.
    sys.stdout.write(safe(view.text) if sys.stdout.isatty() else view.text)
    sys.stdout.flush()
    size = sum(part.bytes for part in view.parts)
    total = BriefPart(name="in all", bytes=size, tokens=sum(part.tokens for part in view.parts))
    terminal.progress(line(f"{'bytes':>8} {'~tokens':>8}  part", "bold"))
    for part in (*view.parts, total):
        terminal.progress(line(f"{part.bytes:>8,} {part.tokens:>8,}  {short(part.name, 60)}"))


def _heading(text: str) -> Iterator[Text]:
    yield line()
    yield line(text, "bold")


def _story(view: RunInFull | ItemInFull, timeline: Iterator[Text]) -> Iterator[Text]:
    if isinstance(view, RunInFull):
        yield from views.run(view, in_full=True)
    else:
        yield from views.item(view, in_full=True)
    yield from _heading("Request")
    yield line(view.request, indent=2)
    if view.attachments:
        yield line(f"Attached: {', '.join(view.attachments)}", indent=2)
    yield from _heading("Story")
    yield from timeline
    if isinstance(view, ItemInFull):
        yield from _evidence(view)
    else:
        yield from learning.analyses(view.retro)
    if view.seats:
        yield from _heading(f"Seats (see more with: remit show {view.id} --brief NUMBER, or: remit show HASH)")
    for number, seat in enumerate(view.seats, 1):
        calls = "" if seat.tool_calls is None else f", {seat.tool_calls} tool calls"
        spent = f"{duration(seat.seconds)}, {dollars(seat.cost_usd)}{calls}"
        blobs = f"brief {(seat.brief or '')[:10]}, transcript {(seat.transcript or '')[:10]}"
        yield line(f"{number:<2} {seat.role:<11} {short(seat.served or seat.agent)}, {spent}; {blobs}", indent=2)
    if isinstance(view, ItemInFull) and view.diff:
        yield from _heading("Diff")
        for text in safe(view.diff).split("\n"):
            yield Text(text, {"+": "green", "-": "red", "@": "cyan"}.get(text[:1], ""))
    for way in view.ways_out:
        yield line(f"Next: {way.command}", "bold")


def _evidence(view: ItemInFull) -> Iterator[Text]:
    if view.summary:
        yield from _heading("The builder says (not verified)")
        yield line(view.summary, indent=2)
    if view.plan.examples and not any(check.examples for check in view.checks):
        yield from _heading("Examples, held out from the builder")
        for example in view.plan.examples:
            yield line(example.about, indent=2)
            yield line(example.probe, "dim", 4)
    if view.checks:
        yield from _heading("Checks")
    yield from views.checks(view.checks, in_full=True)
    if view.has_work and view.gates:
        yield from _heading("Gates")
        for gate in view.gates:
            yield Text.assemble(line(f"{gate.role:<12} ", indent=2), line(gate.stance, STATUS_STYLES[gate.tone]))
    if view.findings:
        yield from _heading("Findings")
    yield from views.findings(view.findings)
