"""Where Remit's own time goes in the runs of speed.py. Jobs overlap, so the parts can add up to more than the whole."""

import atexit
import json
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

CASES = {"one item": (1, 0), "10 items": (10, 0), "12 items, 2 s a seat": (12, 2)}
PARTS = ("git", "sandboxes", "removing checkouts", "seats")
ROLES = ("lead", "builder", "quality", "security", "contrarian")


def run_remit_with_timers(report: Path) -> None:
    from remit.cli import main
    from remit.engine.performer import Performer
    from remit.sandbox import process

    seconds: dict[str, list[float]] = defaultdict(list)

    def time_calls(owner: object, name: str, part_of: Callable[..., str]) -> None:
        function = getattr(owner, name)

        def timed(*args: Any, **options: Any) -> Any:
            began = time.monotonic()
            try:
                return function(*args, **options)
            finally:
                seconds[part_of(*args)].append(time.monotonic() - began)

        setattr(owner, name, timed)

    time_calls(subprocess, "run", _kind_of_program)
    time_calls(process, "run", lambda *_: "sandboxes")
    time_calls(Performer, "perform", lambda _, job: "seats" if any(role in job for role in ROLES) else "other")
    atexit.register(lambda: report.write_text(json.dumps(seconds)))
    main()


def _kind_of_program(argv: Sequence[object]) -> str:
    if "rm -rf" in str(argv):
        return "removing checkouts"
    return "git" if argv[0] == "git" else "other"


def _seconds_of_imports(errors: Path) -> float:
    return sum(map(int, re.findall(r"^import time: +(\d+)", errors.read_text(), re.M))) / 1e6


def print_the_profiles() -> None:
    # Imported here, so that they are not counted among Remit's imports.
    from scratch import table
    from speed_tools import REMIT, project, remit_command, timed

    python = [sys.executable, "-X", "importtime"]
    rows = []
    for name, (items, seconds) in CASES.items():
        with project() as place:
            report = place.folder / "profile.json"
            timing = timed(place, [*python, __file__, str(report), *remit_command(place, items, seconds)[1:]])
            parts = json.loads(report.read_text())
            cells = [f"{sum(parts[part]):.2f} ({len(parts[part]):,})" for part in PARTS]
            rows.append([name, f"{timing.seconds:.2f}", f"{_seconds_of_imports(place.folder / 'err'):.2f}", *cells])
            if items == 1:
                timing = timed(place, [*python, REMIT, "status"])
                imports = _seconds_of_imports(place.folder / "err")
                rows.append(["`status`", f"{timing.seconds:.2f}", f"{imports:.2f}", *[""] * len(PARTS)])
    print(*table(["Seconds (and how many)", "in all", "imports", *PARTS], rows), sep="\n")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        run_remit_with_timers(Path(sys.argv.pop(1)))
    else:
        print_the_profiles()
