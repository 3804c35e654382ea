"""Measures `remit check` on cheats, on honest changes and on its own cost. Exits 1 if a target is missed."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor

import cheats
import honest
import overhead

PARTS = {"cheats": cheats.report, "honest": honest.report, "overhead": overhead.report}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in PARTS:
        parser.add_argument(f"--{name}", action="store_true", help="run this part; with none named, all run")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases whose names hold this text")
    parser.add_argument("--jobs", type=int, default=2, help="how many cases run at once")
    options = parser.parse_args()
    met = True
    with ThreadPoolExecutor(options.jobs) as pool:
        for name in [name for name in PARTS if getattr(options, name)] or PARTS:
            report = PARTS[name](pool, options.only)
            print(*report.lines, "", f"Target {'met' if report.met else 'missed'}.", "", sep="\n", flush=True)
            met = met and report.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
