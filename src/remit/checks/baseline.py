"""Checks that the base's tests give in a checkout the results that they give the owner. If not, nothing is spent."""

import json
import re
from collections.abc import Iterator

from remit.checks import causes, failures
from remit.checks.causes import Cause, Finding
from remit.checks.command_runner import CommandResult, CommandRunner
from remit.errors import UnsoundTests
from remit.git import extras
from remit.git.repo import printable
from remit.rules import paths
from remit.rules.settings import Suite
from remit.rules.words import counted, listed
from remit.sandbox import relay
from remit.toolchains import manifests
from remit.toolchains.python.environments import normal

IN_CONFIG = "in .remit/config.toml (remit init writes one)"

_MISSING_MODULE = re.compile(r"ModuleNotFoundError: .*|.*Cannot find (?:module|package) .*")
_MISSING_PYTHON_MODULE = re.compile(r"(?:No module named|could not import) '(\w+)")
_NO_NETWORK = re.compile(
    r"Temporary failure in name resolution|Name or service not known|Network is unreachable|\bENOTFOUND\b|EAI_AGAIN"
    r"|no such host|UnknownHostException|\bno (?:internet|network)|(?:internet|network)\D{0,20}(?:not |un)available",
    re.I,
)
_NO_SERVICE = re.compile(r"Connection refused|ECONNREFUSED", re.I)


def test_base(runner: CommandRunner, commit: str, *, may_be_red: bool) -> Iterator[CommandResult]:
    """Each suite's outcome, then each lint command's. A red base is allowed; one that cannot run is not."""
    project = runner.spec.settings.project
    for suite in project.all_suites:
        outcome = runner.test(commit, suite.test, reuse="green")
        require_what_the_owner_has(runner, suite, commit)
        if not may_be_red or outcome.did_not_run or outcome.code is None:
            require_it_ran(outcome, "If the missing module is what you are asking for, add --red-base.")
        yield outcome
    for command in project.lint or ():
        outcome = runner.run(commit, command, reuse="green")
        require_it_ran(outcome)
        yield outcome


def cannot_start(outcome: CommandResult) -> str | None:
    missing = None if outcome.green or outcome.having("pass") else _MISSING_MODULE.search(outcome.output)
    return outcome.did_not_run or (missing[0].strip() if missing else None)


def require_it_ran(outcome: CommandResult, if_intended: str = "") -> None:
    if outcome.code is None:
        raise UnsoundTests(
            f"`{outcome.command}` timed out on the base.", f"Raise check_seconds under [limits] {IN_CONFIG}."
        )
    if why := cannot_start(outcome):
        shown = [line for line in outcome.output.strip().splitlines() if not line.startswith("Traceback")]
        excerpt = "\n".join(f"  | {line}" for line in shown[:15])
        raise UnsoundTests(
            f"`{outcome.command}` does not run in a fresh checkout: {why}\n{excerpt}",
            f"Install what it needs, or mend it {IN_CONFIG}: under [project], test is the command, "
            "setup prepares a checkout and copy brings ignored files; read under [sandbox] shows more folders."
            + (f"\n{if_intended}" if if_intended and not outcome.did_not_run else ""),
        )


def require_what_the_owner_has(runner: CommandRunner, suite: Suite, commit: str) -> None:
    """A test that only Remit keeps from running must never excuse a change."""
    base = runner.test(commit, suite.test)
    if base.code is None:
        return
    silent = (base.having("skip") | base.having("fail")) - failures.on_the_base(runner, suite, commit).flaky
    if silent or not base.green:
        _require_the_services(runner)
        _require_the_submodules(runner, commit)
    finding = causes.find(runner, suite, commit, base, silent) or _for_want_of_a_network(runner, base, silent)
    if finding:
        settings = " and ".join(cause.setting for cause in finding.causes)
        withheld = ", ".join(f'"{cause.name}"' for cause in finding.causes)
        lacks = f"A checkout lacks {' and '.join(cause.text for cause in finding.causes)}."
        if not finding.tests:
            raise UnsoundTests(f"{lacks} Without that, the tests do not run.", f"Set {settings} {IN_CONFIG}.")
        raise UnsoundTests(
            f"{lacks} Without that, these fail or do not run, and would miss a break: {listed(finding.tests, 3)}.",
            f"Set {settings} {IN_CONFIG}.\n"
            f"To go on without those tests, as a caveat, set withhold = [{withheld}] under [project].",
        )
    _require_a_python_environment(runner, commit, base, silent)


def _require_the_services(runner: CommandRunner) -> None:
    for port in runner.spec.settings.project.services:
        try:
            relay.connect(port).close()
        except OSError:
            raise UnsoundTests(
                f"Nothing listens on port {port} of this machine, and some tests fail or are skipped.",
                "Start that service, or take it out of services under [project].",
            ) from None


def _require_the_submodules(runner: CommandRunner, commit: str) -> None:
    withheld = runner.spec.settings.project.withhold
    if not runner.repo.read(commit, ".gitmodules"):
        return
    for path in extras.gitlinks(runner.repo, commit):
        if not extras.is_initialised(runner.repo, path) and not paths.covers(withheld, path):
            raise UnsoundTests(
                f"The submodule {printable(path)} is not here, and some tests fail or are skipped.",
                f'{extras.GET_SUBMODULES}\nTo go on without it, set withhold = ["{printable(path)}"] under [project].',
            )


def _for_want_of_a_network(runner: CommandRunner, base: CommandResult, silent: set[str]) -> Finding | None:
    """Finds tests whose messages say that they lack a network. That cannot be tried without granting it."""
    spec = runner.spec
    if spec.settings.sandbox.check_network or not spec.sandbox.confines or "network" in spec.settings.project.withhold:
        return None
    signs = (_NO_NETWORK,) if spec.sandbox.isolates else (_NO_NETWORK, _NO_SERVICE)
    tests = {test for test in silent if any(sign.search(base.reason(test)) for sign in signs)}
    return Finding([Cause("network", "network")], tests) if tests else None


def _require_a_python_environment(runner: CommandRunner, commit: str, base: CommandResult, silent: set[str]) -> None:
    """Refuses if tests lack a dependency, and the owner may have it in an environment that Remit missed."""
    if runner.spec.environment or runner.spec.settings.project.setup:
        return
    lacking = _missing_dependencies(runner, commit, base, silent)
    if not lacking:
        return
    modules = sorted(set(lacking.values()))
    withhold = json.dumps(modules, ensure_ascii=False)
    raise UnsoundTests(
        f"Remit found no Python environment for this project, and the Python on your PATH lacks {listed(modules)}. "
        f"So {counted(len(lacking), 'test')} cannot run, and would miss a break: {listed(lacking, 3)}.",
        "Activate the environment in which you run the tests, or make one as .venv and install the project there.\n"
        f"To go on without those tests, as a caveat, set withhold = {withhold} under [project] {IN_CONFIG}.",
    )


def _missing_dependencies(runner: CommandRunner, commit: str, base: CommandResult, silent: set[str]) -> dict[str, str]:
    """Maps each test that lacks a Python dependency, which the owner has not withheld, to that module."""
    missing = {}
    for test in silent:
        if error := _MISSING_PYTHON_MODULE.search(base.reason(test)):
            missing[test] = error[1]
    if not missing:
        return {}
    folder = runner.spec.folder_at(commit)
    own_modules: set[str] = set()
    declared: set[str] = set()
    for file in folder.files:
        own_modules.update(part.removesuffix(".py") for part in file.split("/"))
        if manifests.is_manifest(file):
            declared.update(manifests.declared(file, folder.text(file)))

    def is_a_dependency(test: str, module: str) -> bool:
        if normal(module) in declared:
            return True
        return bool(declared) and test in base.having("fail") and module not in own_modules

    withheld = runner.spec.settings.project.withhold
    return {
        test: module for test, module in missing.items() if is_a_dependency(test, module) and module not in withheld
    }
