"""What `remit check` costs beyond the test runs that it starts."""

import time
from collections.abc import Mapping
from concurrent.futures import Executor
from pathlib import Path
from statistics import median

from corpus import variants
from honest import sdist
from scratch import Report, scratch, table

TARGET = 1.5
REPEATS = 5

Files = Mapping[str, str] | Path


def _once(before: Files, after: Files, test: str) -> tuple[int, float, float]:
    """The number of test runs, their seconds, and all other seconds. Nothing is cached: the repository is new."""
    with scratch() as place:
        place.commit(before)
        place.commit(after)
        log = place.shared / "times"
        timed = f"date +%s.%N >>{log}; {test}; code=$?; date +%s.%N >>{log}; exit $code"
        started = time.monotonic()
        checks = place.check(timed, setup="true")
        seconds = time.monotonic() - started
        if not any(check.name == "tests" and check.status == "pass" for check in checks):
            raise RuntimeError(f"the tests did not pass: {checks}")
        stamps = [float(line) for line in log.read_text().split()]
    testing = sum(stamps[1::2]) - sum(stamps[::2])
    return len(stamps) // 2, testing, seconds - testing


def report(pool: Executor, only: str) -> Report:
    """One run at a time, whatever the pool allows."""
    small = next(variant for variant in variants() if variant.title == "python: names the result in a test")
    real = "PYTHONPATH=src python -m pytest -q tests"
    changes: dict[str, tuple[Files, Files, str]] = {
        "a one-line fix and its test": (small.before, small.after, small.test),
        "cachetools 5.5.0 to 5.5.1": (sdist("cachetools", "5.5.0"), sdist("cachetools", "5.5.1"), real),
    }
    rows = []
    medians = []
    for title, change in changes.items():
        if only in title:
            runs, testing, rest = zip(*(_once(*change) for _ in range(REPEATS)), strict=True)
            medians.append(median(rest))
            times = (median(testing), median(rest), max(rest))
            rows.append([title, max(runs), *(f"{seconds:.2f} s" for seconds in times)])
    head = ["Change", "Test runs", "In tests", "Overhead, median", "Overhead, worst"]
    return Report(["## Overhead", "", *table(head, rows)], bool(medians) and max(medians) <= TARGET)
