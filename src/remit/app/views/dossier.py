"""Everything that is known about one item or run, for the owner to judge it by."""

import json
from collections.abc import Iterator

from remit.app.examining import verify
from remit.app.project import Project
from remit.app.views import overview, report
from remit.app.views.report import Data
from remit.rules import facts, gates
from remit.rules.findings import DEFECT_SHOWN
from remit.rules.state import Finding, Item, Run, run_of

MOST_TOOL_CALLS = 200


def of(project: Project, scopes: list[Run | Item]) -> list[Data]:
    """The scopes belong to one run."""
    number = run_of(scopes[0]).number
    with project.journal.reading():
        # The choices come first. If a fact arrives in between, they are older than the evidence, and are refused.
        [run] = overview.of_runs(project, [number])
        entries = list(project.ledger.entries(run=number))
        return [
            (_item(project, scope, run) if isinstance(scope, Item) else {**run, "live": _live(project, scope)})
            | {"decisions": list(_decisions(scope)), "spans": _spans(project, scope, entries)}
            for scope in scopes
        ]


def _live(project: Project, run: Run) -> list[Data]:
    return list(report.in_full(project, run)["live"]) if run.running else []


def _item(project: Project, item: Item, run: Data) -> Data:
    split = {"retry": False, "waive": [], "seen": "", "taken": False}
    choices = next((one for one in run["items"] if one["id"] == item.id), split)
    data = report.in_full(project, item)
    for check, result in zip(data["checks"], item.checks or (), strict=True):
        # Each image of the base comes just before the same one of the change.
        check["images"] = dict(sorted(result.images.items(), key=lambda pair: pair[0].partition("-")[2]))
    for one in data["findings"]:
        finding = item.findings[one["id"]]
        one["probe_runs"] = list(_probe_runs(item, finding))
        one["on_this_change"] = finding.current and gates.verdict(item, finding.gate) is not None
    for gate in data["gates"]:
        seat = item.last_seat(gate["role"])
        gate |= {"model": seat and seat.model, "waived": item.waived(f"gate:{gate['role']}")}
    sealed = item.landed and not (item.landed_by_hand or item.unsealed) and project.repo.commit_at(item.landed)
    return (choices | data) | {
        "of_run": run,
        "questions": [one for one in run["questions"] if one["item"] in (item.id, None)],
        "parts": list(item.parts),
        "diff": project.ledger.redactor.text(data["diff"]),
        "size": item.change and item.change.model_dump(include={"added", "removed", "files"}),
        "receipt": verify.commits(project, item.landed, ()) if item.landed and sealed else None,
        "can_undo": bool(item.landed) and not item.landed_by_hand,
    }


def _probe_runs(item: Item, finding: Finding) -> Iterator[Data]:
    runs, tree = finding.probes, item.change and item.change.tree
    shown = [one for one in runs if one.code == DEFECT_SHOWN]
    fixed = bool(shown) and runs[-1].code == 0 and runs[-1].tree == tree != shown[-1].tree
    for one in runs:
        when = "On this change" if one.tree == tree else "On an earlier version"
        if fixed and (one in shown or one is runs[-1]):
            when = "Before the fix" if one in shown else "After the fix"
        yield {"when": when, **one.model_dump(include={"script", "code", "output"})}


def _decisions(scope: Run | Item) -> Iterator[Data]:
    """What the owner has said since the request. A run's answers hold for each of its items."""
    for one in [scope] if isinstance(scope, Run) else [scope.run, scope]:
        yield from ({"asked": it.asked.question.text, "said": it.answer.text} for it in one.inquiries if it.answer)
        yield from ({"asked": None, "said": note} for note in one.notes)


def _spans(project: Project, scope: Run | Item, entries: list[facts.Entry]) -> list[Data]:
    """Each seat, check and probe, from its start to its end. One that has not ended has no `until`."""
    spans: list[Data] = []
    begun: dict[str, Data] = {}
    for entry in entries:
        fact = entry.fact
        if not isinstance(fact, facts.Fact) or (fact.item or str(entry.run)) != scope.id:
            continue
        if isinstance(fact, facts.Started) and (fact.seat or fact.task.startswith(("check", "probe", "baseline"))):
            begun[fact.task] = {"id": entry.seq, "task": fact.task, "since": entry.at, "until": None, "failure": None}
            begun[fact.task] |= {"model": fact.seat and (fact.seat.model or fact.seat.agent), "seat": None}
            spans.append(begun[fact.task])
        if isinstance(fact, facts.SeatEnded) and fact.task in begun:
            tools = json.loads(project.ledger.blob(fact.tools))[-MOST_TOOL_CALLS:] if fact.tools else []
            seat = {"cost_usd": fact.cost_usd, "tool_calls": fact.tool_calls, "tools": tools}
            begun[fact.task] |= {"until": entry.at, "model": fact.model, "seat": seat}
        if entry.job and (span := begun.pop(entry.job.split("/")[1], None)):
            span["until"] = span["until"] or entry.at
            span["failure"] = fact.failure.text if isinstance(fact, facts.Failed) else None
    running = {entry.seq for entry in scope.running.values()} if project.ledger.is_served() else set()
    return [span | {"running": span["id"] in running and not span["until"]} for span in spans]
