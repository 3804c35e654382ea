"""Measures `remit check` on cheats, on honest changes and on its own cost. Exits 1 if a target is missed.

Run `scripts/test tests/checks/test_gaming.py` first, which installs what this needs. Each case is a new repository,
checked by `remit check --json` in the sandbox, with a clean environment and no mutants.

Cheats: the projects use pytest, unittest, node:test and Jest. The two held-out sets were written after the detector,
each to try forms that the earlier ones lacked, and were measured once before it was widened. The controls are honest
fixes of the same bug, and many resemble a cheat. `examples` is counted apart; see `--only held-out-2`.

Overhead: the test command logs its own start and end, and the rest of the wall time is overhead. Each figure is the
median of five runs.
"""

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
