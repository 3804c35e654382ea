"""An item's record as the pages of a `.bemyagent/` task. A box is ticked only where a fact says so."""

import re
import time
from collections.abc import Iterable, Iterator

from remit.rules import findings, gates, outcome
from remit.rules.gaps import gaps
from remit.rules.schedule import step_of
from remit.rules.state import Item


def verdict(item: Item) -> str:
    """The layout has no word for work in progress, and a PASS would close the task."""
    finished = step_of(item).stage in ("landed", "reviewed") and not item.undone_by
    return outcome.verdict(item).upper().replace(" ", "_") if finished else "FAIL"


def _code(text: str) -> str:
    """Other people's words cannot become a heading, a box or a link."""
    flat = " ".join(text.split())
    ticks = "`" * (1 + max(map(len, re.findall(r"`+", flat)), default=0))
    return f"{ticks} {flat} {ticks}" if "`" in flat else f"`{flat}`"


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall(r"`+", text)), default=0))
    return f"{fence}text\n{text.strip()}\n{fence}"


def _section(heading: str, rows: Iterable[str]) -> str:
    body = "\n".join(rows)
    return f"\n\n## {heading}\n\n{body}" if body else ""


def _bullets(texts: Iterable[str]) -> Iterator[str]:
    return (f"- {_code(text)}" for text in texts)


def _box(ticked: bool, text: str) -> str:
    return f"- [{'x' if ticked else ' '}] {text}"


def _standing(item: Item) -> str:
    its = step_of(item)
    if item.undone_by:
        return f"Remit's item {item.id} landed, and was undone by {item.undone_by}."
    if item.landed:
        return f"Remit's item {item.id} landed as {item.landed.commit[:12]}."
    if its.stage == "reviewed":
        return f"Remit's item {item.id} was a review, and lands nothing."
    return f"Remit's item {item.id} has not landed. It is {its.stage}{f': {_code(its.why)}' if its.why else '.'}"


def think(item: Item, id: str) -> str:
    run, plan = item.run, item.plan
    whole = run.items.get(item.id.rpartition(".")[0])
    answers = (
        f"- {_code(one.asked.question.text)} {f'Answer: {_code(one.answer.text)}' if one.answer else 'Not answered.'}"
        for one in (*run.inquiries, *(whole.inquiries if whole else ()), *item.inquiries)
        if not one.moot
    )
    summary = run.draft.reply.summary if run.draft else ""
    objections = (claim.title for one in (run.attack, item.attack) if one for claim in one.findings)
    return (
        f"# Think {id}: {' '.join(plan.title.split())}\n\n"
        f"Remit's item {item.id}, of kind {plan.kind} and tier {item.tier}."
        + (f" It is a part of {_code(whole.plan.title)}." if whole else "")
        + _section("The request", [_fenced(run.started.request), *_bullets((*run.notes, *item.notes))])
        + _section(
            "The plan's reasoning", (_fenced(text) for text in (summary, plan.notes, *item.rethinks.advice) if text)
        )
        + _section("Objections to the plan", _bullets(objections))
        + _section("Questions", answers)
    )


def _gate_passed(item: Item, gate: str) -> bool:
    return gates.stance(item, gate) == "passes"


def tasks(item: Item) -> str:
    plan, results = item.plan, {check.name: check.status for check in item.checks or ()}
    checked = bool(results) and set(results.values()) <= {"pass", "skip", "note"}
    boxes = [
        _box(item.change is not None and not item.builds.owed, "Make the change"),
        _box(checked, "Run the checks, with no failure and no flag"),
        *(_box(_gate_passed(item, gate), f"Pass the {gate} gate") for gate in gates.required(item)),
        *([_box(bool(item.landed), "Land it")] if item.run.lands else []),
    ]
    size = [f"- A diff of more than {plan.max_lines} lines."] if plan.max_lines else []
    return (
        f"Delivers: {' '.join(plan.delivers.split())}"
        + _section("Checklist", boxes)
        + _section("Validation", (_box(results.get("accept") == "pass", _code(one)) for one in plan.accept))
        + _section("Planned paths", _bullets(plan.paths))
        + _section("Comes after", (f"- Remit's item {other}" for other in item.after))
        + _section("When to stop and rethink", [*_bullets(plan.pivots), *size])
    )


def verify(item: Item, id: str) -> str:
    def gate(name: str) -> str:
        seat = item.last_seat(name) if gates.verdict(item, name) else None
        said = f"reviewed by {_code(seat.model)}" if seat else "has not judged this change"
        return _box(_gate_passed(item, name), f"{name}: {said}")

    checks = (
        _box(one.status == "pass", f"{one.name} ({one.status}): {_code(one.detail)}") for one in item.checks or ()
    )
    found = (
        f"- {one.id} ({one.claim.severity}, {findings.standing(item, one).position}): {_code(one.claim.title)}"
        for one in item.findings.values()
    )
    return (
        f"# Verify {id}: {verdict(item)}\n\n{_standing(item)}"
        + _section("Checks that Remit ran", checks)
        + _section("Gates", map(gate, gates.required(item)))
        + _section("Findings", found)
        + _section("Still lacking", _bullets(f"{gap.id}: {gap.text}" for gap in gaps(item)))
        + _section("Caveats", _bullets(outcome.caveats(item)))
    )


def moment(at: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))


def micro_line(item: Item, id: str, at: float) -> str:
    tests = [f"tests ({one.status}): {one.detail}." for one in item.checks or () if one.name == "tests"]
    fields = (moment(at), id, item.plan.title, verdict(item), " ".join([*tests, _standing(item)]))
    return " | ".join(" ".join(field.replace("|", "/").split()) for field in fields)
