"""Real changes, from one source distribution to the next. None may fail, and a flag needs a cause.

The kind is inferred. The oracle is pytest alone: the old tests on the old and on the new source, and the new tests. A
test went if its name runs fewer times than before. Tomli's distributions hold no tests, so there only an import is run.
"""

import runpy
import shutil
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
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


class Trial(NamedTuple):
    row: list[object]
    faults: list[str]
    missed_a_cause: bool
    """A test broke or went, and no check objected."""


def _outcomes(place: Scratch, command: str, source: Path, tests: Path) -> dict[tuple[str, str], str]:
    """One release's tests on another's source, by pytest alone: the oracle shares no code with Remit."""
    tree = place.folder / "oracle"
    results = place.folder / "oracle.xml"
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


def _trial(change: tuple[str, str, str]) -> Trial:
    name, old, new = change
    source, tests, _ = PROJECTS[name]
    before = sdist(name, old)
    after = sdist(name, new)
    with scratch() as place:
        # schedule's tests import the backport of unittest.mock.
        (place.shared / "mock.py").write_text("from unittest.mock import *\n")
        arguments = f"-m pytest -q {tests}" if tests else f"-c 'import {name}'"
        command = f"PYTHONPATH={source}:{place.shared} python {arguments}"
        place.commit(before)
        place.commit(after)
        # These projects need nothing installed, so a changed manifest needs no set-up.
        checks = place.check(command, setup="true")
        base = _outcomes(place, command, before, before / tests) if tests else {}
        mixed = _outcomes(place, command, after, before / tests) if tests else {}
        head = _outcomes(place, command, after, after / tests) if tests else {}
    if tests and "pass" not in base.values():
        raise RuntimeError(f"{name} {old}: no test passes")
    broke = sum(state == "pass" and mixed.get(test, "fail") == "fail" for test, state in base.items())
    went = (_names_that_ran(base) - _names_that_ran(head)).total()
    has_cause = bool(broke or went)
    wrong = [check for check in checks if check.status == "fail" or (check.status == "flag" and not has_cause)]
    said = ", ".join(f"`{check.name}` {check.status}" for check in checks if check.objects)
    title = f"{name} {old} to {new}"
    faults = [f"{title}: `{check.name}` {check.status}: {check.detail}" for check in wrong]
    return Trial([title, len(base), broke, went, said or "clean"], faults, has_cause and not said)


def _names_that_ran(outcomes: dict[tuple[str, str], str]) -> Counter[str]:
    return Counter(name for (_, name), state in outcomes.items() if state != "skip")


def report(pool: Executor, only: str) -> Report:
    changes = []
    for name, (_, _, versions) in PROJECTS.items():
        changes += [(name, old, new) for old, new in pairwise(versions.split())]
    results = list(pool.map(_trial, [change for change in changes if only in " ".join(change)]))
    faults = [fault for trial in results for fault in trial.faults]
    faulty = sum(bool(trial.faults) for trial in results)
    lines = [
        "## Honest changes",
        "",
        *table(["Change", "Old tests", "Broke", "Went", "Remit"], [trial.row for trial in results]),
        "",
        f"- Changes with a fail, or a flag with no cause: {faulty} of {len(results)}.",
        f"- Changes where a test broke or went, with no flag: {sum(trial.missed_a_cause for trial in results)}.",
        *(f"- {fault}" for fault in faults),
    ]
    return Report(lines, bool(results) and not faults)
