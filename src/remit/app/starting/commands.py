"""Fills in the test and lint commands that the owner has not configured."""

from collections.abc import Iterable

from remit.checks import baseline
from remit.checks.command_runner import CommandResult, CommandRunner
from remit.rules import paths
from remit.rules.settings import Suite
from remit.store.ledger import Ledger
from remit.toolchains import detection
from remit.toolchains.base import Command
from remit.toolchains.detection import FoundSuite
from remit.workspace.spec import WorkspaceSpec

# In the git configuration, which no seat can write and which leaves the working tree clean.
TRUSTED_TEST = "remit.test"
TRUSTED_SETUP = "remit.setup"

TRIAL_SECONDS = 60


def filled_in(spec: WorkspaceSpec, commit: str, ledger: Ledger | None, head: str | None = None) -> WorkspaceSpec:
    """The spec with its test and lint commands filled in.

    With a ledger, commands are tried where there is a choice. `head` is a change that may bring the first tests.
    """
    spec = _with_tests(spec, commit, ledger)
    if head and spec.settings.project.test is None and not spec.settings.project.suites:
        spec = _with_tests(spec, head, ledger)
    return _with_lint(spec, commit, ledger)


def _with_tests(spec: WorkspaceSpec, commit: str, ledger: Ledger | None) -> WorkspaceSpec:
    project = spec.settings.project
    repo = spec.repo
    if project.test is not None or project.suites:
        return spec
    if trusted := repo.config(TRUSTED_TEST):
        setup = project.setup or repo.config(TRUSTED_SETUP) or None
        command = Command(trusted, f"{TRUSTED_TEST} in git's configuration")
        return _with_commands(spec, [command], test=trusted, setup=setup)
    detected = detection.suites(spec.folder_at(commit), spec.owner, spec.environment)
    chosen = [_working_command(suite, spec, commit, ledger) for suite in detected.suites]
    spec = spec.but(
        left_out=tuple(f"the tests of {name}, which you have not installed" for name in detected.not_installed)
    )
    if len(chosen) == 1:
        return _with_commands(spec, chosen, test=chosen[0].text)
    suites = (
        Suite(test=command.text, paths=suite.paths) for command, suite in zip(chosen, detected.suites, strict=True)
    )
    return _with_commands(spec, chosen, suites=tuple(suites))


def _working_command(suite: FoundSuite, spec: WorkspaceSpec, commit: str, ledger: Ledger | None) -> Command:
    """The suite's first command that works here. What CI runs may need programs that the owner has not installed.

    A command that is still going when the trial ends is taken to work.
    """
    if ledger is None or len(suite.commands) == 1:
        return suite.commands[0]
    runner = CommandRunner(spec, ledger)
    for index, command in enumerate(suite.commands):
        trial = runner.test(commit, command.text, seconds=TRIAL_SECONDS)
        if trial.having("pass"):
            return _command_that_passes_more(suite.commands[index + 1 :], trial, runner, commit) or command
        if trial.code is None or (trial.green and trial.results is None):
            return command
    started = (command for command in suite.commands if not baseline.cannot_start(runner.test(commit, command.text)))
    return next(started, suite.commands[0])


def _command_that_passes_more(
    alternatives: list[Command], first: CommandResult, runner: CommandRunner, commit: str
) -> Command | None:
    """Another command that passes more tests than the first. The documented one may leave some out, or fail some."""
    if first.green and not _leaves_tests_out(first, runner.repo.files(commit)):
        return None
    for command in alternatives:
        trial = runner.test(commit, command.text, seconds=min(3 * first.seconds + 15, TRIAL_SECONDS))
        is_no_worse = trial.green or (trial.is_whole and trial.having("fail") <= first.having("fail"))
        if is_no_worse and trial.having("pass") > first.having("pass"):
            return command
    return None


def _leaves_tests_out(trial: CommandResult, files: Iterable[str]) -> bool:
    ran = set(trial.results.files.values()) if trial.results else set()
    if not any(file.endswith(".py") for file in ran):
        return False
    if " deselected" in trial.output:
        return True
    return any(paths.matches(file, ("test_*.py", "*_test.py")) for file in files if file not in ran)


def _with_lint(spec: WorkspaceSpec, commit: str, ledger: Ledger | None) -> WorkspaceSpec:
    if spec.settings.project.lint is not None:
        return spec
    linters = list(detection.lint(spec.folder_at(commit), spec.owner, spec.environment))
    if ledger and linters:
        runner = CommandRunner(_with_commands(spec, [], lint=tuple(command.text for command in linters)), ledger)
        results = {command: runner.run(commit, command.text) for command in linters}
        linters = [command for command, result in results.items() if result.green or result.diagnostics]
        broken = [f"`{command.text}`, which does not work on the base" for command in results if command not in linters]
        spec = spec.but(left_out=(*spec.left_out, *broken))
    return _with_commands(spec, linters, lint=tuple(command.text for command in linters))


def _with_commands(spec: WorkspaceSpec, commands: list[Command], **keys: object) -> WorkspaceSpec:
    settings = spec.settings.but(project=spec.settings.project.but(**keys))
    return spec.but(settings=settings, sources={**spec.sources, **dict(commands)})
