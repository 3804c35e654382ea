"""An item's record as the pages of a `.bemyagent/` task. A box is ticked only where a fact says so."""

import time
from collections.abc import Iterable, Iterator

from remit.rules import findings, gates, markdown, outcome
from remit.rules.gaps import gaps
from remit.rules.schedule import step_of
from remit.rules.state import Inquiry, Item


def verdict(item: Item) -> str:
    """PASS only for finished work. The layout has no word for work in progress, and a PASS would close the task."""
    finished = step_of(item).stage in ("landed", "reviewed") and not item.undone_by
    return outcome.verdict(item).upper().replace(" ", "_") if finished else "FAIL"


def _code(text: str) -> str:
    """Inline code, so that other people's words cannot become a heading, a box or a link."""
    flat = " ".join(text.split())
    ticks = markdown.ticks(flat, 1)
    return f"{ticks} {flat} {ticks}" if "`" in flat else f"`{flat}`"


def _fenced(text: str) -> str:
    return markdown.fenced(text.strip(), "text")


def _section(heading: str, rows: Iterable[str]) -> str:
    body = "\n".join(rows)
    return f"\n\n## {heading}\n\n{body}" if body else ""


def _bullets(texts: Iterable[str]) -> Iterator[str]:
    return (f"- {_code(text)}" for text in texts)


def _box(ticked: bool, text: str) -> str:
    return f"- [{'x' if ticked else ' '}] {text}"


def _standing(item: Item) -> str:
    step = step_of(item)
    if item.undone_by:
        return f"Remit's item {item.id} landed, and was undone by {item.undone_by}."
    if item.landed:
        return f"Remit's item {item.id} landed as {item.landed.commit[:12]}."
    if step.stage == "reviewed":
        return f"Remit's item {item.id} was a review, and lands nothing."
    ending = f": {_code(step.why)}" if step.why else "."
    return f"Remit's item {item.id} has not landed. It is {step.stage}{ending}"


def think(item: Item, id: str) -> str:
    run = item.run
    plan = item.plan
    parent = run.items.get(item.id.rpartition(".")[0])
    inquiries = [*run.inquiries, *(parent.inquiries if parent else ()), *item.inquiries]
    summary = run.draft.reply.summary if run.draft else ""
    reasoning = [text for text in (summary, plan.notes, *item.rethinks.advice) if text]
    attacks = [attack for attack in (run.attack, item.attack) if attack]
    objections = [claim.title for attack in attacks for claim in attack.findings]
    part_of = f" It is a part of {_code(parent.plan.title)}." if parent else ""
    return (
        f"# Think {id}: {' '.join(plan.title.split())}\n\n"
        f"Remit's item {item.id}, of kind {plan.kind} and tier {item.tier}.{part_of}"
        + _section("The request", [_fenced(run.started.request), *_bullets((*run.notes, *item.notes))])
        + _section("The plan's reasoning", map(_fenced, reasoning))
        + _section("Objections to the plan", _bullets(objections))
        + _section("Questions", (_question(inquiry) for inquiry in inquiries if not inquiry.moot))
    )


def _question(inquiry: Inquiry) -> str:
    answer = f"Answer: {_code(inquiry.answer.text)}" if inquiry.answer else "Not answered."
    return f"- {_code(inquiry.asked.question.text)} {answer}"


def _gate_passed(item: Item, gate: str) -> bool:
    return gates.stance(item, gate) == "passes"


def tasks(item: Item) -> str:
    plan = item.plan
    results = {check.name: check.status for check in item.checks or ()}
    checked = bool(results) and set(results.values()) <= {"pass", "skip", "note"}
    boxes = [
        _box(item.change is not None and not item.builds.owed, "Make the change"),
        _box(checked, "Run the checks, with no failure and no flag"),
        *(_box(_gate_passed(item, gate), f"Pass the {gate} gate") for gate in gates.required(item)),
    ]
    if item.run.lands:
        boxes.append(_box(bool(item.landed), "Land it"))
    size = [f"- A diff of more than {plan.max_lines} lines."] if plan.max_lines else []
    return (
        f"Delivers: {' '.join(plan.delivers.split())}"
        + _section("Checklist", boxes)
        + _section("Validation", (_box(results.get("accept") == "pass", _code(command)) for command in plan.accept))
        + _section("Planned paths", _bullets(plan.paths))
        + _section("Comes after", (f"- Remit's item {earlier}" for earlier in item.after))
        + _section("When to stop and rethink", [*_bullets(plan.pivots), *size])
    )


def verify(item: Item, id: str) -> str:
    def gate(name: str) -> str:
        seat = item.last_seat(name) if gates.verdict(item, name) else None
        judged = f"reviewed by {_code(seat.model)}" if seat else "has not judged this change"
        return _box(_gate_passed(item, name), f"{name}: {judged}")

    checks = []
    for check in item.checks or ():
        checks.append(_box(check.status == "pass", f"{check.name} ({check.status}): {_code(check.detail)}"))
    raised = []
    for finding in item.findings.values():
        position = findings.standing(item, finding).position
        raised.append(f"- {finding.id} ({finding.claim.severity}, {position}): {_code(finding.claim.title)}")
    return (
        f"# Verify {id}: {verdict(item)}\n\n{_standing(item)}"
        + _section("Checks that Remit ran", checks)
        + _section("Gates", map(gate, gates.required(item)))
        + _section("Findings", raised)
        + _section("Still lacking", _bullets(f"{gap.id}: {gap.text}" for gap in gaps(item)))
        + _section("Caveats", _bullets(outcome.caveats(item)))
    )


def moment(at: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))


def micro_line(item: Item, id: str, at: float) -> str:
    tests = [f"tests ({check.status}): {check.detail}." for check in item.checks or () if check.name == "tests"]
    fields = (moment(at), id, item.plan.title, verdict(item), " ".join([*tests, _standing(item)]))
    return " | ".join(" ".join(field.replace("|", "/").split()) for field in fields)
