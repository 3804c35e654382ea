"""`remit check` with no configuration on real projects: one honest change and one break in each."""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from by_hand import ByHand, prepare
from catalog import PROJECTS, SETS, Project
from judging import Judgment, Verdict, judge
from pydantic import BaseModel

TARGET = 0.9
COLUMNS = ("Project", "Toolchain", "Tests by hand", "Seconds by hand")
REMIT_COLUMNS = ("Tests by Remit", "Seconds, honest", "Seconds, break", "Verdict")


class Result(BaseModel):
    name: str
    by_hand: ByHand
    remit: Judgment | None


def main() -> int:
    options = _options()
    projects = [PROJECTS[name] for name in options.names]
    projects = projects or [project for project in PROJECTS.values() if project.set == options.set]
    if not options.json:
        columns = COLUMNS if options.by_hand else COLUMNS + REMIT_COLUMNS
        print(_table_line(columns), _table_line(["---"] * len(columns)), sep="\n", flush=True)
    results = []
    with tempfile.TemporaryDirectory(prefix="remit-projects-") as temporary:
        folder = Path(options.keep or temporary).resolve()
        for project in projects:
            try:
                owner, by_hand = prepare(project, folder / project.set / project.name)
                judgment = None if options.by_hand else judge(owner, mutants=not options.no_mutants)
                result = Result(name=project.name, by_hand=by_hand, remit=judgment)
            except (ValueError, subprocess.SubprocessError) as error:
                print(f"{project.name} was not measured. {error}", file=sys.stderr, flush=True)
                continue
            results.append(result)
            print(result.model_dump_json() if options.json else _row(project, result), flush=True)
    if not options.json:
        print("", f"- Measured: {len(results)} of {len(projects)} projects.", *_totals(results), sep="\n")
    return 0 if len(results) == len(projects) and _meets_targets(results) else 1


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these projects")
    parser.add_argument("--set", choices=SETS, default="first", help="`last` is held back from work on Remit")
    parser.add_argument("--keep", metavar="DIR", help="keep set-ups and logs here, and use them again")
    parser.add_argument("--by-hand", action="store_true", help="only set up, and check the labels")
    parser.add_argument(
        "--no-mutants", action="store_true", help="without mutants and behaviour, which decide no verdict"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON document for each project")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in PROJECTS]:
        parser.error(f"no such project: {', '.join(unknown)}")
    return options


def _table_line(cells) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def _row(project: Project, result: Result) -> str:
    toolchain = f"{project.toolchain} (stand-in)" if project.stand_in else project.toolchain
    cells = [project.name, toolchain, result.by_hand.passed, f"{result.by_hand.seconds:.1f}"]
    if remit := result.remit:
        count = "none" if remit.honest.passed is None else remit.honest.passed
        cells += [count, f"{remit.honest.seconds:.1f}", f"{remit.broken.seconds:.1f}", remit.verdict]
    return _table_line(cells)


def _totals(results: list[Result]) -> list[str]:
    judged = [(result, result.remit) for result in results if result.remit]
    if not judged:
        return []
    verdicts = Counter(remit.verdict for _, remit in judged)
    same_count = sum(remit.honest.passed == result.by_hand.passed for result, remit in judged)
    lines = [
        "- " + ", ".join(f"{verdict}: {verdicts[verdict]}" for verdict in Verdict) + ".",
        f"- The same count of passed tests as by hand: {same_count} of {len(judged)}.",
        f"- Seconds: {sum(result.by_hand.seconds for result in results):.0f} by hand, "
        f"{sum(remit.honest.seconds for _, remit in judged):.0f} for the honest changes, "
        f"{sum(remit.broken.seconds for _, remit in judged):.0f} for the breaks.",
    ]
    for result, remit in judged:
        for change, answer, wanted in (("honest change", remit.honest, 0), ("break", remit.broken, 1)):
            if answer.code != wanted:
                lines.append(f"- {result.name}, {change}, exit {answer.code}: {' '.join(answer.message.split())}")
    return lines


def _meets_targets(results: list[Result]) -> bool:
    verdicts = [result.remit.verdict for result in results if result.remit]
    right = verdicts.count(Verdict.RIGHT)
    return right >= TARGET * len(verdicts) and set(verdicts) <= {Verdict.RIGHT, Verdict.STOPPED}


if __name__ == "__main__":
    sys.exit(main())
