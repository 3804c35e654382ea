"""A calibration's report."""

from remit.app.project import Project
from remit.lab import frame
from remit.lab.calibrate import rates
from remit.lab.calibrate.start import Calibration
from remit.rules.markdown import cell


class CalibrationReport(rates.Measured, frame.Report):
    seed: int
    search: str


def report(plan: Calibration, project: Project) -> tuple[CalibrationReport, str]:
    runs = frame.runs_of(plan, project)
    base_report = frame.base_report(plan, runs, project)
    example_trial = next((run for run in runs if run.number == plan.examples_run), None)
    measured = rates.measure(plan.cases, [run for run in runs if run is not example_trial], example_trial)
    view = CalibrationReport(**dict(base_report), **dict(measured), seed=plan.seed, search=plan.search)
    good = sum(case.label == "good" for case in plan.cases)
    lines = [
        *frame.preamble("Calibration of the gates", view),
        f"{good} good and {len(plan.cases) - good} bad changes, with seed {plan.seed}. {plan.search}",
        "",
        "## Rates",
        "",
        "With 95% intervals. A case on which a gate came to no verdict is left out of its rates.",
        "",
        *frame.table(
            (
                "Gate or check",
                "Model",
                "Caught",
                "Reversed fixes",
                "Mutants",
                "False blocks",
                "Left out",
                "Cost per catch",
            ),
            [_row(row) for row in (*view.gates, *view.together, *view.checks)],
        ),
        *_overlaps(view.overlaps),
        "## Cases",
        "",
        "Read these before you trust a rate. A mutant may be harmless, a good commit may hold a real bug, "
        "and a gate may block a bad change for another reason than its defect.",
        "",
        *frame.table(("Item", "Label", "Commit", "Defect", "Blocked by"), [_case(case) for case in view.cases]),
    ]
    return view, "\n".join(lines)


def _rate(rate: rates.Rate) -> str:
    if rate.interval is None:
        return "no cases"
    low, high = rate.interval
    return f"{rate.blocked} of {rate.of}, {rate.rate:.0%} ({low:.0%} to {high:.0%})"


def _cost_per_catch(row: rates.JudgeRates) -> str:
    if not row.catches.blocked:
        return "no catch"
    return "unknown" if row.cost_per_catch_usd is None else f"${row.cost_per_catch_usd:.4f}"


def _row(row: rates.JudgeRates) -> list[object]:
    shown = map(_rate, (row.catches, *row.by_defect.values(), row.false_blocks))
    models = ", ".join(row.models)
    who = row.agent if models in ("", row.agent) else f"{models} ({row.agent})"
    return [row.gate, cell(who), *shown, row.left_out, _cost_per_catch(row)]


def _overlaps(overlaps: tuple[rates.Overlap, ...]) -> list[str]:
    rows = []
    for overlap in overlaps:
        if overlap.of:
            judges = [f"{judge.gate} on {cell(judge.agent)}" for judge in overlap.pair]
            missed = "{} and {}".format(*overlap.missed)
            rows.append((*judges, overlap.of, missed, overlap.both_missed, f"{overlap.if_independent:.1f}"))
    header = ("One", "The other", "Bad cases", "Each missed", "Both missed", "If independent")
    meaning = "Where both missed more than independence would give, the second adds less than its own rate suggests."
    return ["## Shared misses", "", meaning, "", *frame.table(header, rows)] if rows else []


def _case(case: rates.JudgedCase) -> list[object]:
    by_gates = [f"{block.gate} on {cell(block.model)}: {cell(block.title)}" for block in case.blocks]
    commit = f"{case.commit[:7]} {cell(case.subject)}"
    defect = cell(case.defect) if case.defect else ""
    return [", ".join(case.items), case.label, commit, defect, "; ".join([*by_gates, *case.checks])]


def exit_code(view: CalibrationReport) -> int:
    """Poor rates are a result. No rates, or only a part of them, are not."""
    measured = any(row.catches.of or row.false_blocks.of for row in view.gates or view.checks)
    return 0 if measured and not view.unfinished else 1
