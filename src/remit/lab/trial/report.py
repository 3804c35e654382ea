"""The write-up of a trial."""

from typing import Literal

from remit.app.project import Project
from remit.lab import frame
from remit.lab.trial.arms import Trial
from remit.rules import budget, statistics
from remit.rules.markdown import cell
from remit.rules.state import Item, Run
from remit.rules.statistics import Counts
from remit.rules.values import Status, Value

Result = Status | Literal["invalid"]


class Sample(Value):
    item: str
    with_rule: bool
    result: Result


class ArmSummary(Value):
    passed: int
    failed: int
    invalid: int
    weighted_tokens: int | None
    cost_usd: frame.Number | None

    @property
    def counts(self) -> Counts:
        return Counts(self.passed, self.failed, self.invalid)


class TrialReport(frame.Report):
    rule: str
    prompt: str
    difference: tuple[str, ...]
    verdict: statistics.Verdict
    p: float
    arms: dict[Literal["without", "with"], ArmSummary]
    samples: tuple[Sample, ...]


def report(plan: Trial, project: Project) -> tuple[TrialReport, str]:
    [run] = frame.runs_of(plan, project)
    samples = tuple(
        Sample(item=item.id, with_rule=with_rule, result=_result(item, project))
        for item, with_rule in zip(run.leaves, plan.with_rule, strict=True)
    )
    without = _arm(run, [sample for sample in samples if not sample.with_rule])
    with_rule = _arm(run, [sample for sample in samples if sample.with_rule])
    base_report = frame.base_report(plan, [run], project)
    view = TrialReport(
        **dict(base_report),
        rule=plan.rule.removeprefix("- "),
        prompt=plan.prompt,
        difference=plan.difference,
        verdict="inconclusive" if len(base_report.models) > 1 else statistics.verdict(without.counts, with_rule.counts),
        p=statistics.fisher(without.counts, with_rule.counts),
        arms={"without": without, "with": with_rule},
        samples=samples,
    )
    return view, _markdown(view)


def _result(item: Item, project: Project) -> Result:
    """The brief on the record must be the one that the arms were compared by."""
    seat = item.last_seat("builder")
    as_planned = seat and seat.brief and project.ledger.blob(seat.brief).strip() == item.plan.delivers.strip()
    if not (item.builds.replies and as_planned) or (item.change and item.checks is None):
        return "invalid"
    return item.checks[0].status if item.checks else "fail"


def _arm(run: Run, samples: list[Sample]) -> ArmSummary:
    results = [sample.result for sample in samples]
    seats = [seat for sample in samples for seat in run.items[sample.item].seats]
    weighted = [statistics.weighted(seat.tokens) for seat in seats if seat.tokens]
    known = bool(seats) and len(weighted) == len(seats)
    return ArmSummary(
        passed=results.count("pass"),
        failed=results.count("fail"),
        invalid=results.count("invalid"),
        weighted_tokens=round(sum(weighted)) if known else None,
        cost_usd=budget.cost(seats),
    )


def _warnings(view: TrialReport) -> list[str]:
    warnings = []
    if len(view.models) > 1:
        warnings.append("The seats did not all get the same model, so the arms differ in more than the rule.")
    if not any(arm.passed for arm in view.arms.values()):
        warnings.append("No run passed, so nothing shows that the scorer can pass at all. Try it on good work.")
    elif not any(arm.failed for arm in view.arms.values()):
        warnings.append("Every valid run passed, so this fixture may leave the rule nothing to change.")
    return warnings


def _markdown(view: TrialReport) -> str:
    def row(name: str, arm: ArmSummary) -> list[object]:
        tokens = "unknown" if arm.weighted_tokens is None else f"{arm.weighted_tokens:,}"
        cost = "unknown" if arm.cost_usd is None else f"${arm.cost_usd:.2f}"
        return [f"{name.capitalize()} the rule", arm.passed, arm.failed, arm.invalid, tokens, cost]

    lines = frame.preamble("Trial", view)
    lines += [f"The rule: {cell(view.rule)}", ""]
    lines += [f"**Verdict: {view.verdict}.** Fisher's exact test, two-sided, gives p = {view.p:.3f}.", ""]
    header = ["Arm", "Passed", "Failed", "Invalid", "Cache-weighted tokens", "Cost"]
    lines += frame.table(header, [row(name, arm) for name, arm in view.arms.items()])
    proof = "Both arms had the same commit, agent and brief, but for the rule's line. The scorer fails on that commit."
    return "\n".join([*lines, " ".join([proof, *_warnings(view)])])
