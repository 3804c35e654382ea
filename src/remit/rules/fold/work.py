"""How builds, checks and reviews change an item."""

from remit.rules import facts, findings, gates, tiers
from remit.rules.gaps import failed_checks
from remit.rules.replies import Claim
from remit.rules.state import Finding, Item
from remit.rules.values import Change

AMENDED = "the owner has amended the request"


def move(item: Item, change: Change | None) -> None:
    """Checks belong to a tree; verdicts and questions about them belong to a change."""
    if change is None or item.change is None or change.head != item.change.head:
        item.checks = None
    if change is None or item.change is None or change.id != item.change.id:
        item.failures = {task: failures for task, failures in item.failures.items() if task == "builder"}
        for inquiry in item.open_inquiries:
            inquiry.moot = inquiry.asked.about is not None
    item.change, item.intent, item.obstruction, item.in_queue, item.advisory = change, None, None, False, ()
    if change:
        if item.infer_kind and not item.run.started.review_only:
            item.plan = item.plan.but(kind=tiers.kind_of(change.files))
        item.tier = tiers.higher(item.tier, tiers.tier_of(change, item.plan.kind, item.run.settings.tiers))


def close_round(item: Item) -> None:
    if item.round_open and gates.blocked(item):
        item.blocked_rounds += 1
        item.ever_blocked = True
        item.blocked_changes |= {item.change.id} if item.change else set()
    item.round_open = False


def built(item: Item, fact: facts.Built) -> None:
    reply = fact.reply
    open_gaps = {finding.gap for finding in findings.having(item, "blocks")}
    open_gaps |= {f"check:{flag.name}" for flag in gates.unaccepted_flags(item) if "quality" in item.reviews}
    for rebuttal in reply.rebuttals:
        for gap in open_gaps & {rebuttal.finding, f"finding:{rebuttal.finding}", f"check:{rebuttal.finding}"}:
            item.rebuttals[gap] = rebuttal.reason
    new_excuse = bool(item.builds) and bool(item.builds[-1].untestable) != bool(reply.untestable)
    item.unchanged = fact.change is not None and fact.change == item.change
    item.builds.append(reply)
    if not item.unchanged:
        item.supplied, item.by_hand = None, ()
    close_round(item)
    judged_before = fact.change and fact.change.id in item.blocked_changes and not item.unchanged
    if judged_before and not item.rebuttals:
        fact = fact.but(change=None, refused="it went back to a change that the gates have already blocked")
    if fact.change or not fact.refused:
        move(item, fact.change)
    if new_excuse:
        item.checks = None

    if item.unheard:
        item.owed = AMENDED
        return
    if reply.question or reply.outcome == "blocked":
        item.owed, item.gave_up = "the builder has not finished", reply.question is None
        return
    item.owed = fact.refused or (None if fact.change else "the builder changed nothing")
    item.checks_count_as_build = item.checks is None and not item.owed
    already_judged = item.checks is not None and not gates.due(item)
    still_failing = bool(failed_checks(item))
    if item.owed or already_judged or still_failing:
        item.failed_builds += 1


def saved(item: Item, fact: facts.Saved) -> None:
    item.supplied, item.by_hand = None, ()
    close_round(item)
    move(item, fact.change)
    item.owed = AMENDED if item.unheard else "the builder was interrupted; its files are kept"


def supplied(item: Item, fact: facts.Supplied) -> None:
    close_round(item)
    move(item, fact.change)
    item.supplied, item.by_hand, item.reverts = fact.commit, (*item.by_hand, *fact.edited), fact.by == "undo"
    item.conflicts, item.owed = (*item.conflicts, *fact.conflicts), _conflicts(fact.conflicts)
    item.unheard, item.taken = False, None


def checked(item: Item, fact: facts.Checked) -> None:
    if item.change is None or fact.head != item.change.head:
        return
    item.checks, item.sandbox = fact.results, fact.sandbox
    size, limit = item.change.added + item.change.removed, item.plan.max_lines
    if limit and size > limit and not item.size_rethought and not item.supplied:
        item.rethink, item.size_rethought = f"The diff has {size} lines, and the item's limit is {limit}.", True
    else:
        item.failed_builds = item.failed_builds + item.checks_count_as_build if failed_checks(item) else 0
    item.checks_count_as_build = False


def rebased(item: Item, fact: facts.Rebased) -> None:
    same = bool(item.change and fact.change and item.change.id == fact.change.id) and not fact.conflicts
    if not same:
        close_round(item)
    advisory = tuple(check for check in item.checks or () if check.name == "mutants") if same else ()
    move(item, fact.change)
    item.advisory = advisory
    item.in_queue, item.conflicts = same, (*item.conflicts, *fact.conflicts)
    item.owed = _conflicts(fact.conflicts) or item.owed
    if item.pull:
        item.pull.must_update |= fact.must_update


def _conflicts(files: tuple[str, ...]) -> str | None:
    return f"the target moved, and conflicts in {', '.join(files)}" if files else None


def reviewed(item: Item, fact: facts.Reviewed) -> None:
    gate = fact.gate
    if item.quarantined:
        return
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
            last = earlier.probes[-1] if earlier.probes else None
            still_failing = earlier.proven and last is not None and last.code == findings.DEFECT_SHOWN
            earlier.claim = claim.but(
                probe=earlier.claim.probe if still_failing else claim.probe or earlier.claim.probe
            )
            earlier.cited, earlier.current, earlier.withdrawn = cited, True, None
        else:
            seat = item.last_seat(gate)
            late = item.blocked_rounds >= findings.LAST_ROUND - 1 and claim.path not in fact.last_fix
            own.append(Finding(f"{gate}-{len(own) + 1}", gate, claim, cited, late, seat.model if seat else ""))
            item.findings[own[-1].id] = own[-1]


def _same(finding: Finding, claim: Claim) -> bool:
    earlier = finding.claim
    return (
        claim.repeats in (finding.id, finding.gap)
        or (claim.path, claim.title.casefold()) == (earlier.path, earlier.title.casefold())
        or (claim.probe is not None and claim.probe == earlier.probe)
    )


def remember_what_blocked(item: Item) -> None:
    for finding in findings.having(item, "blocks"):
        probed = findings.probe_result(item, finding)
        finding.has_blocked = item.ever_blocked = True
        finding.proven |= probed is not None and probed.code == findings.DEFECT_SHOWN
