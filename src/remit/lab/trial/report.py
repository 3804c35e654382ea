"""The write-up of a trial."""

from remit.app.project import Project
from remit.lab import frame
from remit.lab.frame import Data
from remit.lab.trial.arms import Trial
from remit.rules import budget, statistics
from remit.rules.markdown import cell
from remit.rules.state import Item
from remit.rules.statistics import Counts


def report(plan: Trial, project: Project) -> tuple[Data, str]:
    [run] = frame.runs_of(plan, project)
    items = list(zip(run.leaves, plan.with_rule, strict=True))
    groups = {
        name: [item for item, has in items if has == wanted] for name, wanted in (("without", False), ("with", True))
    }
    results = {item.id: _result(item, project) for item in run.leaves}
    counts = [
        Counts(*(sum(results[one.id] == word for one in group) for word in ("pass", "fail", "invalid")))
        for group in groups.values()
    ]
    data = frame.common(plan, [run], project)
    several_models = len(data["models"]) > 1
    data |= {
        "rule": plan.rule.removeprefix("- "),
        "prompt": plan.prompt,
        "difference": list(plan.difference),
        "verdict": "inconclusive" if several_models else statistics.verdict(*counts),
        "p": statistics.fisher(*counts),
        "arms": {name: _arm(group, own) for (name, group), own in zip(groups.items(), counts, strict=True)},
        "samples": [{"item": item.id, "with_rule": has, "result": results[item.id]} for item, has in items],
    }
    notes = ["The seats did not all get the same model, so the arms differ in more than the rule."] * several_models
    if not any(one.passed for one in counts):
        notes.append("No run passed, so nothing shows that the scorer can pass at all. Try it on good work.")
    elif not any(one.failed for one in counts):
        notes.append("Every valid run passed, so this fixture may leave the rule nothing to change.")
    return data, _markdown(data, notes)


def _result(item: Item, project: Project) -> str:
    """The brief on the record must be the one that the arms were compared by."""
    seat = item.last_seat("builder")
    as_planned = seat and seat.brief and project.ledger.blob(seat.brief).strip() == item.plan.delivers.strip()
    if not (item.builds and as_planned) or (item.change and item.checks is None):
        return "invalid"
    return item.checks[0].status if item.checks else "fail"


def _arm(items: list[Item], counts: Counts) -> Data:
    seats = [seat for item in items for seat in item.seats]
    weighted = [statistics.weighted(seat.tokens) for seat in seats if seat.tokens]
    known = bool(seats) and len(weighted) == len(seats)
    return {
        **counts._asdict(),
        "weighted_tokens": round(sum(weighted)) if known else None,
        "cost_usd": budget.cost(seats),
    }


def _markdown(data: Data, notes: list[str]) -> str:
    def row(name: str, arm: Data) -> list[object]:
        tokens = "unknown" if arm["weighted_tokens"] is None else f"{arm['weighted_tokens']:,}"
        cost = "unknown" if arm["cost_usd"] is None else f"${arm['cost_usd']:.2f}"
        return [f"{name.capitalize()} the rule", arm["passed"], arm["failed"], arm["invalid"], tokens, cost]

    lines = frame.preamble("Trial", data)
    lines += [f"The rule: {cell(data['rule'])}", ""]
    lines += [f"**Verdict: {data['verdict']}.** Fisher's exact test, two-sided, gives p = {data['p']:.3f}.", ""]
    header = ["Arm", "Passed", "Failed", "Invalid", "Cache-weighted tokens", "Cost"]
    lines += frame.table(header, [row(name, arm) for name, arm in data["arms"].items()])
    proof = "Both arms had the same commit, agent and brief, but for the rule's line. The scorer fails on that commit."
    return "\n".join([*lines, " ".join([proof, *notes])])
