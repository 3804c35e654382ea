"""Runs the owner's commands on commits, each in a fresh workspace, and remembers the results."""

import hashlib
import os
import shlex
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from remit import folders
from remit.checks import form
from remit.git import changes
from remit.rules.settings import Suite
from remit.rules.values import Value
from remit.sandbox import host
from remit.store.ledger import Ledger
from remit.store.redaction import SecretMissing
from remit.toolchains import linters, machine, runners
from remit.toolchains.linters import Diagnostic
from remit.toolchains.runners import Results, excerpts
from remit.workspace.claims import claim
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import Workspace, workspace

SHOWN_OUTPUT = 6000
MOST_READ_FILES = 1000
_MOST_PLACES = 10
_IS_CLEAN = "git diff --quiet HEAD"

Reuse = Literal["any", "green", "red", "none"]


class CommandResult(Value):
    command: str
    code: int | None
    """None after a time-out."""
    output: str
    seconds: float
    results: Results | None = None
    did_not_run: str | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    places: dict[str, str] = {}
    """`FILE:LINE` for the first tests that failed, where the output tells."""
    rewrites: bool = False
    """Whether tracked files differed once a lint command had run."""

    def having(self, status: str) -> set[str]:
        return {test for test, ending in self.results.tests.items() if ending == status} if self.results else set()

    def file_of(self, test: str) -> str | None:
        return self.results.files.get(test) if self.results else None

    def reason(self, test: str) -> str:
        return self.results.reasons.get(test, "") if self.results else ""

    @property
    def files(self) -> set[str]:
        """The files that hold its tests, where the runner tells."""
        return set(self.results.files.values()) if self.results else set()

    @property
    def is_whole(self) -> bool:
        """Whether every test's result is known."""
        return self.results is not None and self.results.complete

    @property
    def green(self) -> bool:
        return self.code == 0 and not self.having("fail")

    @property
    def ending(self) -> str:
        return "timed out" if self.code is None else f"exits {self.code}"


class _Asked(NamedTuple):
    command: str
    per_test: bool
    silenced: tuple[str, ...] = ()
    attempt: int = 0


_TURNS: dict[int, threading.Semaphore] = {}
"""Shared by every CommandRunner of the process, since several changes can be checked at once."""


class CommandRunner:
    def __init__(self, spec: WorkspaceSpec, ledger: Ledger) -> None:
        self._abandoned = threading.Event()
        self.spec = spec.but(cancelled=lambda: self._abandoned.is_set() or spec.cancelled())
        self.repo = spec.repo
        self.ledger = ledger
        self._known: dict[str, CommandResult] = {}
        self._seconds_allowed: dict[str, float] = {}
        """A time-out says nothing to a caller who would wait longer."""
        self._kept: dict[str, bytes] = {}
        ledger.redactor.learn_from(spec.settings.project.env)
        ledger.redactor.learn((*spec.copied_secrets, *spec.registry_secrets))
        ledger.redactor.learn(secret for server in spec.settings.mcp.values() for secret in server.secrets)
        at_once = spec.settings.limits.checks
        self.turn = _TURNS.setdefault(at_once, threading.Semaphore(at_once))

    def abandon(self) -> None:
        """Ends the commands that other threads are running, and any that they start later."""
        self._abandoned.set()

    def test(
        self,
        commit: str,
        command: str,
        *,
        reuse: Reuse = "any",
        seconds: float | None = None,
        attempt: int = 0,
        only_tests: bool = False,
    ) -> CommandResult:
        """Runs the tests, or recalls their result.

        Each `attempt` has a result of its own. With `only_tests`, the command's linters and formatters all agree.
        """
        silenced = self._judges_of_form(commit, command) if only_tests else ()
        return self._cached(commit, _Asked(command, True, silenced, attempt), reuse, seconds)

    def _judges_of_form(self, commit: str, command: str) -> tuple[str, ...]:
        return tuple(form.judges_in(command, self.spec.folder_at(commit)))

    def run(self, commit: str, command: str, *, reuse: Reuse = "any", seconds: float | None = None) -> CommandResult:
        """The command is one of the settings, whose secrets are already restored, or comes from the record."""
        settings = self.spec.settings
        configured = (*(settings.project.lint or ()), settings.destructive.dry_run, settings.destructive.backup_check)
        written = command if command in configured else self.ledger.redactor.command(command)
        return self._cached(commit, _Asked(written, False), reuse, seconds)

    def trial(self, commit: str, command: str, seconds: float) -> CommandResult:
        """Runs the tests without the command's linters, and neither stores nor shortens the result."""
        with self.turn, workspace(self.spec, commit) as space:
            return self.set_up(space, command) or self.test_in(space, command, seconds)

    def test_in(
        self, space: Workspace, command: str, seconds: float, *, first: str = "", bail: bool = False
    ) -> CommandResult:
        """A trial in the caller's checkout, after the shell lines `first`. With `bail`, pytest stops at a failure."""
        asked = _Asked(command, True, self._judges_of_form(space.commit, command))
        return self._execute(space, asked, seconds, first=first, bail=bail)

    def command_for(self, suite: Suite, commit: str, files: Sequence[str]) -> str:
        """The command for only these test files, or for the whole suite where there is none."""
        if suite.test_files and files:
            return suite.test_files.replace("{files}", shlex.join(f"./{f}" if f[0] == "-" else f for f in files))
        return runners.for_files(suite.test, partial(self.repo.read, commit), files) or suite.test

    def command_for_tests(self, suite: Suite, commit: str, outcome: CommandResult, tests: Collection[str]) -> str:
        """The command for the files that hold these tests, if they are all known."""
        files = outcome.results.files if outcome.results else {}
        return (
            self.command_for(suite, commit, sorted({files[test] for test in tests}))
            if files.keys() >= set(tests)
            else suite.test
        )

    def knows(self, question: object) -> bool:
        """Whether this has been found true in the same environment, on whichever tree."""
        return self.recall(question) is not None

    def learn(self, question: object) -> None:
        self.keep(question, b"true")

    def recall(self, question: object) -> bytes | None:
        key = self._key(question)
        return self._kept.get(key) or self.ledger.recall(key)

    def keep(self, question: object, answer: bytes, *, lasting: bool = True) -> None:
        """An answer that is not lasting is known only to this runner."""
        self._kept[key := self._key(question)] = answer
        if lasting:
            self.ledger.remember(key, answer)

    def _key(self, *identity: object) -> str:
        return self.ledger.redactor.vault.digest(ascii((*identity, *self.surroundings)))

    @property
    def surroundings(self) -> tuple[str, list[str]]:
        """All that a result depends on outside the checkout, as it was when this runner first looked."""
        return self.environment, self._readable_files

    @cached_property
    def _readable_files(self) -> list[str]:
        """A stamp of each path under `sandbox.read`. A large one is taken for a toolchain, and is not looked into."""
        stamps = []
        for name in self.spec.settings.sandbox.read:
            place = self.repo.root / Path(name).expanduser()
            files = list(islice(_sources_in(place), MOST_READ_FILES + 1))
            if len(files) <= MOST_READ_FILES:
                stamps.append(_stamp_of(files))
        return stamps

    def _cached(self, commit: str, asked: _Asked, reuse: Reuse, seconds: float | None) -> CommandResult:
        seconds = seconds or self.spec.settings.limits.check_seconds
        tree = self.repo.tree_of(commit)
        identity = (asked, self.spec.preparation(commit))
        # A command may judge only what differs from the target.
        key = self._key(tree, self.repo.tree_of(changes.base_of(self.repo, commit)), *identity)
        key_once_landed = self._key(tree, tree, *identity)
        if known := self._reusable(key, asked, reuse, seconds):
            return known
        with claim(key_once_landed, seconds, self.spec.cancelled):
            return self._reusable(key, asked, reuse, seconds) or self._run_anew(
                commit, asked, seconds, key, key_once_landed
            )

    def _reusable(self, key: str, asked: _Asked, reuse: Reuse, seconds: float) -> CommandResult | None:
        if key not in self._known and (stored := self.ledger.recall(key)):
            with suppress(SecretMissing):
                recalled = _with_names(CommandResult.model_validate_json(stored), self.ledger.redactor.unlock)
                self._known[key] = recalled.but(command=asked.command)
        known = self._known.get(key)
        if known is None or (known.code is None and self._seconds_allowed.get(key, 0) < seconds):
            return None
        return known if reuse in ("any", "green" if known.green else "red") else None

    def _run_anew(self, commit: str, asked: _Asked, seconds: float, key: str, key_once_landed: str) -> CommandResult:
        redactor = self.ledger.redactor
        self._seconds_allowed[key] = seconds
        with self.turn, workspace(self.spec, commit) as space:
            outcome = self.set_up(space, asked.command) or self._execute(space, asked, seconds)
            if space.furnishings.cold_caches and outcome.having("pass") and self.repo.contains("HEAD", commit):
                space.furnishings.keep_build_caches()
        output = runners.excerpt(redactor.text(outcome.output), SHOWN_OUTPUT)
        found = tuple(problem.but(message=redactor.text(problem.message)) for problem in outcome.diagnostics)
        outcome = self._known[key] = outcome.but(
            output=output, diagnostics=found, places=_places(outcome, redactor.text)
        )
        if outcome.code is not None and not outcome.did_not_run:
            # Names are compared with those of fresh results, so their secrets must come back.
            kept = _with_names(outcome, redactor.lock_away).but(command="")
            # Once the tree has landed it is the next base. A failure may have been about the diff, and is not kept.
            for known_as in {key, key_once_landed} if outcome.green else {key}:
                self.ledger.remember(known_as, kept.model_dump_json().encode())
        return outcome

    def set_up(self, space: Workspace, command: str) -> CommandResult | None:
        """Prepares the checkout. Returns a result only if that fails."""
        if not (failed := space.set_up()):
            return None
        return CommandResult(
            command=command, code=failed.ran.code, output=failed.ran.output, seconds=0, did_not_run=failed.why
        )

    def _execute(
        self, space: Workspace, asked: _Asked, seconds: float, *, first: str = "", bail: bool = False
    ) -> CommandResult:
        command = asked.command
        per_test = asked.per_test
        reports, inside = space.share("reports", writable=True)
        script = command
        env = {"REMIT_REPORTS": str(inside)}
        if per_test:
            script, env = self.instrumented(space.commit, command, reports, inside)
        if bail:
            script = runners.pytest.stopping_at_a_failure(script)
        ran = space.shell(first + form.silencing(asked.silenced) + script, seconds, env=env)
        return CommandResult(
            command=command,
            code=ran.code,
            output=ran.output,
            seconds=ran.seconds,
            results=runners.collect(ran.output, reports, str(space.root)) if per_test else None,
            did_not_run=runners.did_not_run(ran.code, ran.output) if ran.code else None,
            diagnostics=() if per_test else linters.diagnostics(ran.output, str(space.root)),
            rewrites=command in (self.spec.settings.project.lint or ()) and space.shell(_IS_CLEAN, seconds).code == 1,
        )

    def instrumented(self, commit: str, command: str, reports: Path, inside: Path) -> tuple[str, dict[str, str]]:
        """The command and the variables that give per-test results. `inside` is how the command sees `reports`."""
        found = runners.instrument(command, partial(self.repo.read, commit), str(inside))
        for name, text in found.files.items():
            (reports / name).write_text(text)
        own = self.spec.settings.project.env
        env = {name: f"{own.get(name, '')} {value}".strip() for name, value in found.env.items()}
        return found.command, {"REMIT_REPORTS": str(inside), **env}

    @cached_property
    def environment(self) -> str:
        """What a result depends on beside the tree and the command. Installing a package touches its folder."""
        spec = self.spec
        settings = self.spec.settings
        places = [spec.repo.root / path for path in (*spec.dependency_folders, *spec.copies)]
        places += [folder for place in (*places, *spec.environments) for folder in place.glob("lib/*/site-p*")]
        places += host.search_path(os.environ)
        stamps = []
        for place in places:
            with suppress(OSError):
                stamps.append((str(place), place.stat().st_mtime_ns))
        copied = [_stamp_of(_sources_in(spec.repo.root / path)) for path in spec.copies]
        variables = machine.variables(os.environ, network=False)
        project = settings.project
        given = (project.setup, project.env, project.services, project.withhold, settings.sandbox, spec.tool_settings)
        submodules = spec.initialised_submodules
        return repr((submodules, stamps, copied, variables, given, spec.neighbour_stamps, project.decrypt))


def _sources_in(place: Path) -> Iterator[folders.File]:
    return folders.files_in(place, is_skipped=lambda name: name == "__pycache__")


def _stamp_of(files: Iterable[folders.File]) -> str:
    """Editing a file does not touch its folder, so each file's own time counts."""
    return hashlib.sha256(ascii([(str(file.path), file.edited_ns) for file in files]).encode()).hexdigest()


def _places(outcome: CommandResult, redacted: Callable[[str], str]) -> dict[str, str]:
    """`FILE:LINE` of the first failures: one for each test function, unless its name holds a secret."""
    files = outcome.results.files if outcome.results else {}
    failed = [test for test in sorted(outcome.having("fail"), reverse=True) if test in files and redacted(test) == test]
    firsts = sorted({test.partition("[")[0]: test for test in failed}.values())[:_MOST_PLACES]
    return excerpts.places(outcome.output, {test: files[test] for test in firsts}) if firsts else {}


def _with_names(outcome: CommandResult, change: Callable[[str], str]) -> CommandResult:
    """Applies a change to the names of the tests and of their files, and to their reasons."""
    if outcome.results is None:
        return outcome
    tests = {change(test): status for test, status in outcome.results.tests.items()}
    files = {change(test): change(file) for test, file in outcome.results.files.items()}
    reasons = {change(test): change(reason) for test, reason in outcome.results.reasons.items()}
    return outcome.but(results=outcome.results.but(tests=tests, files=files, reasons=reasons))
