"""G4, G6 and G11: how an item ends."""

from collections.abc import Iterator
from typing import Literal

from remit.rules import findings, gates, plans
from remit.rules.facts import SeatEnded
from remit.rules.gaps import gaps, unconfirmed
from remit.rules.item.candidate import BySeat
from remit.rules.stages import DONE, Step
from remit.rules.state import Finding, Item
from remit.rules.values import CheckResult
from remit.rules.words import listed

Verdict = Literal["pass", "pass with caveats", "fail"]


def follow_ups(item: Item) -> list[Finding]:
    return [] if item.undone_by else findings.having(item, "follow-up", "waived")


def run_following_up(item: Item, finding: Finding) -> int | None:
    return next((follow_up.run for follow_up in item.followed_up if finding.id in follow_up.findings), None)


def unstarted_follow_ups(item: Item) -> list[Finding]:
    return [finding for finding in follow_ups(item) if run_following_up(item, finding) is None]


def confirmed_checks(item: Item) -> list[CheckResult]:
    flags = [check for check in item.checks or () if check.status == "flag" and check.needs_confirmation]
    return [flag for flag in flags if flag not in unconfirmed(item)]


def waivers(item: Item) -> dict[str, str]:
    """The owner's reasons, by gap."""
    return {gap: waiver.why for gap, waiver in item.candidate.waivers.items()} if item.candidate else {}


def builder_of(item: Item) -> SeatEnded | None:
    origin = item.candidate.origin if item.candidate else None
    return origin.seat if isinstance(origin, BySeat) else None


def reviewers_of(item: Item) -> list[SeatEnded]:
    verdicts = (gates.verdict(item, gate) for gate in gates.required(item))
    return [verdict.seat for verdict in verdicts if verdict and verdict.seat]


def caveats(item: Item) -> list[str]:
    return [
        *_of_the_work(item),
        *_of_the_checks(item),
        *_of_the_owner(item),
        *_of_the_landing(item),
        *_of_the_seats(item),
    ]


def missing_files(item: Item) -> set[str]:
    """The files that a builder edited, that could not be taken, and that the change lacks."""
    return set(item.builds.left_out) - set(item.change.files if item.change else ())


def _of_the_work(item: Item) -> Iterator[str]:
    if missing := missing_files(item):
        yield f"not whole: a builder's edits to {listed(missing)} could not be taken"


def is_caveat(item: Item, check: CheckResult) -> bool:
    """Whether the result is a skip or a note that the owner must be told of."""
    if check.status not in ("skip", "note"):
        return False
    return check.is_caveat or (check.name == "accept" and item.run.lands and plans.lacks_acceptance(item.plan))


def _of_the_checks(item: Item) -> Iterator[str]:
    for check in item.checks or ():
        if is_caveat(item, check):
            yield f"{check.name} ({check.status}): {check.detail}"
        elif check.status == "flag" and not gates.unaccepted(item, check):
            yield f"{check.name} (accepted flag): {check.detail}"


def _of_the_owner(item: Item) -> Iterator[str]:
    yield from (f"{gap} waived: {why}" for gap, why in waivers(item).items())
    for finding in findings.having(item, "waived"):
        if not item.waived(finding.gap):
            yield f"{finding.gap} let through by the owner"
    yield from (f"{check.name} (confirmed by the owner): {check.detail}" for check in confirmed_checks(item))
    yield from (f"the owner turned the {gate} gate off" for gate in item.run.without)
    yield from (f"amended: {amendment}" for amendment in item.amendments)
    if item.is_revert and item.run.undoes:
        yield f"the owner's undo of {item.run.undoes.id}: tested, and not reviewed"


def _of_the_landing(item: Item) -> Iterator[str]:
    receipt = item.landed.receipt if item.landed else None
    if receipt == "by-hand":
        yield "the target already held this change, so Remit made no commit and no receipt"
    if item.pull and item.pull.overtaken:
        yield item.pull.overtaken
    if item.pull and receipt == "by-hand":
        yield f"{item.pull.url} is still open, and is yours to close"
    if receipt == "unshared" and item.run.remote:
        yield f"the receipt could not be shared; try: git push {item.run.remote.for_receipts} refs/notes/remit"
    if receipt == "refused":
        yield "the commit that the forge made did not pass, so it has no receipt"


def _of_the_seats(item: Item) -> Iterator[str]:
    if item.evidence and item.evidence.sandbox == "none":
        yield "no sandbox"
    builder = builder_of(item)
    reviewers = reviewers_of(item)
    for seat in (builder, *reviewers):
        if seat and seat.swapped:
            yield f"{seat.seat.role} asked for {seat.seat.model}, and got {seat.served}"
    if builder and reviewers and all(seat.model == builder.model for seat in reviewers):
        yield f"every gate ran on the builder's model ({builder.model})"


def verdict(item: Item) -> Verdict:
    if gaps(item) or (item.landed and item.landed.receipt == "refused"):
        return "fail"
    return "pass with caveats" if caveats(item) else "pass"


def accountable(step: Step) -> str | None:
    """T1: whose move it is. The coordinator is Remit's own code."""
    if step.stage in DONE:
        return None
    if step.at_rest:
        return "owner"
    return next((job.role for job in step.jobs if job.kind.is_seat), "coordinator")
