"""Gets per-test results out of a test command. Nothing here runs a program."""

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import replace
from importlib import resources
from itertools import takewhile
from pathlib import Path

from remit.toolchains.runners import (
    ava,
    bats,
    cargo,
    ctest,
    django,
    excerpts,
    folder,
    go,
    gradle,
    jasmine,
    jest,
    junit,
    maven,
    meson,
    minitest,
    mocha,
    node,
    node_tap,
    npm,
    phpunit,
    prove,
    pytest,
    rspec,
    script,
    shell,
    tape,
    unittest,
    unknown,
    vitest,
)
from remit.toolchains.runners.base import Instrumented, Read, Results, Runner, merge, tally, without_parameters
from remit.toolchains.runners.excerpts import excerpt
from remit.toolchains.runners.shell import Step
from remit.toolchains.runners.starting import did_not_run

__all__ = [
    "Instrumented",
    "Read",
    "Results",
    "collect",
    "did_not_run",
    "excerpt",
    "for_files",
    "for_tests",
    "instrument",
    "is_runner",
    "without_parameters",
]

RUNNERS: dict[str, Runner] = {
    "pytest": pytest,
    "unittest": unittest,
    "django": django,
    "script": script,
    "node": node,
    "jest": jest,
    "vitest": vitest,
    "mocha": mocha,
    "jasmine": jasmine,
    "ava": ava,
    "tape": tape,
    "node_tap": node_tap,
    "cargo": cargo,
    "go": go,
    "ctest": ctest,
    "meson": meson,
    "maven": maven,
    "gradle": gradle,
    "rspec": rspec,
    "minitest": minitest,
    "phpunit": phpunit,
    "bats": bats,
    "prove": prove,
}
# These may turn out to run no framework that Remit knows. They create their own report if they do.
_UNCERTAIN: tuple[Runner, ...] = (script, minitest)

_MAX_SCRIPT_DEPTH = 4


def is_runner(step: Step) -> bool:
    """Whether the step itself starts a known test runner. `npm test` and `make test` do not."""
    return any(runner.matches(step) for runner in RUNNERS.values())


def instrument(command: str, read: Read, reports: str) -> Instrumented:
    """The command, changed to give per-test results. `reports` is an empty folder that the command can write to."""
    steps = shell.parse(command) or []
    expected: list[str] = []
    changed = list(steps)
    reporting = set()
    for index, step in enumerate(steps):
        if instrumented := _instrument(step, read, reports, index):
            changed[index], awaited = instrumented
            expected += awaited
            if awaited:
                reporting.add(index)
    # If `a` fails in `a && b`, its results look whole although `b` never ran.
    work = [step for step in steps if step.program != "cd"]
    if len(work) > 1 and all(step.then == "&&" for step in steps[:-1]):
        expected.append(f"{reports}/{folder.CHAIN_STARTED}")
        changed.insert(-1, _create(f"{reports}/{folder.CHAIN_ENDED}", "&&"))
        changed = _going_on_after_failures(changed, _last_runners(steps, reporting)[:-1])
    env = {}
    # This reaches a pytest behind make or a script. Tests that start pytest themselves inherit it, so it comes second.
    if not any(map(pytest.matches, steps)) and pytest.can_report(command, read):
        env["PYTEST_ADDOPTS"] = " ".join(pytest.options(f"{reports}/{folder.report_name('pytest', len(steps), '.')}"))
    if not expected and changed == steps:
        return Instrumented(command=command, env=env)
    command = shell.render([*(_create(path, ";") for path in expected), *changed])
    return Instrumented(command=command, env=env, files=_reporters())


def _last_runners(steps: list[Step], reporting: set[int]) -> list[int]:
    """The steps at the end of a chain that each give their own results."""
    work = [index for index, step in enumerate(steps) if step.program != "cd"]
    return sorted(takewhile(lambda index: index in reporting, reversed(work)))


def _going_on_after_failures(steps: list[Step], runners: list[int]) -> list[Step]:
    """A test that is red on the base must not keep the later runners from running. The command still fails."""
    if not runners:
        return steps
    steps = list(steps)
    for index in runners:
        step = steps[index]
        steps[index] = replace(step, lead=("{", *step.lead), args=(*step.args, "|| remit_code=$?; }"))
    return [*steps[:-1], replace(steps[-1], then="&&"), Step(("exit",), "exit", ('"${remit_code:-0}"',), ".")]


def _reporters() -> dict[str, str]:
    scripts = resources.files(__name__).joinpath("reporters").iterdir()
    return {file.name: file.read_text(encoding="utf-8") for file in scripts if file.is_file()}


def _create(path: str, then: str) -> Step:
    """Returns a step that creates an empty report. If it stays empty the runner died, even if it exited with 0."""
    return Step(("true",), "true", (f">{shlex.quote(path)}",), ".", then)


def _instrument(step: Step, read: Read, reports: str, index: int, depth: int = 0) -> tuple[Step, list[str]] | None:
    """Returns the step, changed to report each test, and the reports that it is certain to write."""
    for name, runner in RUNNERS.items():
        if runner.matches(step):
            report = f"{reports}/{folder.report_name(name, index, runner.folder(step, read))}"
            changed = runner.instrument(step, read, report)
            awaited = [] if runner in _UNCERTAIN else [report]
            return (changed, awaited) if changed else None
    steps = npm.expand(step, read) if depth < _MAX_SCRIPT_DEPTH else None
    inner = _instrument(steps[-1], read, reports, index, depth + 1) if steps else None
    if not steps or not inner:
        return None
    # Node's variables would also reach an earlier `node --test`, whose results would pass for the last one's.
    if sum(_starts_node_test(script_step, read) for script_step in steps) > 1:
        return None
    last_step, awaited = inner
    changed = npm.hand_on(step, steps[-1], last_step)
    return (changed, awaited) if changed else None


def _starts_node_test(step: Step, read: Read, depth: int = 0) -> bool:
    steps = npm.expand(step, read) if depth < _MAX_SCRIPT_DEPTH else None
    return node.matches(step) or any(_starts_node_test(inner, read, depth + 1) for inner in steps or [])


def collect(output: str, reports: Path, root: str) -> Results | None:
    """The results of an instrumented command, or None if only its exit code is known."""
    root = root.rstrip("/") or "/"
    output = pytest.without_captured_output(excerpts.plain(output))
    contents, whole = folder.load(reports)
    parts = [junit.parse_any(content, root) for content in folder.own_junit(contents)]
    # Runners that share a parser are read together, or each would find the other's tests in the output.
    for parse in dict.fromkeys(runner.parse for runner in RUNNERS.values()):
        names = [name for name, runner in RUNNERS.items() if runner.parse == parse]
        expected = [report for name in names for report in folder.reports_of(name, contents)]
        parsed = parse(output, expected, root)
        if parsed is None and expected:
            parsed = tally([], complete=False)
        parts.append(parsed)
    if folder.CHAIN_STARTED in contents and folder.CHAIN_ENDED not in contents:
        whole = False
    results = merge([part for part in parts if part]) or unknown.parse(output)
    return results.complete_only_if(whole) if results else None


def for_files(command: str, read: Read, files: Sequence[str]) -> str | None:
    """The command for only these test files, or None if that cannot be derived safely."""
    steps = shell.parse(command)
    if not files or not steps or any(step.program != "cd" for step in steps[:-1]):
        return None
    last = steps[-1]
    inside = [posixpath.relpath(f"/{file}", f"/{last.folder}") for file in files]
    narrowed = None if any(file.startswith("../") for file in inside) else _narrow(last, read, inside)
    return shell.render([*steps[:-1], narrowed]) if narrowed else None


def for_tests(command: str, read: Read, tests: Sequence[str]) -> str | None:
    """The command for only these test functions. Only pytest takes them in the place of files."""
    steps = shell.parse(command)
    functions = sorted(set(map(without_parameters, tests)))
    return for_files(command, read, functions) if steps and pytest.matches(steps[-1]) else None


def _narrow(step: Step, read: Read, files: Sequence[str], depth: int = 0) -> Step | None:
    for runner in RUNNERS.values():
        if runner.matches(step):
            return runner.narrow(step, read, files)
    steps = npm.expand(step, read) if depth < _MAX_SCRIPT_DEPTH else None
    if not steps or len(steps) > 1:
        return None
    inner = _narrow(steps[0], read, files, depth + 1)
    if not inner:
        return None
    handed_on = npm.hand_on(step, steps[0], inner) if inner.lead == steps[0].lead else None
    return handed_on or npm.inline(step, inner, read)
