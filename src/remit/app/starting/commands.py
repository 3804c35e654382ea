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
TRUSTED_TEST, TRUSTED_SETUP = "remit.test", "remit.setup"

TRIAL_SECONDS = 60


def filled_in(spec: WorkspaceSpec, commit: str, ledger: Ledger | None, head: str | None = None) -> WorkspaceSpec:
    """With a ledger, commands are tried where there is a choice. `head` is a change that may bring the first tests."""
    spec = _with_tests(spec, commit, ledger)
    if head and spec.settings.project.test is None and not spec.settings.project.suites:
        spec = _with_tests(spec, head, ledger)
    return _with_lint(spec, commit, ledger)


def _with_tests(spec: WorkspaceSpec, commit: str, ledger: Ledger | None) -> WorkspaceSpec:
    project, repo = spec.settings.project, spec.repo
    if project.test is not None or project.suites:
        return spec
    if trusted := repo.config(TRUSTED_TEST):
        setup = project.setup or repo.config(TRUSTED_SETUP) or None
        return _but(spec, [Command(trusted, f"{TRUSTED_TEST} in git's configuration")], test=trusted, setup=setup)
    found = detection.suites(spec.folder_at(commit), spec.owner, spec.environment)
    chosen = [_one_that_runs(suite, spec, commit, ledger) for suite in found.suites]
    spec = spec.but(
        left_out=tuple(f"the tests of {name}, which you have not installed" for name in found.not_installed)
    )
    if len(chosen) == 1:
        return _but(spec, chosen, test=chosen[0].text)
    suites = (Suite(test=command.text, paths=suite.paths) for command, suite in zip(chosen, found.suites, strict=True))
    return _but(spec, chosen, suites=tuple(suites))


def _one_that_runs(suite: FoundSuite, spec: WorkspaceSpec, commit: str, ledger: Ledger | None) -> Command:
    """What CI runs may need what the owner has not installed. One that is still going after a minute has started."""
    if ledger is None or len(suite.commands) == 1:
        return suite.commands[0]
    runner = CommandRunner(spec, ledger)
    for index, command in enumerate(suite.commands):
        outcome = runner.test(commit, command.text, seconds=TRIAL_SECONDS)
        if outcome.having("pass"):
            return _one_that_shows_more(suite.commands[index + 1 :], outcome, runner, commit) or command
        if outcome.code is None or (outcome.green and outcome.results is None):
            return command
    started = (one for one in suite.commands if not baseline.cannot_start(runner.test(commit, one.text)))
    return next(started, suite.commands[0])


def _one_that_shows_more(
    others: list[Command], first: CommandResult, runner: CommandRunner, commit: str
) -> Command | None:
    """What is written down may run only some of the tests, or make some fail that pass when the owner runs them."""
    if first.green and not _leaves_tests_out(first, runner.repo.files(commit)):
        return None
    for command in others:
        outcome = runner.test(commit, command.text, seconds=min(3 * first.seconds + 15, TRIAL_SECONDS))
        is_no_worse = outcome.green or (outcome.is_whole and outcome.having("fail") <= first.having("fail"))
        if is_no_worse and outcome.having("pass") > first.having("pass"):
            return command
    return None


def _leaves_tests_out(outcome: CommandResult, files: Iterable[str]) -> bool:
    ran = set(outcome.results.files.values()) if outcome.results else set()
    if not any(file.endswith(".py") for file in ran):
        return False
    return " deselected" in outcome.output or any(
        paths.matches(file, ("test_*.py", "*_test.py")) for file in files if file not in ran
    )


def _with_lint(spec: WorkspaceSpec, commit: str, ledger: Ledger | None) -> WorkspaceSpec:
    if spec.settings.project.lint is not None:
        return spec
    found = list(detection.lint(spec.folder_at(commit), spec.owner, spec.environment))
    if ledger and found:
        runner = CommandRunner(_but(spec, [], lint=tuple(command.text for command in found)), ledger)
        outcomes = {command: runner.run(commit, command.text) for command in found}
        found = [command for command, outcome in outcomes.items() if outcome.green or outcome.diagnostics]
        broken = [f"`{command.text}`, which does not work on the base" for command in outcomes if command not in found]
        spec = spec.but(left_out=(*spec.left_out, *broken))
    return _but(spec, found, lint=tuple(command.text for command in found))


def _but(spec: WorkspaceSpec, commands: list[Command], **keys: object) -> WorkspaceSpec:
    settings = spec.settings.but(project=spec.settings.project.but(**keys))
    return spec.but(settings=settings, sources={**spec.sources, **dict(commands)})
