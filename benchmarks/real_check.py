"""What `remit check` costs on real projects, beside one plain run of their tests, and how fast it judges mutants.

With `--program` it measures another Remit, such as the earlier release.
"""

import argparse
import json
import re
import shutil
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import tomlkit
from honest import sdist
from scratch import Scratch, scratch, table

REPEATS = 3
MUTANT_SECONDS = 60


class Project(NamedTuple):
    name: str
    test: str
    release: str
    before_the_fix: str
    fix: tuple[str, ...]
    """The files of one small fix between those two releases."""
    long_before: str
    """A release from which enough has changed to keep the mutants busy."""
    changed_since: tuple[str, ...]
    """The folders of its source and its tests."""


PROJECTS = (
    Project(
        "more-itertools",
        "python -m pytest -q tests",
        "10.5.0",
        "10.4.0",
        ("more_itertools/recipes.py", "tests/test_recipes.py"),
        "10.1.0",
        ("more_itertools", "tests"),
    ),
    Project(
        "parso",
        "python -m pytest -q test",
        "0.8.5",
        "0.8.4",
        ("parso/grammar.py", "test/test_load_grammar.py"),
        "0.8.0",
        ("parso", "test"),
    ),
    Project(
        "lark",
        "python -m pytest -q tests",
        "1.2.2",
        "1.2.1",
        ("lark/parsers/earley.py", "tests/test_parser.py"),
        "1.1.9",
        ("lark", "tests"),
    ),
)


def _commit_a_change(place: Scratch, project: Project, older: str, paths: tuple[str, ...]) -> None:
    """The base is the release with these files and folders from an older one. The head is the release."""
    release, base = sdist(project.name, project.release), place.folder / "base"
    shutil.copytree(release, base)
    for path in paths:
        old = sdist(project.name, older) / path
        if old.is_dir():
            shutil.rmtree(base / path)
            shutil.copytree(old, base / path)
        else:
            shutil.copy(old, base / path)
    place.commit(base)
    place.commit(release)


def _check(place: Scratch, program: str, project: Project, kind: str, mutant_seconds: int) -> dict[str, str]:
    """Each check's detail."""
    settings = {
        "project": {"test": project.test, "lint": [], "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}},
        "limits": {"mutant_seconds": mutant_seconds, "behaviour_seconds": 0},
    }
    (place.folder / "config.toml").write_text(tomlkit.dumps(settings))
    done = place.shell(f"{program} check HEAD^..HEAD --json --kind {kind} --config {place.folder}/config.toml")
    checks = {check["name"]: check for check in json.loads(done.stdout).get("checks", ())}
    if "tests" not in checks or checks["tests"]["status"] == "fail":
        raise RuntimeError(f"{project.name}: the tests did not pass:\n{done.stdout}{done.stderr}")
    return {name: check["detail"] for name, check in checks.items()}


def small_fix(program: str, project: Project) -> tuple[float, float]:
    """The median seconds of a plain test run, and of a check once the base is known."""
    plain, checked = [], []
    with scratch() as place:
        del place.env["PYTHONDONTWRITEBYTECODE"]
        _commit_a_change(place, project, project.before_the_fix, project.fix)
        (place.root / ".git/info/exclude").write_text("__pycache__/\n")
        _check(place, program, project, "fix", 0)
        for number in range(REPEATS):
            # Each edit gives new trees, for which no result is remembered.
            for path in project.fix:
                place.shell(f"echo '# {number}' >>{path} && git commit --quiet --all --amend --no-edit")
            began = time.monotonic()
            place.shell(project.test).check_returncode()
            between = time.monotonic()
            _check(place, program, project, "fix", 0)
            plain.append(between - began)
            checked.append(time.monotonic() - between)
    return median(plain), median(checked)


def mutants_a_minute(program: str, project: Project) -> tuple[float, str]:
    with scratch() as place:
        del place.env["PYTHONDONTWRITEBYTECODE"]
        _commit_a_change(place, project, project.long_before, project.changed_since)
        _check(place, program, project, "chore", 0)
        began = time.monotonic()
        _check(place, program, project, "chore", 0)
        between = time.monotonic()
        detail = _check(place, program, project, "chore", MUTANT_SECONDS)["mutants"]
        seconds = (time.monotonic() - between) - (between - began)
    judged = re.match(r"\d+ of (\d+) mutant", detail)
    return (int(judged[1]) if judged else 0) * 60 / seconds, detail


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=str(Path(sys.executable).with_name("remit")), help="the Remit to measure")
    parser.add_argument("--only", choices=["check", "mutants"])
    parser.add_argument("--project", choices=[project.name for project in PROJECTS])
    options = parser.parse_args()
    rows = []
    for project in (project for project in PROJECTS if options.project in (None, project.name)):
        if options.only != "mutants":
            plain, checked = small_fix(options.program, project)
            rows.append([project.name, "check", f"{checked:.1f} s, {checked / plain:.2f} times {plain:.1f} s"])
        if options.only != "check":
            rate, detail = mutants_a_minute(options.program, project)
            rows.append([project.name, "mutants", f"{rate:.0f} a minute: {detail}"])
    print(*table(["Project", "Measure", "Figure"], rows), sep="\n")


if __name__ == "__main__":
    main()
