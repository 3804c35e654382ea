"""`show` and `log`: what happened, from the record."""

import re
import sys
import time
from collections.abc import Iterator

from rich.text import Text

from remit.app.project import Project
from remit.app.views import report
from remit.app.views.report import Data
from remit.cli import learning, terminal, views
from remit.cli.narrate import narrate
from remit.cli.terminal import duration, line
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
    entries = [entry.model_dump(mode="json") for entry, _ in _entries(project, scope)] if as_json else []
    terminal.emit({"facts": entries}, as_json, lambda: _timeline(project, scope, "%Y-%m-%d %H:%M:%S"))


def show(project: Project, id: str, as_json: bool) -> None:
    if re.fullmatch(r"[0-9a-f]{10,64}", id) and (text := project.ledger.blob_named(id)) is not None:
        terminal.emit({"text": text}, as_json, lambda: [Text(safe(text))])
        return
    scope = project.find(id)
    data = report.in_full(project, scope)
    terminal.emit(data, as_json, lambda: _story(project, scope, data))


def brief(project: Project, id: str, seat: str, as_json: bool) -> None:
    data = report.brief(project, project.find(id), seat)
    if as_json:
        terminal.emit(data, True, list)
        return
    # Into a file or a pipe it goes byte for byte.
    sys.stdout.write(safe(data["text"]) if sys.stdout.isatty() else data["text"])
    sys.stdout.flush()
    total: Data = {"name": "in all", **{key: sum(part[key] for part in data["parts"]) for key in ("bytes", "tokens")}}
    terminal.progress(line(f"{'bytes':>8} {'~tokens':>8}  part", "bold"))
    for part in (*data["parts"], total):
        terminal.progress(line(f"{part['bytes']:>8,} {part['tokens']:>8,}  {short(part['name'], 60)}"))


def _heading(text: str) -> Iterator[Text]:
    yield line()
    yield line(text, "bold")


def _story(project: Project, scope: Run | Item, data: Data) -> Iterator[Text]:
    yield from views.run(data, in_full=True) if isinstance(scope, Run) else views.item(data, in_full=True)
    yield from _heading("Request")
    yield line(data["request"], indent=2)
    yield from _heading("Story")
    yield from _timeline(project, scope, "  %H:%M:%S")
    if isinstance(scope, Item):
        yield from _evidence(data)
    else:
        yield from learning.analyses(data["retro"])
    if data["seats"]:
        yield from _heading(f"Seats (see more with: remit show {scope.id} --brief NUMBER, or: remit show HASH)")
    for number, seat in enumerate(data["seats"], 1):
        calls = "" if seat["tool_calls"] is None else f", {seat['tool_calls']} tool calls"
        spent = f"{duration(seat['seconds'])}, {dollars(seat['cost_usd'])}{calls}"
        blobs = f"brief {seat['brief'][:10]}, transcript {seat['transcript'][:10]}"
        yield line(
            f"{number:<2} {seat['role']:<11} {short(seat['served'] or seat['agent'])}, {spent}; {blobs}", indent=2
        )
    if data.get("diff"):
        yield from _heading("Diff")
        for text in safe(data["diff"]).split("\n"):
            yield Text(text, {"+": "green", "-": "red", "@": "cyan"}.get(text[:1], ""))
    for way in data["next"]:
        yield line(f"Next: {way}", "bold")


def _evidence(data: Data) -> Iterator[Text]:
    if data["summary"]:
        yield from _heading("The builder says (not verified)")
        yield line(data["summary"], indent=2)
    if data["checks"]:
        yield from _heading("Checks")
    yield from views.checks(data["checks"])
    if data["findings"]:
        yield from _heading("Findings")
    yield from views.findings(data["findings"])
