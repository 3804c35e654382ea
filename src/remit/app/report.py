"""Runs and items as plain data. This is the JSON that scripts read, so fields are only ever added."""

import json
from typing import Any

from remit.app.project import Project
from remit.git import changes
from remit.rules import budget, findings, gates, outcome
from remit.rules.facts import SeatEnded, Started
from remit.rules.gaps import gaps
from remit.rules.schedule import Schedule
from remit.rules.state import Finding, Item, Run
from remit.rules.values import CheckResult

Data = dict[str, Any]

RECENT_RUNS = 20
AT_REST = ("landed", "waiting", "parked", "stopped", "reviewed")


def of_runs(project: Project, numbers: list[int]) -> list[Data]:
    journal = project.journal
    with journal.reading():
        runs = [run for number in numbers if (run := journal.load(number))]
        data = [_run(run, journal.schedule()) for run in runs]
    for one in data:
        one["followed"] = one["state"] not in AT_REST and project.ledger.is_followed(one["run"])
        if not (one["followed"] or project.ledger.is_served()):
            for scope in (one, *one["items"]):
                scope["running"] = []
    return data


def status(project: Project, everything: bool) -> list[Data]:
    ledger = project.ledger
    numbers = {*ledger.runs(unfinished=True), *ledger.runs(newest=None if everything else RECENT_RUNS)}
    return [run for run in of_runs(project, sorted(numbers)) if everything or run["state"] != "reviewed"]


def exit_code(runs: list[Data]) -> int:
    if any(run["questions"] for run in runs):
        return 3
    done = all(run["state"] in ("landed", "reviewed") for run in runs)
    return 0 if done and not any(item["gaps"] for run in runs for item in run["items"]) else 1


def _run(run: Run, schedule: Schedule) -> Data:
    own = schedule.steps.get(run.id)
    stages = {schedule.steps[id].stage for id in run.items} - {"split"}
    at_rest = next((stage for stage in ("waiting", "parked", "stopped", "reviewed") if stage in stages), "landed")
    return {
        "run": run.number,
        "request": run.started.request,
        "target": run.started.target,
        "started_at": run.at,
        "state": own.stage if own else at_rest if schedule.at_rest(run) else "working",
        "why": own.why if own else "",
        "next": outcome.ways_out(run, own) if own else [],
        "running": _running(run),
        "draft": run.draft.reply.model_dump(mode="json", include={"items"}, exclude_defaults=True)
        if run.draft and not run.items
        else None,
        "budget_usd": run.budget_usd,
        **spending(run.all_seats),
        "items": [_item(item, schedule) for item in run.leaves],
        "questions": [
            {
                "id": one.id,
                "item": one.asked.item,
                "by": one.asked.by,
                "about": one.asked.about,
                **one.asked.question.model_dump(mode="json"),
            }
            for scope in run.scopes
            for one in scope.for_owner
            if not (scope.stopped or (isinstance(scope, Item) and scope.landed))
        ],
    }


def _running(scope: Run | Item) -> list[Data]:
    started = ((entry.at, entry.fact) for entry in scope.running.values() if isinstance(entry.fact, Started))
    return [{"task": fact.task, "agent": fact.seat and fact.seat.agent, "since": at} for at, fact in started]


def spending(seats: list[SeatEnded]) -> Data:
    return {
        "cost_usd": budget.cost(seats),
        "known_cost_usd": budget.known_cost(seats),
        "seats_run": len(seats),
        "seats_unpriced": sum(seat.cost_usd is None for seat in seats),
    }


def _item(item: Item, schedule: Schedule) -> Data:
    its = schedule.steps[item.id]
    return {
        "id": item.id,
        "title": item.plan.title,
        "state": its.stage,
        "why": its.why,
        "accountable": outcome.accountable(item, its),
        "running": _running(item),
        "after": list(item.after),
        "kind": item.plan.kind,
        "tier": item.tier,
        "rounds": item.rounds,
        "commit": item.landed,
        "branch": None if item.run.started.review_only else item.branch,
        "has_work": item.change is not None,
        "verdict": outcome.verdict(item) if its.stage in ("landed", "parked", "stopped", "reviewed") else None,
        "gaps": [{"id": gap.id, "text": gap.text} for gap in gaps(item)],
        "caveats": outcome.caveats(item),
        "follow_ups": [finding(item, one) for one in outcome.follow_ups(item)],
        "next": outcome.ways_out(item, its),
        **spending(item.seats),
    }


def check(project: Project, result: CheckResult) -> Data:
    images = [str(project.ledger.export(blob, name)) for name, blob in result.images.items()]
    return {**result.model_dump(mode="json", exclude={"needs_owner"}), "images": images}


def finding(item: Item, one: Finding) -> Data:
    standing = findings.standing(item, one)
    return {
        "id": one.id,
        "gate": one.gate,
        **one.claim.model_dump(mode="json", exclude={"repeats"}),
        "shown": findings.shown(item, one) or one.proven,
        "blocks": standing.position in findings.HOLDS_THE_ITEM,
        "standing": standing.position,
        "why": standing.why,
        "probe_runs": [probed.model_dump(include={"tree", "code", "output"}) for probed in one.probes],
    }


def _seats(project: Project, seats: list[SeatEnded]) -> list[Data]:
    return [
        {
            **seat.seat.model_dump(),
            **seat.model_dump(exclude={"type", "item", "seat", "tools"}),
            "tools": json.loads(project.ledger.blob(seat.tools)) if seat.tools else [],
        }
        for seat in seats
    ]


def in_full(project: Project, scope: Run | Item) -> Data:
    with project.journal.reading():
        schedule = project.journal.schedule()
        if isinstance(scope, Run):
            return {**_run(scope, schedule), "seats": _seats(project, scope.seats)}
        change = scope.change
        reviews = {gate: gates.verdict(scope, gate) for gate in gates.required(scope)}
        return {
            **_item(scope, schedule),
            "run": scope.run.number,
            "request": scope.run.started.request,
            "plan": scope.plan.model_dump(mode="json"),
            "summary": scope.builds[-1].summary if scope.builds else "",
            "checks": [check(project, result) for result in scope.checks or ()],
            "gates": [{"role": gate, "reviewed": review is not None} for gate, review in reviews.items()],
            "findings": [finding(scope, one) for one in scope.findings.values()],
            "seats": _seats(project, scope.seats),
            "diff": changes.patch(project.repo, change.base, change.head) if change else "",
        }
