"""Tells a command that could not start from one whose tests failed."""

import re

from remit.toolchains.runners import excerpts, pytest

_NO_START = re.compile(
    r"^(?:\S.*: No module named [\w.]+"
    r"|npm (?:error|ERR!) (?:Missing script: .*|enoent Could not read package\.json)"
    r"|.*ERR_PNPM_NO_SCRIPT.*|error Command \".*\" not found\.|error: Script not found .*"
    r"|make: \*\*\* No (?:rule to make target|targets specified).*|make: .*: No such file or directory"
    r"|error: (?:could not find `Cargo\.toml`|no such command: .*|Failed to spawn: .*|no matching package named .*)"
    r"|go: (?:go\.mod file not found|cannot find main module)"
    r"|pattern .*: directory prefix .* does not contain main module"
    r"|bwrap: .*|ImportError: Start directory is not importable.*|\S*sh: .*cd: .*"
    r"|\S*sh: \d+: (?:cannot open|Can't open) .*|\S*python[\d.]*: can't open file .*)(?![\w'])",
    re.M,
)
_PYTEST_USAGE = re.compile(r"^(?:\S.*: error: .*|ERROR: (?!usage:|found no collectors|not found:).*)", re.M)
# These tools print a long log, or a backtrace, around the line that matters.
_NO_START_IN_A_LOG = re.compile(
    r"(?:Could not find (?:gem '.*|.* in (?:locally installed gems|any of the sources))|Could not locate Gemfile.*"
    r"|can't find (?:gem|executable) \S+ .*Gem::\w+\)|^Don't know how to build task .*|^No Rakefile found"
    r"|cannot load such file -- (?:bundler|minitest|rake|rspec|test/unit)\b.*"
    r"|^Could not open input file: .*"
    r"|(?:Failed opening required|Cannot open (?:file|bootstrap script)) .*vendor/autoload\.php."
    r"|^\[ERROR\] .*(?:in offline mode|Unknown lifecycle phase|there is no POM in this directory).*"
    r"|No cached version .*available for offline mode|^Task '.*' not found in .*|^Plugin \[id: .* was not found"
    r"|^Directory '.*' does not contain a Gradle build|Could not find or load main class org\.gradle\.wrapper\S*"
    r"|^CMake Error: The source directory .*|^Failed to change working directory to .*"
    r"|^CMake Error at .*\n +Could (?:NOT find|not find a package configuration file) .*"
    r"|ERROR: (?:Dependency \".*\" not found|Neither (?:source )?directory .*|No such build data file.*)"
    r"|^ImportError: Couldn't import Django)",
    re.M,
)
_TESTS_RAN = re.compile(
    r"^Ran \d+ test|\b\d+ (?:failed|passed)|^[1-9]\d* (?:examples?|runs|tests), |Tests run: \d|^Tests: \d"
    r"|^\S.* > .* FAILED$|COMPILATION ERROR|Compilation failed"
    r"|^ *not ok\b|^ *\d+/\d+ .* [\d.]+ ?s|--- FAIL: |^ +\d+ failing$|^\S+ fail [1-9]",
    re.M,
)


def did_not_run(exit_code: int, output: str) -> str | None:
    """Why the command could not start, if so. Failing tests, and code that does not compile, are not such a reason."""
    if not exit_code:
        return None
    output = pytest.without_captured_output(excerpts.plain(output)).strip()
    if exit_code in (126, 127):
        if complaint := re.search(r"^.*(?:not found|No such file|Permission denied).*", output, re.M):
            return complaint[0][:200]
        return f"a program was not found or could not be started (exit code {exit_code})"
    usage = _PYTEST_USAGE.search(output) if exit_code == 4 else None
    if usage:
        return usage[0][:200]
    # The same words deep in a long output come from a test, not from the command.
    complaint = _NO_START.search(output) if output.count("\n") < 20 else None
    if not complaint:
        complaint = _NO_START_IN_A_LOG.search(output)
    if not complaint or _TESTS_RAN.search(output):
        return None
    return " ".join(complaint[0].split())[:200]
