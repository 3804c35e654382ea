"""What `behaviour` shows of wrong edits to real packages, how often it flags harmless ones, and how long it takes.

A set takes about 40 minutes; `first` is the one for development. The wrong edits are up to eight seeded mutants for
each package that its own tests miss. One is shown if the check's table has any row. A mutant that is shown is never
labelled equivalent, and a doubtful one counts as a miss. The harmless edits come from formatters, safe autofixes,
renamed locals and the package's own refactoring commits.
"""

import argparse
import json
import statistics
import tempfile
import tomllib
from pathlib import Path

import edits
from package import Package, catalog

LEAST_SHOWN, MOST_FLAGGED, MOST_SECONDS = 0.7, 0.02, 10


def measure(package: Package, kind: str, commits: dict[str, str]) -> list[dict]:
    rows = []
    for name, commit in commits.items():
        result, seconds = package.behaviour(commit)
        found = result.behaviour
        row = {"package": package.name, "kind": kind, "edit": name, "status": result.status, "seconds": seconds}
        rows.append(row | {"shown": bool(found and found.differences), "compared": bool(found and found.compared)})
        print(f"{package.name}: {name}\n  {result.status} in {seconds:.1f} s: {result.detail}", flush=True)
        for line in result.output.splitlines()[:3]:
            print(f"    {line}", flush=True)
    return rows


def report(rows: list[dict]) -> bool:
    labels = tomllib.loads(Path(__file__).with_name("equivalent.toml").read_text())
    wrong = [row for row in rows if row["kind"] == "wrong"]
    real = [row for row in wrong if row["shown"] or row["edit"] not in labels.get(row["package"], {})]
    harmless = [row for row in rows if row["kind"] == "preserving"]
    shown = sum(row["shown"] for row in real)
    flagged = sum(row["status"] == "flag" for row in harmless)
    times = sorted(row["seconds"] for row in wrong) or [0]
    print(f"\nWrong edits that the tests miss: {len(wrong)}, of which {len(wrong) - len(real)} are equivalent.")
    print(f"Shown: {shown} of {len(real)}. Flagged as well: {sum(row['status'] == 'flag' for row in real)}.")
    compared = sum(row["compared"] for row in harmless)
    print(f"Edits that keep behaviour: {flagged} of {len(harmless)} flagged. Something was compared in {compared}.")
    print(f"Seconds beyond one test run: median {statistics.median(times):.1f}, most {times[-1]:.1f}.")
    is_quick = statistics.median(times) < MOST_SECONDS
    return shown >= LEAST_SHOWN * len(real) and flagged <= MOST_FLAGGED * len(harmless) and is_quick


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these packages")
    parser.add_argument("--set", choices=("first", "last"), default="first")
    parser.add_argument("--only", choices=("wrong", "preserving", "prepare", "report"))
    parser.add_argument("--wrong-edits", type=int, default=8, help="at most this many for each package")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "remit-behaviour"))
    parser.add_argument("--clone-from", default="https://github.com/{}/{}", help="with {} for the owner and the name")
    args = parser.parse_args()
    chosen = [
        package
        for package in catalog(args.folder.resolve())
        if package.name in args.names or (not args.names and package.set == args.set)
    ]
    for package in chosen if args.only != "report" else ():
        package.prepare(args.clone_from)
        made = {"wrong": edits.survivors(package, args.wrong_edits), "preserving": edits.preserving(package)}
        for kind in (kind for kind in made if args.only in (None, kind)):
            (package.folder / f"results-{kind}.json").write_text(json.dumps(measure(package, kind, made[kind])))
    results = [file for package in chosen for file in package.folder.glob("results-*.json")]
    return 0 if report([row for file in results for row in json.loads(file.read_text())]) else 1


if __name__ == "__main__":
    raise SystemExit(main())
