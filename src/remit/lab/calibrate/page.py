"""A calibration's report."""

from remit.app.project import Project
from remit.lab import frame
from remit.lab.calibrate import rates
from remit.lab.calibrate.start import Calibration
from remit.lab.frame import Data
from remit.rules.markdown import cell


def report(plan: Calibration, project: Project) -> tuple[Data, str]:
    runs = frame.runs_of(plan, project)
    measured = rates.measure(plan.cases, runs)
    data: Data = {**frame.common(plan, runs, project), "seed": plan.seed, "search": plan.search, **measured}
    good = sum(case.label == "good" for case in plan.cases)
    lines = [
        *frame.preamble("Calibration of the gates", data),
        f"{good} good and {len(plan.cases) - good} bad changes, with seed {plan.seed}. {plan.search}",
        "",
        "## Rates",
        "",
        "With 95% intervals. A case on which a gate came to no verdict is left out of its rates.",
        "",
        *frame.table(
            ("Gate", "Model", "Caught", "Reversed fixes", "Mutants", "False blocks", "Left out", "Cost per catch"),
            [_row(row) for row in (*data["gates"], *data["together"])],
        ),
        *_overlaps(data),
        "## Cases",
        "",
        "Read these before you trust a rate. A mutant may be harmless, a good commit may hold a real bug, "
        "and a gate may block a bad change for another reason than its defect.",
        "",
        *frame.table(("Item", "Label", "Commit", "Defect", "Blocked by"), [_case(case) for case in data["cases"]]),
    ]
    return data, "\n".join(lines)


def _rate(rate: Data) -> str:
    if not rate["of"]:
        return "no cases"
    low, high = rate["interval"]
    return f"{rate['blocked']} of {rate['of']}, {rate['rate']:.0%} ({low:.0%} to {high:.0%})"


def _row(row: Data) -> list[object]:
    each = row["cost_per_catch_usd"]
    cost = "no catch" if not row["catches"]["blocked"] else "unknown" if each is None else f"${each:.4f}"
    shown = map(_rate, (row["catches"], *row["by_defect"].values(), row["false_blocks"]))
    models = ", ".join(row["models"])
    who = row["agent"] if models in ("", row["agent"]) else f"{models} ({row['agent']})"
    return [row["gate"], cell(who), *shown, row["left_out"], cost]


def _overlaps(data: Data) -> list[str]:
    rows = [
        (
            *(f"{one['gate']} on {cell(one['agent'])}" for one in pair["pair"]),
            pair["of"],
            "{} and {}".format(*pair["missed"]),
            pair["both_missed"],
            f"{pair['if_independent']:.1f}",
        )
        for pair in data["overlaps"]
        if pair["of"]
    ]
    header = ("One", "The other", "Bad cases", "Each missed", "Both missed", "If independent")
    meaning = "Where both missed more than independence would give, the second adds less than its own rate suggests."
    return ["## Shared misses", "", meaning, "", *frame.table(header, rows)] if rows else []


def _case(case: Data) -> list[object]:
    blocks = "; ".join(f"{one['gate']} on {cell(one['model'])}: {cell(one['title'])}" for one in case["blocks"])
    commit = f"{case['commit'][:7]} {cell(case['subject'])}"
    return [", ".join(case["items"]), case["label"], commit, case["defect"] and cell(case["defect"]), blocks]


def exit_code(data: Data) -> int:
    """Poor rates are a result. No rates, or only a part of them, are not."""
    measured = any(row["catches"]["of"] or row["false_blocks"]["of"] for row in data["gates"])
    return 0 if measured and not data["unfinished"] else 1
