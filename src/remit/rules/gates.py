"""G1, G2, G7 and G8: which gates an item needs, and which of them still owe a verdict."""

from typing import Literal

from remit.rules import findings, paths, teams
from remit.rules.item.evidence import Verdict
from remit.rules.state import Item
from remit.rules.values import CheckResult, Tier

BY_TIER: dict[Tier, tuple[str, ...]] = {
    "light": ("quality", "security"),
    "standard": ("quality", "security", "arch"),
    "full": ("quality", "security", "arch", "goal"),
}


def verdict(item: Item, gate: str) -> Verdict | None:
    """The gate's review of the present change under the present terms, unless it ended in a question."""
    recorded = item.candidate.verdicts.get(gate) if item.candidate else None
    if recorded is None or recorded.review.reply.question:
        return None
    if item.is_sealed:
        return recorded
    saw_every_flag = gate != "quality" or flagged(item) <= recorded.flags
    return recorded if recorded.terms == item.review_terms and saw_every_flag else None


def is_quick(item: Item) -> bool:
    return item.run.options.quick and item.tier == "light"


def required(item: Item) -> list[str]:
    if item.is_revert:
        return []
    files = item.change.files if item.change else ()
    only_prose = item.change is not None and all(map(paths.is_prose, files))
    built_in = ("quality",) if only_prose or is_quick(item) else BY_TIER[item.tier]
    owners_own = teams.gates_for(item.configured.settings, files)
    wanted = dict.fromkeys((*built_in, *owners_own, *_have_blocked(item)))
    gates = [gate for gate in wanted if gate not in item.run.without]
    needs_contrarian = item.rounds.has_contrarian or (_everyone_passed(item, gates) and not is_quick(item))
    if needs_contrarian and "contrarian" not in (*item.run.without, *gates):
        gates.append("contrarian")
    if item.landed and item.landed.receipt in ("signed", "unshared"):
        # It met the rules of its day. A later release may ask more of the same diff, but not of this item.
        return [gate for gate in gates if verdict(item, gate) or item.waived(f"gate:{gate}")]
    return gates


def _have_blocked(item: Item) -> list[str]:
    """A gate that has blocked stays even if the fix leaves its paths, since only it can end its finding (G9)."""
    known = item.configured.settings.all_gates
    gates = (finding.gate for finding in item.findings.values() if finding.has_blocked)
    return [gate for gate in gates if gate in known and gate != "contrarian"]


def _everyone_passed(item: Item, gates: list[str]) -> bool:
    if item.rounds.ever_blocked:
        return False
    passed = [gate for gate in gates if verdict(item, gate)]
    return (
        len(passed) >= 2
        and all(gate in passed or item.waived(f"gate:{gate}") for gate in gates)
        and not findings.having(item, "blocks", "unprobed", "broken-probe", "for-owner")
        and not unaccepted_flags(item)
    )


def without_verdict(item: Item) -> list[str]:
    return [gate for gate in required(item) if not verdict(item, gate) and not item.waived(f"gate:{gate}")]


def due(item: Item) -> list[str]:
    """Gates to seat now: those without a verdict, and those that must hear a rebuttal or mend a probe."""
    recalled = {finding.gate for finding in findings.having(item, "broken-probe")}
    recalled |= {raised_by(item, gap) for gap in item.rounds.rebuttals if not item.waived(gap)}
    probing = {finding.gate for finding in findings.having(item, "unprobed")}
    asking = {inquiry.asked.by for inquiry in item.open_inquiries}
    gates = dict.fromkeys([*_whose_turn(item), *sorted(recalled)])
    return [gate for gate in gates if gate not in probing | asking]


def _whose_turn(item: Item) -> list[str]:
    """After a fix come its probes, then the gates that blocked, and the others once the change has stopped moving."""
    waiting = without_verdict(item)
    if not item.rounds.blockers:
        return waiting
    change = item.change.id if item.change else None
    is_being_probed = any(finding.blocked_change not in (None, change) for finding in findings.having(item, "unprobed"))
    first = [gate for gate in waiting if gate in item.rounds.blockers]
    if is_being_probed or findings.still_failing(item):
        first = []
    elif not first and not _is_unsettled_for_a_blocker(item):
        return waiting
    return [gate for gate in waiting if gate in first or gate in item.running]


def _is_unsettled_for_a_blocker(item: Item) -> bool:
    unsettled = {finding.gate for finding in findings.having(item, "unprobed", "broken-probe")} | blocking(item)
    return not unsettled.isdisjoint(item.rounds.blockers)


def raised_by(item: Item, gap: str) -> str:
    finding = item.findings.get(gap.removeprefix("finding:"))
    return finding.gate if finding else "quality"


def acceptances(item: Item, flag: CheckResult) -> dict[str, str]:
    """The quality gate's reason for each file of the flag that it has accepted."""
    quality = verdict(item, "quality")
    accepts = quality.review.reply.accepts if quality else ()
    return {accepted.path: accepted.reason for accepted in accepts if accepted.check == flag.name}


def unaccepted(item: Item, flag: CheckResult) -> list[str]:
    """The files of a flag that the quality gate has not accepted. A flag without files counts as one, named ''."""
    accepted = acceptances(item, flag)
    if not flag.paths:
        return [] if accepted else [""]
    return [path for path in flag.paths if path not in accepted]


def is_waived(item: Item, check: CheckResult) -> bool:
    return item.waived(f"check:{check.name}", check.named_failures)


def flags(item: Item) -> list[CheckResult]:
    """The flags that are for the quality gate to accept or reject."""
    return [check for check in item.checks or () if check.status == "flag" and not check.needs_confirmation]


def flagged(item: Item) -> frozenset[str]:
    failures: set[str] = set()
    for flag in flags(item):
        failures.update(f"{flag.name}: {failure}" for failure in flag.named_failures)
    return frozenset(failures)


def unaccepted_flags(item: Item) -> list[CheckResult]:
    return [flag for flag in flags(item) if not is_waived(item, flag) and unaccepted(item, flag)]


def blocking(item: Item) -> frozenset[str]:
    """The gates that send the item back to its builder."""
    gates = {finding.gate for finding in findings.having(item, "blocks")}
    if verdict(item, "quality") is not None and unaccepted_flags(item):
        gates.add("quality")
    return frozenset(gates)


def blocked(item: Item) -> bool:
    return bool(blocking(item))


Stance = Literal["passes", "objects", "objects, waived by the owner", "waived", "no verdict yet"]


def stance(item: Item, gate: str) -> Stance:
    """What the gate makes of the item's present change. The owner's waiver does not turn an objection into a pass."""
    positions = {
        findings.standing(item, finding).position for finding in item.findings.values() if finding.gate == gate
    }
    judges_flags = gate == "quality" and verdict(item, gate) is not None
    rejected = [flag for flag in flags(item) if unaccepted(item, flag)] if judges_flags else []
    if positions & set(findings.HOLDS_THE_ITEM) or not all(is_waived(item, flag) for flag in rejected):
        return "objects"
    if "waived" in positions or rejected:
        return "objects, waived by the owner"
    if verdict(item, gate):
        return "passes"
    return "waived" if item.waived(f"gate:{gate}") else "no verdict yet"
