"""G4, G6 and G11: how an item ends, and what the owner can do about one that has not."""

from typing import Literal

from remit.rules import findings, gates, pulls
from remit.rules.gaps import gaps, unconfirmed
from remit.rules.state import Finding, Item, Run, run_of
from remit.rules.steps import DONE, SEATED, Step, step, unlanded_ancestors
from remit.rules.values import CheckResult

Verdict = Literal["pass", "pass with caveats", "fail"]


def follow_ups(item: Item) -> list[Finding]:
    return findings.having(item, "follow-up", "waived")


def confirmed_checks(item: Item) -> list[CheckResult]:
    flags = [check for check in item.checks or () if check.status == "flag" and check.needs_confirmation]
    return [flag for flag in flags if flag not in unconfirmed(item)]


def caveats(item: Item) -> list[str]:
    found = [
        f"{check.name} ({'accepted flag' if check.status == 'flag' else check.status}): {check.detail}"
        for check in item.checks or ()
        if check.status in ("skip", "note") or (check.status == "flag" and not gates.unaccepted(item, check))
    ]
    found += [
        f"{gap} waived: {why}"
        for (change, gap), why in item.waivers.items()
        if item.change and change == item.change.id
    ]
    found += [
        f"{one.gap} let through by the owner" for one in findings.having(item, "waived") if not item.waived(one.gap)
    ]
    found += [f"{check.name} (confirmed by the owner): {check.detail}" for check in confirmed_checks(item)]
    found += [f"the owner turned the {gate} gate off" for gate in item.run.started.without]
    found += [f"amended: {amendment}" for amendment in item.amendments]
    if item.reverts:
        found.append(f"the owner's undo of {item.run.started.undoes}: tested, and not reviewed")
    if item.landed_by_hand:
        found.append("the target already held this change, so Remit made no commit and no receipt")
    if item.pull and item.pull.overtaken:
        found.append(item.pull.overtaken)
    if item.pull and item.landed_by_hand:
        found.append(f"{item.pull.url} is still open, and is yours to close")
    if item.unshared and item.run.started.remote:
        found.append(f"the receipt could not be shared; try: git push {item.run.started.remote.name} refs/notes/remit")
    if item.unsealed:
        found.append("the commit that the forge made did not pass, so it has no receipt")
    if item.sandbox == "none":
        found.append("no sandbox")
    builder = None if item.supplied else item.last_seat("builder")
    reviewers = [seat for gate in gates.required(item) if gates.verdict(item, gate) and (seat := item.last_seat(gate))]
    swapped = (seat for seat in (builder, *reviewers) if seat and seat.swapped)
    found += [f"{seat.seat.role} asked for {seat.seat.model}, and got {seat.served}" for seat in swapped]
    if builder and reviewers and all(seat.model == builder.model for seat in reviewers):
        found.append(f"every gate ran on the builder's model ({builder.model})")
    return found


def verdict(item: Item) -> Verdict:
    if gaps(item) or item.unsealed:
        return "fail"
    return "pass with caveats" if caveats(item) else "pass"


def accountable(item: Item, its: Step) -> str | None:
    """T1: whose move it is. The coordinator is Remit's own code."""
    if its.stage in DONE:
        return None
    if its.at_rest:
        return "owner"
    return next((job.role for job in its.jobs if job.kind in SEATED), "coordinator")


def ways_out(scope: Run | Item, its: Step) -> list[str]:
    """The commands that move on what is at rest."""
    if its.stage in DONE or not its.at_rest:
        return []
    if isinstance(scope, Item) and not scope.stopped:
        if scope.taken:
            return [f"remit return {scope.id}"]
        if ahead := unlanded_ancestors(scope):
            return [way for other in ahead for way in ways_out(other, step(other))]
    if its.stage == "waiting":
        return [f"remit answer {one.id} CHOICE" for one in scope.for_owner or run_of(scope).for_owner]
    if isinstance(scope, Item) and its.why == scope.obstruction:
        return ["remit resume"]
    ways = [f"remit retry {scope.id}"]
    if isinstance(scope, Item) and scope.change and not scope.run.started.review_only and not pulls.is_merged(scope):
        ways.append(f"remit take {scope.id}")
    if isinstance(scope, Item) and not scope.owed and not scope.stopped and not scope.run.started.review_only:
        judged = [gap for gap in gaps(scope) if gap.waivable and _has_result(scope, gap.id)]
        ways += [f'remit waive {scope.id} {gap.id} --why "..."' for gap in judged]
    return ways


def _has_result(item: Item, gap: str) -> bool:
    return not gap.startswith("gate:") or gap.removeprefix("gate:") in item.failures
