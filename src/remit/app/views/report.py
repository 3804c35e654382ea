"""Runs and items as plain data. This is the JSON that scripts read, so fields are only ever added."""

import json
import time
from typing import Any

from remit.app.project import Project
from remit.charter import sizes
from remit.errors import Refusal
from remit.git import changes
from remit.knowledge import history
from remit.rules import budget, figures, findings, gates, outcome, retro
from remit.rules.facts import SeatEnded, Started
from remit.rules.gaps import gaps
from remit.rules.questions import REVERT
from remit.rules.schedule import Schedule, retro_of
from remit.rules.state import Finding, Item, Run, family, run_of
from remit.rules.values import CheckResult
from remit.store import live

Data = dict[str, Any]

RECENT_RUNS = 20
AT_REST = ("landed", "waiting", "parked", "stopped", "reviewed")


def of_runs(project: Project, numbers: list[int]) -> list[Data]:
    journal = project.journal
    with journal.reading():
        runs = [run for number in numbers if (run := journal.load(number))]
        data = [_run(run, journal.schedule()) for run in runs]
        with_a_steward = {run.number for run in runs if retro_of(run) in journal.schedule().steps}
    for one in data:
        looking_back = one["run"] in with_a_steward
        one["followed"] = (one["state"] not in AT_REST or looking_back) and project.ledger.is_followed(one["run"])
        if looking_back and not one["followed"]:
            one["retro"] |= {"state": "missing", "why": "it was interrupted"}
        if not (one["followed"] or project.ledger.is_served()):
            for scope in (one, *one["items"]):
                scope["running"] = []
    return data


def status(project: Project, everything: bool) -> list[Data]:
    ledger = project.ledger
    numbers = {*ledger.runs(unfinished=True), *ledger.runs(newest=None if everything else RECENT_RUNS)}
    return [
        run
        for run in of_runs(project, sorted(numbers))
        if everything or not (run["talk"] or run["proof"] or run["state"] == "reviewed")
    ]


def exit_code(runs: list[Data]) -> int:
    if any(run["questions"] for run in runs):
        return 3
    done = all(run["state"] in ("landed", "reviewed") for run in runs)
    return (
        0 if done and not any(item["verdict"] == "fail" or item["gaps"] for run in runs for item in run["items"]) else 1
    )


def _run(run: Run, schedule: Schedule) -> Data:
    own = schedule.steps.get(run.id)
    stages = {schedule.steps[id].stage for id in run.items} - {"split"}
    at_rest = next((stage for stage in ("waiting", "parked", "stopped", "reviewed") if stage in stages), "landed")
    return {
        "run": run.number,
        "request": run.started.request,
        "target": run.started.target,
        "remote": run.started.remote and run.started.remote.name,
        "talk": run.started.talk,
        "proof": run.started.proof,
        "started_at": run.at,
        "state": own.stage if own else at_rest if schedule.settled(run) else "working",
        "why": own.why if own else "",
        "next": outcome.ways_out(run, own) if own else [],
        "running": _running(run),
        "draft": run.draft.reply.model_dump(mode="json", include={"items"}, exclude_defaults=True)
        if run.draft and not run.items
        else None,
        "budget_usd": run.budget_usd,
        **spending(run.all_seats),
        "retro": _retro(run, schedule),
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
            if not (scope.stopped or (isinstance(scope, Item) and scope.landed)) or one.asked.about == REVERT
        ],
    }


def _retro(run: Run, schedule: Schedule) -> Data:
    """`due` is one that waits for the run's end or is under way. `missing` takes the owner's command."""
    state = "done" if run.retros else "none"
    if retro.owed(run):
        state = "missing" if schedule.over(run) else "due"
    return {
        "state": state,
        "why": (retro.hindrance(run, time.time()) or "") if state == "missing" else "",
        "proposals": [_proposal(one) for one in history.proposed_in(run) if one.decided is None],
        "lacking": list(retro.missing(run)),
        "summary": run.retros[-1].reply.summary if run.retros else "",
        "failures": [one.model_dump() for done in run.retros for one in done.reply.failures],
    }


def proposals(project: Project, *, decided: bool = False) -> list[Data]:
    """Proposed standards of any run: by default, those that wait for the owner."""
    return [_proposal(one) for one in history.proposals(project.journal) if decided or one.decided is None]


def _proposal(one: history.Proposed) -> Data:
    state = "open" if one.decided is None else "promoted" if one.decided.promoted else "dismissed"
    return {"id": one.id, "run": one.run, "by": one.by, **one.proposal.model_dump(mode="json"), "state": state}


def _running(scope: Run | Item) -> list[Data]:
    started = ((entry.at, entry.fact) for entry in scope.running.values() if isinstance(entry.fact, Started))
    return [{"task": fact.task, "agent": fact.seat and fact.seat.agent, "since": at} for at, fact in started]


def spending(seats: list[SeatEnded]) -> Data:
    return {
        "cost_usd": budget.cost(seats),
        "known_cost_usd": budget.known_cost(seats),
        "seats_run": len(seats),
        "seats_unpriced": sum(seat.cost_usd is None for seat in seats),
        **dict(figures.usage(seats)),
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
        "pull_request": _pull(item),
        "has_work": item.change is not None,
        "verdict": outcome.verdict(item) if its.stage in ("landed", "parked", "stopped", "reviewed") else None,
        "gaps": [{"id": gap.id, "text": gap.text} for gap in gaps(item)],
        "caveats": outcome.caveats(item),
        "follow_ups": [finding(item, one) for one in outcome.follow_ups(item)],
        "next": outcome.ways_out(item, its),
        **spending(item.seats),
    }


def _pull(item: Item) -> Data | None:
    if (pull := item.pull) is None:
        return None
    seen, failed = pull.seen, item.failures.get("post")
    return {
        "number": pull.number,
        "url": pull.url,
        "branch": item.remote_branch,
        "head": pull.head,
        "state": "merged" if pull.merged else "closed" if pull.closed else "open",
        "ci": {job.name: job.state for job in seen.ci} if seen else {},
        "stale": not (pull.merged or pull.closed) and time.time() > pull.active_at + _stale_seconds(item),
        "not_heard": list(seen.strangers) if seen else [],
        "not_posted": failed[-1].text if failed else None,
    }


def _stale_seconds(item: Item) -> float:
    return item.run.settings.forge.stale_days * 86400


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


def _live(project: Project, scope: Run | Item) -> list[Data]:
    if not (scope.running and project.ledger.is_served()):
        return []
    seated = {task: entry for task, entry in scope.running.items() if getattr(entry.fact, "seat", None)}
    return [{"task": task, "since": entry.at, **live.seen(project.ledger, entry)} for task, entry in seated.items()]


def in_full(project: Project, scope: Run | Item) -> Data:
    if isinstance(scope, Item):
        project.fetch(scope)
    with project.journal.reading():
        if isinstance(scope, Run):
            return {
                **of_runs(project, [scope.number])[0],
                "seats": _seats(project, scope.seats),
                "live": _live(project, scope),
            }
        change = scope.change
        reviews = {gate: gates.verdict(scope, gate) for gate in gates.required(scope)}
        return {
            **_item(scope, project.journal.schedule()),
            "run": scope.run.number,
            "request": scope.run.started.request,
            "plan": scope.plan.model_dump(mode="json"),
            "summary": scope.builds[-1].summary if scope.builds else "",
            "checks": [check(project, result) for result in scope.checks or ()],
            "gates": [{"role": gate, "reviewed": review is not None} for gate, review in reviews.items()],
            "findings": [finding(scope, one) for one in scope.findings.values()],
            "seats": _seats(project, scope.seats),
            "live": _live(project, scope),
            "diff": changes.patch(project.repo, change.base, change.head) if change else "",
        }


def brief(project: Project, scope: Run | Item, wanted: str) -> Data:
    """A seat is named by its number in the scope's story, or by its role for the latest of that role."""
    numbered = {str(number): seat for number, seat in enumerate(scope.seats, 1)}
    seats = {seat.seat.role: seat for seat in (*run_of(scope).seats, *scope.seats)} | numbered
    seat = seats.get(wanted.strip().lower())
    if seat is None or seat.brief is None:
        below = [one.id for one in family(scope) if one is not scope and one.last_seat(wanted)]
        fix = f"Try: remit show {below[0]} --brief {wanted}" if below else f"It has: {', '.join(seats) or 'none'}."
        raise Refusal(f"No seat {wanted!r} of {scope.id} has ended.", fix)
    text = project.ledger.blob(seat.brief)
    parts = [{"name": part.name, "bytes": part.bytes, "tokens": part.tokens} for part in sizes.parts(text)]
    return {"role": seat.seat.role, "text": text, "parts": parts}
