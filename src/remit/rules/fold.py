"""From facts to state, one entry at a time."""

from collections.abc import Iterable
from typing import assert_never

from remit.rules import budget, facts, findings, gates, tiers
from remit.rules.facts import Entry
from remit.rules.replies import Claim
from remit.rules.state import Finding, Inquiry, Item, Run, State, run_of
from remit.rules.steps import step
from remit.rules.values import Change

FIRST_PAUSE_SECONDS = 30


def fold(entries: Iterable[Entry]) -> State:
    state: State = {}
    for entry in entries:
        apply(state, entry)
    return state


def apply(state: State, entry: Entry) -> None:
    fact = entry.fact
    if isinstance(fact, facts.RunStarted):
        limit = fact.settings.limits.budget_usd if fact.budget_usd is None else fact.budget_usd
        state[entry.run] = Run(id=str(entry.run), started=fact, at=entry.at, configured=fact, budget_usd=limit)
        return
    run = state[entry.run]
    if isinstance(fact, facts.Configured):
        if fact.settings.limits.budget_usd != run.settings.limits.budget_usd:
            run.budget_usd = fact.settings.limits.budget_usd
        run.configured = fact
        return
    scope = run.items[fact.item] if fact.item else run
    if isinstance(fact, facts.Answered | facts.Waived | facts.Retried):
        _release_paths(run)
    _apply(scope, fact, entry)
    if entry.job:
        task = entry.job.split("/")[1]
        scope.results[task] += 1
        scope.running.pop(task, None)
        if not isinstance(fact, facts.Failed):
            scope.failures.pop(task, None)
    if isinstance(scope, Item):
        _remember_what_blocked(scope)


def _apply(scope: Run | Item, fact: facts.ItemFact, entry: Entry) -> None:
    run = run_of(scope)
    match fact:
        case facts.Started():
            scope.running[fact.task] = entry
            if isinstance(scope, Item) and fact.seat:
                _seated(scope, fact.seat, entry.seq)
        case facts.SeatEnded():
            scope.seats.append(fact)
            scope.running.pop(fact.seat.role, None)
        case facts.Failed():
            failures = scope.failures.setdefault(fact.task, [])
            if fact.failure.kind == "limit" and fact.agent:
                unknown = entry.at + FIRST_PAUSE_SECONDS * 2 ** len(failures)
                run.paused[fact.agent] = max(fact.failure.until or unknown, entry.at + 1)
            failures.append(fact.failure)
        case facts.Planned():
            _planned(run, fact)
        case facts.Asked():
            change = scope.change.id if isinstance(scope, Item) and scope.change else None
            scope.inquiries.append(Inquiry(f"q{entry.seq}", fact, change))
        case facts.Answered():
            _answered(scope, fact)
        case facts.Retried():
            _retried(scope, fact)
        case _:
            assert isinstance(scope, Item)
            _apply_to_item(scope, fact)


def _apply_to_item(
    item: Item,
    fact: facts.Built
    | facts.Saved
    | facts.Supplied
    | facts.Checked
    | facts.Reviewed
    | facts.Probed
    | facts.Waived
    | facts.Rebased
    | facts.Landing
    | facts.Landed
    | facts.Obstructed,
) -> None:
    match fact:
        case facts.Built():
            _built(item, fact)
        case facts.Saved():
            _close_round(item)
            _move(item, fact.change)
            item.owed = "the builder was interrupted; its files are kept"
        case facts.Supplied():
            _close_round(item)
            _move(item, fact.change)
            item.owed, item.supplied = None, fact.commit
        case facts.Checked():
            if item.change and fact.head == item.change.head:
                item.checks, item.sandbox = fact.results, fact.sandbox
                failed = any(check.status == "fail" for check in fact.results)
                item.failed_builds = item.failed_builds + item.checks_count_as_build if failed else 0
                item.checks_count_as_build = False
        case facts.Reviewed():
            _reviewed(item, fact)
        case facts.Probed():
            item.findings[fact.finding].probes.append(fact)
        case facts.Waived():
            item.waivers[fact.change, fact.gap] = fact.why
            for inquiry in item.open_inquiries:
                inquiry.moot = inquiry.asked.about == fact.gap
        case facts.Rebased():
            same = item.change is not None and item.change.id == fact.change.id
            if not same:
                _close_round(item)
            _move(item, fact.change)
            item.in_queue, item.conflicts = same, (*item.conflicts, *fact.conflicts)
            if fact.conflicts:
                item.owed = f"the target moved, and conflicts in {', '.join(fact.conflicts)}"
        case facts.Landing():
            item.intent = fact.commit
        case facts.Landed():
            item.intent, item.landed = None, fact.commit
        case facts.Obstructed():
            item.intent, item.obstruction = None, fact.text
        case _:
            assert_never(fact)


def _planned(run: Run, fact: facts.Planned) -> None:
    run.planned, run.summary = True, fact.reply.summary
    for number, planned in enumerate(fact.reply.items, 1):
        plan = planned.but(kind=run.started.kind or planned.kind, tier=tiers.higher(planned.tier, run.started.tier))
        id = f"{run.id}.{number}"
        after = tuple(f"{run.id}.{other}" for other in plan.after)
        run.items[id] = Item(
            id=id, run=run, plan=plan, infer_kind=fact.infer_kind, after=after, tier=plan.tier, seat_tier=plan.tier
        )


def _seated(item: Item, seat: facts.Seat, seq: int) -> None:
    if seat.role == "builder":
        item.seat_tier = seat.tier
        item.holding_since = item.holding_since or seq
    item.contrarian |= seat.role == "contrarian"


def _release_paths(run: Run) -> None:
    """An item that was at rest gave up its paths, and must take them again when the owner wakes it."""
    for item in run.items.values():
        if item.holding_since and "builder" not in item.running and step(item).at_rest:
            item.holding_since = None


def _move(item: Item, change: Change | None) -> None:
    """Checks belong to a tree; verdicts and questions about them belong to a change."""
    if change is None or item.change is None or change.head != item.change.head:
        item.checks = None
    if change is None or item.change is None or change.id != item.change.id:
        item.failures = {task: failures for task, failures in item.failures.items() if task == "builder"}
        for inquiry in item.open_inquiries:
            inquiry.moot = inquiry.asked.about is not None
    item.change, item.intent, item.obstruction, item.in_queue = change, None, None, False
    if change:
        if item.infer_kind and not item.run.started.review_only:
            item.plan = item.plan.but(kind=tiers.kind_of(change.files))
        item.tier = tiers.higher(item.tier, tiers.tier_of(change, item.plan.kind, item.run.settings.tiers))


def _close_round(item: Item) -> None:
    if item.round_open and gates.blocked(item):
        item.blocked_rounds += 1
        item.ever_blocked = True
    item.round_open = False


def _built(item: Item, fact: facts.Built) -> None:
    reply = fact.reply
    open_gaps = {finding.gap for finding in findings.having(item, "blocks")}
    open_gaps |= {f"check:{flag.name}" for flag in gates.unaccepted_flags(item) if "quality" in item.reviews}
    for rebuttal in reply.rebuttals:
        for gap in open_gaps & {rebuttal.finding, f"finding:{rebuttal.finding}", f"check:{rebuttal.finding}"}:
            item.rebuttals[gap] = rebuttal.reason
    new_excuse = bool(item.builds) and bool(item.builds[-1].untestable) != bool(reply.untestable)
    item.unchanged = fact.change is not None and fact.change == item.change
    item.builds.append(reply)
    item.supplied = item.supplied if item.unchanged else None
    _close_round(item)
    if not fact.refused:
        _move(item, fact.change)
    if new_excuse:
        item.checks = None

    if reply.question or reply.outcome == "blocked":
        item.owed, item.gave_up = "the builder has not finished", reply.question is None
        return
    item.owed = fact.refused or (None if fact.change else "the builder changed nothing")
    item.checks_count_as_build = item.checks is None and not item.owed
    already_judged = item.checks is not None and not gates.due(item)
    still_failing = any(check.status == "fail" for check in item.checks or ())
    if item.owed or already_judged or still_failing:
        item.failed_builds += 1


def _reviewed(item: Item, fact: facts.Reviewed) -> None:
    gate = fact.gate
    own = [finding for finding in item.findings.values() if finding.gate == gate]
    if item.change and item.change.id == fact.change.id:
        if gates.verdict(item, gate) and any(one.gate == gate for one in findings.having(item, "broken-probe")):
            item.sent_back.add((gate, fact.change.id))
        item.rounds += not item.round_open
        item.round_open = True
    item.contrarian |= gate == "contrarian"
    item.reviews[gate] = fact
    item.rebuttals = {gap: why for gap, why in item.rebuttals.items() if gates.raised_by(item, gap) != gate}

    for finding in own:
        finding.current = False
    for withdrawal in fact.reply.withdraws:
        for finding in own:
            if withdrawal.finding in (finding.id, finding.gap):
                finding.withdrawn = withdrawal.reason
    for claim, cited in zip(fact.reply.findings, fact.cited, strict=True):
        if earlier := next((one for one in own if not one.current and _same(one, claim)), None):
            earlier.claim = claim.but(probe=claim.probe or earlier.claim.probe)
            earlier.cited, earlier.current, earlier.withdrawn = cited, True, None
        else:
            late = item.blocked_rounds >= findings.LAST_ROUND - 1 and claim.path not in fact.last_fix
            own.append(Finding(f"{gate}-{len(own) + 1}", gate, claim, cited, late))
            item.findings[own[-1].id] = own[-1]


def _same(finding: Finding, claim: Claim) -> bool:
    earlier = finding.claim
    return (
        claim.repeats in (finding.id, finding.gap)
        or (claim.path, claim.title.casefold()) == (earlier.path, earlier.title.casefold())
        or (claim.probe is not None and claim.probe == earlier.probe)
    )


def _remember_what_blocked(item: Item) -> None:
    for finding in findings.having(item, "blocks"):
        probed = findings.probe_result(item, finding)
        finding.has_blocked = item.ever_blocked = True
        finding.proven |= probed is not None and probed.code == findings.DEFECT_SHOWN


def _answered(scope: Run | Item, fact: facts.Answered) -> None:
    run = run_of(scope)
    for inquiry in scope.open_inquiries:
        if inquiry.id == fact.question:
            inquiry.answer = fact
            if inquiry.asked.about == "budget":
                run.budget_usd = budget.after(run, fact)
                run.stopped = "its budget was spent" if fact.option == budget.STOP else None


def _retried(scope: Run | Item, fact: facts.Retried) -> None:
    scope.failures.clear()
    run_of(scope).stopped = None
    if fact.note:
        scope.notes.append(fact.note)
    if isinstance(scope, Run):
        scope.planned = bool(scope.items)
        return
    if gates.blocked(scope):
        _close_round(scope)
    scope.failed_builds = scope.blocked_rounds = 0
    scope.gave_up, scope.obstruction = False, None
    if any(check.status == "fail" for check in scope.checks or ()):
        scope.checks = None
