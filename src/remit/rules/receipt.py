"""M2: what a receipt says, and whether that adds up. A released receipt only ever gains fields, each with a default."""

from typing import Literal

from remit.rules import findings, gates, outcome
from remit.rules.facts import SeatEnded
from remit.rules.state import Item
from remit.rules.values import CheckResult, Value


class Required(Value):
    checks: tuple[str, ...]
    gates: tuple[str, ...]


class CheckEntry(Value):
    name: str
    status: str
    detail: str
    paths: tuple[str, ...] = ()
    accepted: dict[str, str] | None = None
    """For a flag that the quality gate accepted in full: its reason for each file."""
    confirmed: bool = False
    """For a destructive change: the owner confirmed it."""
    differences: tuple[str, ...] = ()
    """The rows of `behaviour`."""


class SeatEntry(Value):
    role: str
    agent: str
    model: str
    change: str
    ran_anything: bool | None
    """Whether it called a tool. None where the agent does not say."""
    stance: str | None = None
    """What a gate made of the change, such as "passes" or "objects, waived by the owner"."""


class FindingEntry(Value):
    id: str
    severity: str
    path: str
    line: int | None
    title: str
    harm: str
    standing: str
    why: str


class Anchor(Value):
    """Where the ledger stood, so that a cut tail shows."""

    first: str
    place: str
    seq: int
    hash: str


class Receipt(Value):
    version: Literal[1] = 1
    item: str
    title: str
    kind: str
    tier: str
    owner: str
    base: str
    change: str
    sandbox: str
    required: Required
    checks: tuple[CheckEntry, ...]
    builder: SeatEntry | None
    gates: tuple[SeatEntry, ...]
    findings: tuple[FindingEntry, ...]
    waivers: dict[str, str]
    caveats: tuple[str, ...]
    verdict: str
    ledger: Anchor
    tree: str = ""
    """The tree that was tested. An earlier release put it into the statement's subject."""
    patch: str = ""
    """A hash of the diff without its line numbers, by which the change is found after a rebase."""
    quick: bool = False
    """The owner asked for builder and quality alone, and the change stayed light."""
    mcp_servers: dict[str, tuple[str, ...]] = {}
    """Each MCP server that a seat of the item or of its run was given, with the roles that had it."""


def of(item: Item, anchor: Anchor) -> Receipt:
    change = item.change
    evidence = item.evidence
    assert change and evidence
    checks = evidence.results

    def seat(ended: SeatEnded, stance: str | None = None) -> SeatEntry:
        ran = None if ended.tool_calls is None else ended.tool_calls > 0
        role = ended.seat.role
        agent = ended.seat.agent
        return SeatEntry(role=role, agent=agent, model=ended.model, change=change.id, ran_anything=ran, stance=stance)

    builder = outcome.builder_of(item)
    return Receipt(
        item=item.id,
        title=item.plan.title,
        kind=item.plan.kind,
        tier=item.tier,
        owner=item.run.settings.owner or "",
        base=change.base,
        change=change.id,
        sandbox=evidence.sandbox,
        required=Required(checks=tuple(check.name for check in checks), gates=tuple(gates.required(item))),
        checks=tuple(_check_entry(item, check) for check in checks),
        builder=seat(builder) if builder else None,
        gates=tuple(seat(ended, gates.stance(item, ended.task)) for ended in outcome.reviewers_of(item)),
        findings=tuple(
            FindingEntry(
                id=finding.id,
                **finding.claim.model_dump(include={"severity", "path", "line", "title", "harm"}),
                standing=findings.standing(item, finding).position,
                why=findings.standing(item, finding).why,
            )
            for finding in item.findings.values()
        ),
        waivers=outcome.waivers(item),
        caveats=tuple(outcome.caveats(item)),
        verdict=outcome.verdict(item),
        ledger=anchor,
        quick=gates.is_quick(item),
        mcp_servers=_mcp_servers([*item.run.seats, *item.seats]),
    )


def _check_entry(item: Item, check: CheckResult) -> CheckEntry:
    is_accepted = check.status == "flag" and not gates.unaccepted(item, check)
    return CheckEntry(
        **check.model_dump(include={"name", "status", "detail", "paths"}),
        accepted=gates.acceptances(item, check) if is_accepted else None,
        differences=tuple(row.text for row in check.behaviour.differences) if check.behaviour else (),
        confirmed=check in outcome.confirmed_checks(item),
    )


def _mcp_servers(seats: list[SeatEnded]) -> dict[str, tuple[str, ...]]:
    roles: dict[str, set[str]] = {}
    for ended in seats:
        for name in ended.mcp_servers:
            roles.setdefault(name, set()).add(ended.seat.role)
    return {name: tuple(sorted(roles[name])) for name in sorted(roles)}


def _is_satisfied(check: CheckEntry) -> bool:
    if check.status == "flag":
        return bool(check.accepted or check.confirmed)
    return check.status in ("pass", "skip", "note")


def shortfalls(receipt: Receipt) -> list[str]:
    """What the receipt lacks, by its own list of what was required, so that later rules do not void it."""
    results = {check.name: check for check in receipt.checks}
    reviewed = {gate.role for gate in receipt.gates if gate.change == receipt.change}
    lacking = {}
    for name in receipt.required.checks:
        check = results.get(name)
        if check is None:
            lacking[f"check:{name}"] = "has no result"
        elif not _is_satisfied(check):
            lacking[f"check:{name}"] = f"ended as {check.status}"
    lacking |= {f"gate:{role}": "gave no verdict" for role in receipt.required.gates if role not in reviewed}
    unsettled = (finding for finding in receipt.findings if finding.standing not in ("ended", "follow-up", "waived"))
    lacking |= {f"finding:{finding.id}": "still blocks" for finding in unsettled}
    return [f"{gap} {text}" for gap, text in lacking.items() if gap not in receipt.waivers]
