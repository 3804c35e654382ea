"""Runs the owner's commands on commits, each in a fresh workspace, and remembers the results."""

import os
import shlex
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Literal

from remit.rules.settings import Suite
from remit.rules.values import Value
from remit.sandbox import host
from remit.store.ledger import Ledger
from remit.store.redaction import SecretMissing
from remit.toolchains import linters, runners
from remit.toolchains.linters import Diagnostic
from remit.toolchains.runners import Results
from remit.workspace.site import Site
from remit.workspace.workspace import Workspace, workspace

SHOWN_OUTPUT = 6000

Reuse = Literal["any", "green", "red", "none"]


class Outcome(Value):
    command: str
    code: int | None
    """None after a time-out."""
    output: str
    seconds: float
    results: Results | None = None
    did_not_run: str | None = None
    diagnostics: tuple[Diagnostic, ...] = ()

    def having(self, status: str) -> set[str]:
        return {test for test, its in self.results.tests.items() if its == status} if self.results else set()

    @property
    def green(self) -> bool:
        return self.code == 0 and not self.having("fail")

    @property
    def ending(self) -> str:
        return "timed out" if self.code is None else f"exits {self.code}"


_TURNS: dict[int, threading.Semaphore] = {}
"""Shared by every Bench of the process, since several changes can be checked at once."""


class Bench:
    def __init__(self, site: Site, ledger: Ledger) -> None:
        self.site, self.repo, self.ledger = site, site.repo, ledger
        self._known: dict[str, Outcome] = {}
        ledger.redactor.learn_from({**site.settings.project.env, **site.copied_variables})
        at_once = site.settings.limits.checks
        self._turn = _TURNS.setdefault(at_once, threading.Semaphore(at_once))

    def test(self, commit: str, command: str, *, reuse: Reuse = "any", seconds: float | None = None) -> Outcome:
        return self._cached(commit, command, True, reuse, seconds)

    def run(self, commit: str, command: str, *, reuse: Reuse = "any") -> Outcome:
        """The command is one of the settings, whose secrets are already restored, or comes from the record."""
        settings = self.site.settings
        configured = (*settings.project.lint, settings.destructive.dry_run, settings.destructive.backup_check)
        written = command if command in configured else self.ledger.redactor.command(command)
        return self._cached(commit, written, False, reuse, None)

    def trial(
        self, commit: str, command: str, files: Mapping[str, bytes], seconds: float, deadline: float
    ) -> Outcome | None:
        """Tests a commit with some of its files overwritten. Nothing is stored, so the output is not shortened.

        None if the deadline, on the monotonic clock, came before the end.
        """
        with self._turn:
            if time.monotonic() >= deadline:
                return None
            with workspace(self.site, commit) as space:
                for path, content in files.items():
                    (space.checkout / path).write_bytes(content)
                if failed := self._set_up(space, command):
                    return failed
                allowed = min(seconds, deadline - time.monotonic())
                outcome = self._execute(space, command, True, allowed)
                return None if outcome.code is None and allowed < seconds else outcome

    def command_for(self, suite: Suite, commit: str, files: Sequence[str]) -> str:
        """The command for only these test files, or for the whole suite where there is none."""
        if suite.test_files and files:
            return suite.test_files.replace("{files}", shlex.join(f"./{f}" if f[0] == "-" else f for f in files))
        return runners.for_files(suite.test, partial(self.repo.read, commit), files) or suite.test

    def _cached(self, commit: str, command: str, per_test: bool, reuse: Reuse, seconds: float | None) -> Outcome:
        identity = repr((self.repo.tree_of(commit), command, per_test, self.environment))
        redactor = self.ledger.redactor
        key = redactor.vault.digest(identity)
        if key not in self._known and (stored := self.ledger.recall(key)):
            with suppress(SecretMissing):
                recalled = _with_names(Outcome.model_validate_json(stored), redactor.unlock)
                self._known[key] = recalled.but(command=command)
        if key in self._known and reuse in ("any", "green" if self._known[key].green else "red"):
            return self._known[key]
        with self._turn, workspace(self.site, commit) as space:
            seconds = seconds or self.site.settings.limits.check_seconds
            outcome = self._set_up(space, command) or self._execute(space, command, per_test, seconds)
        output = redactor.text(outcome.output[-2 * SHOWN_OUTPUT :])[-SHOWN_OUTPUT:]
        found = tuple(one.but(message=redactor.text(one.message)) for one in outcome.diagnostics)
        outcome = self._known[key] = outcome.but(output=output, diagnostics=found)
        if outcome.code is not None and not outcome.did_not_run:
            # Names are compared with those of fresh results, so their secrets must come back.
            kept = _with_names(outcome, redactor.lock_away).but(command="")
            self.ledger.remember(key, kept.model_dump_json().encode())
        return outcome

    def _set_up(self, space: Workspace, command: str) -> Outcome | None:
        """Only a failure has an outcome."""
        if not (failed := space.set_up()):
            return None
        why = f"the setup command `{self.site.setup_for(space.commit)}` failed"
        return Outcome(command=command, code=failed.code, output=failed.output, seconds=0, did_not_run=why)

    def _execute(self, space: Workspace, command: str, per_test: bool, seconds: float) -> Outcome:
        reports, inside = space.share("reports", writable=True)
        script, env = command, {"REMIT_REPORTS": str(inside)}
        if per_test:
            instrumented = runners.instrument(command, partial(self.repo.read, space.commit), str(inside))
            script = instrumented.command
            for name, text in instrumented.files.items():
                (reports / name).write_text(text)
            own = self.site.settings.project.env
            env |= {name: f"{own.get(name, '')} {value}".strip() for name, value in instrumented.env.items()}
        ran = space.shell(script, seconds, env=env)
        return Outcome(
            command=command,
            code=ran.code,
            output=ran.output,
            seconds=ran.seconds,
            results=runners.collect(ran.output, reports, str(space.root)) if per_test else None,
            did_not_run=runners.did_not_run(ran.code, ran.output) if ran.code else None,
            diagnostics=() if per_test else linters.diagnostics(ran.output, str(space.root)),
        )

    @cached_property
    def environment(self) -> str:
        """What a result depends on beside the tree and the command. Installing a package touches its folder."""
        site, settings = self.site, self.site.settings
        places = [site.repo.root / path for path in (*site.dependency_folders, *site.copies)]
        places += [folder for place in (*places, site.environment) if place for folder in place.glob("lib/*/site-p*")]
        places += host.search_path(os.environ)
        stamps = [(str(place), place.stat().st_mtime_ns) for place in places if place.exists()]
        variables = host.variables(os.environ, network=False)
        return repr((stamps, variables, settings.project.setup, settings.project.env, settings.sandbox, site.tags))


def _with_names(outcome: Outcome, change: Callable[[str], str]) -> Outcome:
    """Applies a change to the names of the tests and of their files."""
    if outcome.results is None:
        return outcome
    tests = {change(test): status for test, status in outcome.results.tests.items()}
    files = {change(test): change(file) for test, file in outcome.results.files.items()}
    return outcome.but(results=outcome.results.but(tests=tests, files=files))
