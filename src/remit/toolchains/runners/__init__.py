"""Gets per-test results out of a test command. Nothing here runs a program."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from remit.toolchains.runners import cargo, folder, go, jest, junit, mocha, node, npm, pytest, shell, unittest, vitest
from remit.toolchains.runners.base import Instrumented, Read, Results, Runner, merge, tally
from remit.toolchains.runners.shell import Step

__all__ = ["Instrumented", "Read", "Results", "collect", "did_not_run", "for_files", "instrument"]

RUNNERS: dict[str, Runner] = {
    "pytest": pytest,
    "unittest": unittest,
    "node": node,
    "jest": jest,
    "vitest": vitest,
    "mocha": mocha,
    "cargo": cargo,
    "go": go,
}

_MAX_SCRIPT_DEPTH = 4
_MAX_LINE = 2000
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\r")
_NO_START = re.compile(
    r"^(?:\S.*: No module named [\w.]+"
    r"|npm (?:error|ERR!) (?:Missing script: .*|enoent Could not read package\.json)"
    r"|.*ERR_PNPM_NO_SCRIPT.*|error Command \".*\" not found\.|error: Script not found .*"
    r"|make: \*\*\* No (?:rule to make target|targets specified).*|make: .*: No such file or directory"
    r"|error: (?:could not find `Cargo\.toml`|no such command: .*|Failed to spawn: .*|no matching package named .*)"
    r"|go: (?:go\.mod file not found|cannot find main module)"
    r"|pattern .*: directory prefix .* does not contain main module"
    r"|ImportError: Start directory is not importable.*|\S*sh: .*cd: .*"
    r"|\S*sh: \d+: (?:cannot open|Can't open) .*|\S*python[\d.]*: can't open file .*)(?![\w'])",
    re.M,
)
_PYTEST_USAGE = re.compile(r"^(?:\S.*: error: .*|ERROR: (?!usage:|found no collectors|not found:).*)", re.M)


def instrument(command: str, read: Read, reports: str) -> Instrumented:
    """The command, changed to give per-test results. `reports` is an empty folder that the command can write to."""
    steps = shell.parse(command) or []
    expected: list[str] = []
    changed = list(steps)
    for index, step in enumerate(steps):
        if found := _instrument(step, read, reports, index):
            changed[index], report = found
            expected.append(report)
    # If `a` fails in `a && b`, its results look whole although `b` never ran.
    work = [step for step in steps if step.program != "cd"]
    if len(work) > 1 and all(step.then == "&&" for step in steps[:-1]):
        expected.append(f"{reports}/{folder.CHAIN_STARTED}")
        changed.insert(-1, _create(f"{reports}/{folder.CHAIN_ENDED}", "&&"))
    env = {}
    # This reaches a pytest behind make or a script. Tests that start pytest themselves inherit it, so it comes second.
    if not any(map(pytest.matches, steps)) and pytest.can_report(command, read):
        env["PYTEST_ADDOPTS"] = " ".join(pytest.options(f"{reports}/{folder.report_name('pytest', len(steps), '.')}"))
    if expected:
        command = shell.render([*(_create(path, ";") for path in expected), *changed])
    return Instrumented(command=command, env=env)


def _create(path: str, then: str) -> Step:
    """A report that stays empty tells `collect` that a runner died, even if it exited with 0."""
    return Step(("true",), "true", (f">{shlex.quote(path)}",), ".", then)


def _instrument(step: Step, read: Read, reports: str, index: int, depth: int = 0) -> tuple[Step, str] | None:
    for name, runner in RUNNERS.items():
        if runner.matches(step):
            report = f"{reports}/{folder.report_name(name, index, runner.folder(step, read))}"
            args = runner.instrument(step, read, report)
            return None if args is None else (step.with_args(*args), report)
    script = npm.expand(step, read) if depth < _MAX_SCRIPT_DEPTH else None
    if script and (inner := _instrument(script[-1], read, reports, index, depth + 1)):
        args = npm.hand_on(step, script[-1].args, inner[0].args)
        return None if args is None else (step.with_args(*args), inner[1])
    return None


def collect(output: str, reports: Path, root: str) -> Results | None:
    """The results of an instrumented command, or None if only its exit code is known."""
    root = root.rstrip("/") or "/"
    output = pytest.without_captured_output(_plain(output))
    contents, whole = folder.load(reports)
    parts = [junit.parse_any(content, root) for name, content in contents.items() if name.endswith(".xml")]
    for name, runner in RUNNERS.items():
        expected = folder.reports_of(name, contents)
        parts.append(runner.parse(output, expected, root) or (tally([], complete=False) if expected else None))
    if folder.CHAIN_STARTED in contents and folder.CHAIN_ENDED not in contents:
        whole = False
    results = merge([part for part in parts if part])
    return results and results.but(complete=results.complete and whole)


def did_not_run(exit_code: int, output: str) -> str | None:
    """Why the command could not start, if so. Failing tests, and code that does not compile, are not such a reason."""
    output = pytest.without_captured_output(_plain(output)).strip()
    if exit_code in (126, 127):
        said = re.search(r"^.*(?:not found|No such file|Permission denied).*", output, re.M)
        return said[0][:200] if said else f"a program was not found or could not be started (exit code {exit_code})"
    if exit_code == 4 and (usage := _PYTEST_USAGE.search(output)):
        return usage[0][:200]
    # The same words deep in a long output come from a test, not from the command.
    found = _NO_START.search(output) if exit_code and output.count("\n") < 20 else None
    return found[0][:200] if found and not re.search(r"^Ran \d+ test|\b\d+ (?:failed|passed)", output, re.M) else None


def for_files(command: str, read: Read, files: Sequence[str]) -> str | None:
    """The command for only these test files, or None if that cannot be derived safely."""
    steps = shell.parse(command)
    if not files or not steps or any(step.program != "cd" for step in steps[:-1]):
        return None
    last = steps[-1]
    inside = [posixpath.relpath(f"/{file}", f"/{last.folder}") for file in files]
    narrowed = None if any(file.startswith("../") for file in inside) else _narrow(last, read, inside)
    return shell.render([*steps[:-1], narrowed]) if narrowed else None


def _narrow(step: Step, read: Read, files: Sequence[str], depth: int = 0) -> Step | None:
    for runner in RUNNERS.values():
        if runner.matches(step):
            return runner.narrow(step, read, files)
    script = npm.expand(step, read) if depth < _MAX_SCRIPT_DEPTH else None
    if not script or len(script) > 1 or not (inner := _narrow(script[0], read, files, depth + 1)):
        return None
    args = npm.hand_on(step, script[0].args, inner.args) if inner.lead == script[0].lead else None
    return npm.inline(step, inner, read) if args is None else step.with_args(*args)


def _plain(output: str) -> str:
    """Without colour, and with lines short enough to keep every pattern quick."""
    return "\n".join(line[:_MAX_LINE] for line in _COLOUR.sub("", output).split("\n"))
