"""What an item still lacks. Landing needs this list to be empty, and the owner is shown the same list."""

from dataclasses import dataclass

from remit.rules import findings, gates, messages, questions
from remit.rules.state import Item
from remit.rules.values import CheckResult


@dataclass(frozen=True)
class Gap:
    id: str
    text: str
    waivable: bool = True
    """The owner can waive a result, but not the absence of work to judge."""
    is_gate: bool = False
    """A gate's verdict is missing."""
    awaited: bool = False
    """A gate that has simply not had its turn yet."""


def failed_checks(item: Item) -> list[CheckResult]:
    failed = [check for check in item.checks or () if check.status == "fail"]
    return [check for check in failed if check.needs_confirmation or not gates.is_waived(item, check)]


def owes_slow_checks(item: Item) -> bool:
    """Whether slow checks were put off for a failure that no longer sends the change back."""
    return not failed_checks(item) and any(check.is_put_off for check in item.checks or ())


def needs_a_builder(item: Item) -> bool:
    return bool(item.builds.owed or item.change is None or failed_checks(item) or gates.blocked(item))


def unconfirmed(item: Item) -> list[CheckResult]:
    flags = [check for check in item.checks or () if check.status == "flag" and check.needs_confirmation]
    return [flag for flag in flags if not questions.confirmed(item, f"check:{flag.name}", flag.named_failures)]


def gaps(item: Item) -> list[Gap]:
    if item.landed or item.parts or item.is_dropped:
        return []
    return [*_work(item), *_checks(item), *_gates(item), *_findings(item)]


def _work(item: Item) -> list[Gap]:
    if item.builds.owed or item.change is None:
        return [Gap("check:built", item.builds.owed or "there is no change", waivable=False)]
    if item.checks is None:
        return [Gap("check:tests", "the checks have not run on this tree", waivable=False)]
    if owes_slow_checks(item):
        return [Gap("check:behaviour", "the slow checks have not run on this tree", waivable=False)]
    if messages.is_unchecked(item):
        return [Gap("check:hooks", "the hooks have not seen the new message", waivable=False)]
    return []


def _checks(item: Item) -> list[Gap]:
    failed = [Gap(f"check:{check.name}", check.detail, not check.needs_confirmation) for check in failed_checks(item)]
    flagged = [
        Gap(f"check:{flag.name}", f"{flag.detail} (a flag that the quality gate has not accepted)")
        for flag in gates.unaccepted_flags(item)
    ]
    risky = [
        Gap(f"check:{flag.name}", f"needs your confirmation: {flag.detail}", waivable=False)
        for flag in unconfirmed(item)
    ]
    return failed + flagged + risky


def _gates(item: Item) -> list[Gap]:
    asking = {inquiry.asked.by: inquiry.id for inquiry in item.open_inquiries}

    def text(gate: str) -> str:
        if gate in asking:
            return f"waits for the answer to {asking[gate]}"
        failures = item.failures.get(gate)
        return f"no verdict: {failures[-1].text}" if failures else "has not reviewed this change"

    return [
        Gap(
            f"gate:{gate}",
            text(gate),
            waivable=item.change is not None,
            is_gate=True,
            awaited=gate not in asking and gate not in item.failures,
        )
        for gate in gates.without_verdict(item)
    ]


def _findings(item: Item) -> list[Gap]:
    holding = []
    for finding in item.findings.values():
        position, why = findings.standing(item, finding)
        if position in findings.HOLDS_THE_ITEM:
            text = f"{finding.claim.severity}: {finding.claim.title} ({why})"
            holding.append(Gap(finding.gap, text, waivable=item.change is not None))
    return holding


def failures_of(item: Item, gap: str) -> frozenset[str]:
    """What the owner has been shown of a gap, and so all that their waiver or confirmation can cover."""
    checks = item.candidate.checks.results if item.candidate and item.candidate.checks else ()
    shown = {f"check:{check.name}": check.named_failures for check in checks}
    shown |= {finding.gap: finding.named_failures for finding in item.findings.values()}
    return shown.get(gap, frozenset())
