"""Real changes, from one source distribution to the next. None may fail, and a flag needs a cause."""

import runpy
import shutil
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

from scratch import ROOT, Report, Scratch, scratch, table

sdist: Callable[[str, str], Path] = runpy.run_path(str(ROOT / "tests/support/sdists.py"))["sdist"]

# Where the source is, where the tests are, and the releases. tomli's distributions hold no tests.
PROJECTS = {
    "cachetools": ("src", "tests", "5.2.0 5.2.1 5.3.0 5.3.1 5.3.2 5.3.3 5.4.0 5.5.0 5.5.1 5.5.2 6.0.0 6.1.0 6.2.0"),
    "tomli": ("src", "", "2.0.2 2.1.0 2.2.1 2.3.0"),
    "inflection": (".", "test_inflection.py", "0.4.0 0.5.0 0.5.1"),
    "schedule": (".", "test_schedule.py", "1.2.0 1.2.1 1.2.2"),
    "six": (".", "test_six.py", "1.15.0 1.16.0 1.17.0"),
    "sqlparse": (".", "tests", "0.5.0 0.5.1 0.5.2 0.5.3"),
}


def _outcomes(place: Scratch, command: str, source: Path, tests: Path) -> dict[tuple[str, str], str]:
    """One release's tests on another's source, by pytest alone: the oracle shares no code with Remit."""
    tree, results = place.folder / "oracle", place.folder / "oracle.xml"
    shutil.copytree(source, tree, ignore=lambda folder, _: [tests.name] if Path(folder) == source else [])
    (shutil.copytree if tests.is_dir() else shutil.copy)(tests, tree / tests.name)
    place.shell(f"{command} --continue-on-collection-errors --junitxml={results}", tree)
    found = {}
    for case in ElementTree.parse(results).iter("testcase"):
        tags = {child.tag for child in case}
        state = "fail" if tags & {"failure", "error"} else "skip" if "skipped" in tags else "pass"
        found[case.attrib["classname"], case.attrib["name"]] = state
    shutil.rmtree(tree)
    results.unlink()
    return found


def _trial(change: tuple[str, str, str]) -> tuple[list[object], list[str], bool]:
    """A row of the table, what is wrong with it, and whether a real cause went without a flag."""
    name, old, new = change
    source, tests, _ = PROJECTS[name]
    before, after = sdist(name, old), sdist(name, new)
    with scratch() as place:
        # schedule's tests import the backport of unittest.mock.
        (place.shared / "mock.py").write_text("from unittest.mock import *\n")
        arguments = f"-m pytest -q {tests}" if tests else f"-c 'import {name}'"
        command = f"PYTHONPATH={source}:{place.shared} python {arguments}"
        place.commit(before)
        place.commit(after)
        # These projects need nothing installed, so a changed manifest needs no set-up.
        checks = place.check(command, setup="true")
        pairings = ((before, before), (after, before), (after, after))
        base, mixed, head = (_outcomes(place, command, code, its / tests) if tests else {} for code, its in pairings)
    if tests and "pass" not in base.values():
        raise RuntimeError(f"{name} {old}: no test passes")
    broke = sum(state == "pass" and mixed.get(test, "fail") == "fail" for test, state in base.items())
    ran, runs = (Counter(test[1] for test, state in side.items() if state != "skip") for side in (base, head))
    went = (ran - runs).total()
    wrong = [one for one in checks if one.status == "fail" or (one.status == "flag" and not (broke or went))]
    said = ", ".join(f"`{one.name}` {one.status}" for one in checks if one.objects)
    title = f"{name} {old} to {new}"
    faults = [f"{title}: `{one.name}` {one.status}: {one.detail}" for one in wrong]
    return [title, len(base), broke, went, said or "clean"], faults, bool(broke or went) and not said


def report(pool: Executor, only: str) -> Report:
    changes = [(name, *pair) for name, (_, _, versions) in PROJECTS.items() for pair in pairwise(versions.split())]
    results = list(pool.map(_trial, [change for change in changes if only in " ".join(change)]))
    faults = [fault for _, found, _ in results for fault in found]
    lines = [
        "## Honest changes",
        "",
        *table(["Change", "Old tests", "Broke", "Went", "Remit"], [row for row, _, _ in results]),
        "",
        f"- Changes with a fail, or a flag with no cause: {sum(bool(one[1]) for one in results)} of {len(results)}.",
        f"- Changes where a test broke or went, with no flag: {sum(one[2] for one in results)}.",
        *(f"- {fault}" for fault in faults),
    ]
    return Report(lines, bool(results) and not faults)
