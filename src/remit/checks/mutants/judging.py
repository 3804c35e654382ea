"""Which tests a mutant meets, and what their outcome says about it."""

import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from remit.checks.command_runner import CommandResult
from remit.checks.mutants import reach
from remit.checks.mutants.checkout import SharedCheckout
from remit.checks.mutants.making import Mutant
from remit.checks.subject import Subject
from remit.git import lines
from remit.git.repo import printable
from remit.rules import paths
from remit.rules.settings import Suite
from remit.rules.words import listed
from remit.toolchains import runners, syntax

Fate = Literal["killed", "survived", "survived all", "invalid", "not run"]
"""A mutant that only `survived` has not met the whole suite."""

_SLOWDOWN = 3
_GRACE_SECONDS = 5
_CHEAP_SHARE = 0.1
"""Of the budget: the longest run of the whole suite that each survivor may cost."""
_TRACING_SHARE = 0.3
"""Of the budget: the longest run of the whole suite that is worth it once, to learn which tests reach each line."""
_UNCOMPILED = re.compile(r"^FAIL\t\S+ \[(?:build|setup) failed\]|could not compile `|\bTS\d{4,5}: ", re.M)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass
class Round:
    """Some tests, with their run on the unmutated code, against which their runs on a mutant are held."""

    unmutated: CommandResult
    reached_by: dict[reach.Place, frozenset[str]] | None = None
    """The tests that run each line, where the runner can tell. None until that has been asked."""

    def tests_reaching(self, mutant: Mutant) -> frozenset[str] | None:
        return (self.reached_by or {}).get((mutant.path, mutant.line))


@dataclass
class Jury:
    """The tests of one suite."""

    subject: Subject
    suite: Suite
    marks: reach.Marks
    whole: Round
    nearest: Round | None = None
    nearest_files: tuple[str, ...] = ()
    _controls: dict[tuple[str, ...], bool] = field(default_factory=dict)
    _tracing: threading.Lock = field(default_factory=threading.Lock)

    def covers(self, path: str) -> bool:
        return not self.suite.paths or paths.covers(self.suite.paths, path)

    @property
    def first(self) -> Round:
        return self.nearest or self.whole

    @property
    def name(self) -> str:
        if self.nearest is None:
            return f"`{self.suite.test}`"
        files = listed([*map(printable, self.nearest_files)], 3)
        return f"{files}, then the whole suite" if self._is_cheap(_CHEAP_SHARE) or self.whole.reached_by else files

    def _is_cheap(self, share: float) -> bool:
        return self.whole.unmutated.seconds <= share * self.subject.runner.spec.settings.limits.mutant_seconds

    def command_for(self, tests: Sequence[str]) -> str | None:
        read = partial(self.subject.runner.repo.read, self.subject.change.head)
        return runners.for_tests(self.suite.test, read, tests)

    @property
    def can_trace(self) -> bool:
        return bool(self.marks.files) and self.command_for(sorted(self.whole.unmutated.having("pass"))[:1]) is not None

    def traced(self, checkout: SharedCheckout, command: str) -> Round | None:
        """Runs the marked source to learn which tests reach each line. None if the marks changed a result."""
        outcome = checkout.test(command, self.marks.files, _limit(self.whole.unmutated))
        if outcome is None or not outcome.is_whole or not _usable(outcome):
            return None
        if outcome.having("fail") - self.whole.unmutated.having("fail"):
            return None
        return Round(outcome, self.marks.tests_by_place(checkout.notes, outcome))

    def _trace_the_whole_suite(self, checkout: SharedCheckout) -> None:
        with self._tracing:
            if self.whole.reached_by is None:
                is_worth_it = self.can_trace and self._is_cheap(_TRACING_SHARE)
                traced = self.traced(checkout, self.suite.test) if is_worth_it else None
                self.whole.reached_by = traced.reached_by if traced else {}

    def try_first(self, checkout: SharedCheckout, mutant: Mutant) -> Fate:
        if self.nearest is None:
            self._trace_the_whole_suite(checkout)
        return self._try(checkout, mutant, self.first, self.first.tests_reaching(mutant))

    def confirm(self, checkout: SharedCheckout, mutant: Mutant) -> Fate:
        """A mutant that has survived the nearest tests meets the others, if that can be afforded."""
        if self.nearest is None:
            return "survived"
        self._trace_the_whole_suite(checkout)
        tests = self.whole.tests_reaching(mutant)
        if tests is None and not self._is_cheap(_CHEAP_SHARE):
            return "not run"
        already_met = set(map(reach.function_of, self.nearest.unmutated.having("pass")))
        return self._try(checkout, mutant, self.whole, None if tests is None else tests - already_met)

    def _try(self, checkout: SharedCheckout, mutant: Mutant, round: Round, tests: frozenset[str] | None) -> Fate:
        """Runs the mutant against only these tests, if they are known and can be run by themselves."""
        files = {mutant.path: mutant.text.encode()}
        unmutated = round.unmutated
        if tests is not None and not tests:
            return "survived"
        if tests and (command := self.command_for(sorted(tests))):
            outcome = checkout.test(command, files, _limit(unmutated), bail=True)
            if outcome is None:
                return "not run"
            if outcome.green and outcome.having("pass"):
                return "survived"
            killers = set(map(reach.function_of, outcome.having("fail"))) & tests
            up_to_the_killer = tuple(test for test in sorted(tests) if killers and test <= max(killers))
            if outcome.code is None or (killers and self._pass_unmutated(checkout, up_to_the_killer)):
                return "killed"
        if time.monotonic() + unmutated.seconds > checkout.deadline:
            return "not run"
        # Among tests that are red anyway, the first failure would say nothing.
        outcome = checkout.test(unmutated.command, files, _limit(unmutated), bail=unmutated.green)
        return _verdict(outcome, unmutated)

    def _pass_unmutated(self, checkout: SharedCheckout, tests: tuple[str, ...]) -> bool:
        """A test that depends on one that was left out would seem to kill every mutant."""
        if tests not in self._controls:
            outcome = checkout.test(self.command_for(tests) or "false", {}, _limit(self.whole.unmutated))
            self._controls[tests] = bool(outcome and outcome.having("pass") and not outcome.having("fail"))
        return self._controls[tests]


def jury(subject: Subject, suite: Suite, mutants: Sequence[Mutant], checkout: SharedCheckout) -> Jury | None:
    """Prepares a suite's tests to judge mutants. None if its results at the head are no ground for comparison."""
    runner = subject.runner
    head = subject.change.head
    sources = list(checkout.originals)
    whole = runner.test(head, suite.test)
    if not _usable(whole) or _judges_form(whole, checkout):
        return None
    found = Jury(subject, suite, reach.Marks(mutants), Round(whole))
    files = _nearest_tests(subject, suite, whole, sources)
    command = runner.command_for(suite, head, files)
    if command == suite.test:
        return found
    nearest = found.traced(checkout, command) if found.can_trace else None
    if nearest is None and (few := checkout.test(command, {}, _limit(whole))) and _usable(few):
        nearest = Round(few, {})
    if nearest:
        found.nearest = nearest
        found.nearest_files = tuple(files)
    return found


def _judges_form(whole: CommandResult, checkout: SharedCheckout) -> bool:
    """A command with several steps may hold a formatter that Remit does not know, which would kill every mutant."""
    if whole.is_whole and not re.search(r"&&|\b(?:npm|pnpm|yarn|make|just)\b", whole.command):
        return False
    untidy = {path: text + b"\n   \n\n\n" for path, text in checkout.originals.items()}
    outcome = checkout.test(whole.command, untidy, _limit(whole))
    if outcome is None or outcome.green or not whole.green:
        return False
    all_tests_pass = bool(whole.having("pass")) and outcome.having("pass") >= whole.having("pass")
    return not all_tests_pass


def _usable(outcome: CommandResult) -> bool:
    if outcome.code is None or outcome.did_not_run:
        return False
    if outcome.results is None:
        return outcome.green
    return bool(outcome.having("pass")) and (outcome.green or outcome.results.complete)


def _nearest_tests(subject: Subject, suite: Suite, whole: CommandResult, sources: Sequence[str]) -> list[str]:
    """The changed test files, or else those that are named after a changed source file."""
    runnable = whole.files
    changed = [edit.path for edit in subject.edits if lines.is_file(edit.new_mode) and paths.is_test(edit.path)]
    if not runnable:
        ours = [path for path in changed if not suite.paths or paths.covers(suite.paths, path)]
        return [path for path in ours if syntax.language_of(path)]
    stems = set(map(paths.bare_name, sources))
    namesakes = sorted(path for path in runnable if paths.is_test(path) and paths.bare_name(path) in stems)
    return [path for path in changed if path in runnable] or namesakes


def fate(mutant: Mutant, juries: Sequence[Jury], checkout: SharedCheckout) -> Fate:
    ours = [jury for jury in juries if jury.covers(mutant.path)]
    if not ours or time.monotonic() >= checkout.deadline:
        return "not run"
    if not mutant.parses:
        return "invalid"
    for jury in ours:
        if (found := jury.try_first(checkout, mutant)) != "survived":
            return found
    has_met_all = True
    for jury in ours:
        found = jury.confirm(checkout, mutant)
        if found in ("killed", "invalid"):
            return found
        has_met_all = has_met_all and found == "survived"
    return "survived all" if has_met_all else "survived"


def _limit(unmutated: CommandResult) -> float:
    return _SLOWDOWN * unmutated.seconds + _GRACE_SECONDS


def _verdict(outcome: CommandResult | None, unmutated: CommandResult) -> Fate:
    if outcome is None:
        return "not run"
    if outcome.did_not_run or (not outcome.green and _compile_errors(outcome) > _compile_errors(unmutated)):
        return "invalid"
    if outcome.code is None or outcome.having("fail") - unmutated.having("fail"):
        return "killed"
    # Something before or after the runner has objected, and no test.
    if unmutated.is_whole and not outcome.green and outcome.having("pass") >= unmutated.having("pass"):
        return "survived"
    if unmutated.green:
        return "survived" if outcome.green else "killed"
    return "survived" if outcome.results and outcome.results.complete else "killed"


def _compile_errors(outcome: CommandResult) -> int:
    return len(_UNCOMPILED.findall(_COLOUR.sub("", outcome.output)))
