"""`doctor --outside`: the base's tests as the owner runs them, held against the same in a checkout."""

import os
import tempfile
from pathlib import Path

from remit.app.starting.preflight import Line, Say
from remit.checks.command_runner import CommandResult, CommandRunner
from remit.errors import Refusal
from remit.rules.words import counted, listed, short
from remit.sandbox.base import Room
from remit.sandbox.none import NoSandbox
from remit.sandbox.process import Watch
from remit.toolchains import runners


def with_the_owners_run(runner: CommandRunner, commit: str, say: Say) -> None:
    if edits := [path for path in runner.repo.uncommitted("no") if not path.startswith(".remit/")]:
        raise Refusal(f"Your edits to {listed(edits)} would make the two runs differ.", "Commit or stash them first.")
    for suite in runner.spec.settings.project.all_suites:
        inside = runner.test(commit, suite.test)
        outside = _in_the_owners_tree(runner, commit, suite.test)
        in_checkout = inside.results.tests if inside.results else {}
        for_owner = outside.results.tests if outside.results else {}
        tests = in_checkout.keys() | for_owner.keys()
        differing = sorted(test for test in tests if in_checkout.get(test) != for_owner.get(test))
        if differing:
            lines = [
                f"  {test}: {for_owner.get(test, 'absent')} for you, {in_checkout.get(test, 'absent')} in a checkout. "
                + short(inside.reason(test) or outside.reason(test))
                for test in differing[:10]
            ]
            text = "\n".join((f"{counted(len(differing), 'test')} of `{suite.test}` ended differently", *lines))
            say(Line("Outside", runner.ledger.redactor.text(text), "problem"))
        elif inside.green != outside.green:
            text = f"`{suite.test}` {outside.ending} for you, and {inside.ending} in a checkout"
            say(Line("Outside", text, "problem"))
        else:
            same = f"the same result for each of {counted(len(tests), 'test')}" if tests else "the same exit code"
            say(Line("Outside", f"`{suite.test}` gives {same} in your own tree"))


def _in_the_owners_tree(runner: CommandRunner, commit: str, command: str) -> CommandResult:
    spec = runner.spec
    with tempfile.TemporaryDirectory() as scratch:
        reports = Path(scratch, "reports")
        reports.mkdir()
        script, env = runner.instrumented(commit, command, reports, reports)
        env = {**os.environ, **spec.settings.project.env, **env, "TMPDIR": scratch}
        if spec.environment:
            env["PATH"] = f"{spec.environment / 'bin'}{os.pathsep}{env.get('PATH', '')}"
        room = Room((), (), spec.repo.root, network=None, layers=Path(scratch))
        watch = Watch(spec.settings.limits.check_seconds)
        ran = NoSandbox().run(room, ["/usr/bin/env", "bash", "-c", script], env, b"", watch)
        results = runners.collect(ran.output, reports, str(spec.repo.root))
    return CommandResult(command=command, code=ran.code, output="", seconds=ran.seconds, results=results)
