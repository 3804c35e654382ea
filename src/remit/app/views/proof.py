"""What was proved about an item's change, and what was not."""

from collections.abc import Iterator

from remit.app.views.full import ItemInFull
from remit.rules.values import Behaviour, Status, Value
from remit.rules.words import counted, listed, short

_CHECKS_WITH_A_LINE = ("tests", "fails-first", "accept", "examples", "mutants")
_EVIDENCE_OF_BEHAVIOUR = (*_CHECKS_WITH_A_LINE, "behaviour")
"""The other checks look for something bad, and share one line when they find nothing."""


class Point(Value):
    tone: Status
    name: str
    text: str


class Proof(Value):
    behaviour: Behaviour | None
    why_not_compared: str
    proved: tuple[Point, ...]
    not_proved: tuple[Point, ...]


def proof(item: ItemInFull) -> Proof:
    check = next((check for check in item.checks if check.name == "behaviour"), None)
    behaviour = check.behaviour if check else None
    was_compared = behaviour is not None and bool(behaviour.compared or behaviour.differences)
    why_not_compared = ""
    if not was_compared:
        why_not_compared = check.detail if check else "the check has not run on this change"
    return Proof(
        behaviour=behaviour if was_compared else None,
        why_not_compared=why_not_compared,
        proved=tuple(_proved(item)),
        not_proved=tuple(_not_proved(item, behaviour)),
    )


def _proved(item: ItemInFull) -> Iterator[Point]:
    passed = [check for check in item.checks if check.status == "pass"]
    for check in passed:
        if check.name in _CHECKS_WITH_A_LINE:
            yield Point(tone="pass", name=check.name, text=check.detail)
    for check in item.checks:
        if check.status == "note" and check.proved:
            yield Point(tone="pass", name=check.name, text=check.proved)
    if found_nothing := [check.name for check in passed if check.name not in _EVIDENCE_OF_BEHAVIOUR]:
        yield Point(tone="pass", name="other checks", text=f"passed: {', '.join(found_nothing)}")
    for finding in item.findings:
        if finding.fixed:
            yield Point(tone="pass", name=finding.id, text=f"fixed, and its probe now passes: {short(finding.title)}")
    if passing := [gate.role for gate in item.gates if gate.stance == "passes"]:
        yield Point(tone="pass", name="gates", text=f"reviewed and passed by {', '.join(passing)}")


def _not_proved(item: ItemInFull, behaviour: Behaviour | None) -> Iterator[Point]:
    for gap in item.gaps:
        yield Point(tone="skip" if gap.awaited else "fail", name=gap.id, text=gap.text)
    for caveat in item.caveats:
        yield Point(tone="flag", name="caveat", text=caveat)
    for finding in item.follow_ups:
        yield Point(tone="note", name=finding.id, text=f"did not block ({finding.severity}): {short(finding.title)}")
    for check in item.checks:
        is_a_caveat = check.name in item.checks_in_caveats
        if check.status in ("skip", "note") and check.name in _CHECKS_WITH_A_LINE and not is_a_caveat:
            yield Point(tone="skip", name=check.name, text=check.not_proved)
    if behaviour and behaviour.unreached:
        text = f"{counted(len(behaviour.unreached), 'place')} could not be compared: {listed(behaviour.unreached)}"
        yield Point(tone="skip", name="behaviour", text=text)
