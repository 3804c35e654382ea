"""Which tests a mutant meets, and what their outcome says about it."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from remit.checks.bench import Outcome
from remit.checks.mutants.making import Mutant
from remit.checks.subject import Subject
from remit.git import lines
from remit.git.repo import printable
from remit.rules import paths
from remit.rules.settings import Suite
from remit.rules.words import listed
from remit.toolchains import syntax

Fate = Literal["killed", "survived", "survived all", "invalid", "not run"]
"""A mutant that only `survived` has not met the whole suite."""

_SLOWDOWN, _GRACE_SECONDS = 3, 5
_CHEAP_SHARE = 0.1
_UNCOMPILED = re.compile(r"^FAIL\t\S+ \[(?:build|setup) failed\]|could not compile `|\bTS\d{4,5}: ", re.M)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class Jury:
    """The unmutated runs of one suite, against which its runs on a mutant are held."""

    suite: Suite
    first: Outcome
    files: tuple[str, ...] = ()
    """The test files of the first run, unless that is the whole suite."""
    confirming: Outcome | None = None

    def covers(self, path: str) -> bool:
        return not self.suite.paths or paths.covers(self.suite.paths, path)

    @property
    def name(self) -> str:
        return listed([*map(printable, self.files)], 3) or f"`{self.suite.test}`"


def jury(subject: Subject, suite: Suite, sources: Sequence[str], deadline: float) -> Jury | None:
    """None if the suite's results at the head are no ground for comparison."""
    bench, head = subject.bench, subject.change.head
    whole = bench.test(head, suite.test)
    if not _usable(whole) or _judges_form(subject, whole, sources, deadline):
        return None
    files = _nearest_tests(subject, suite, whole, sources)
    command = bench.command_for(suite, head, files)
    if command != suite.test:
        few = bench.trial(head, command, {}, _limit(whole), deadline)
        if few and _usable(few):
            cheap = whole.seconds <= _CHEAP_SHARE * bench.site.settings.limits.mutant_seconds
            return Jury(suite, few, tuple(files), whole if cheap else None)
    return Jury(suite, whole)


def _judges_form(subject: Subject, whole: Outcome, sources: Sequence[str], deadline: float) -> bool:
    """A command with several steps may hold a formatter that Remit does not know, which would kill every mutant."""
    if whole.is_whole and not re.search(r"&&|\b(?:npm|pnpm|yarn|make|just)\b", whole.command):
        return False
    repo, head = subject.bench.repo, subject.change.head
    untidy = {path: f"{repo.read(head, path)}\n   \n\n\n".encode() for path in sources}
    outcome = subject.bench.trial(head, whole.command, untidy, _limit(whole), deadline)
    return (
        outcome is not None
        and whole.green
        and not outcome.green
        and not (outcome.having("pass") >= whole.having("pass") > set())
    )


def _usable(outcome: Outcome) -> bool:
    if outcome.code is None or outcome.did_not_run:
        return False
    if outcome.results is None:
        return outcome.green
    return bool(outcome.having("pass")) and (outcome.green or outcome.results.complete)


def _nearest_tests(subject: Subject, suite: Suite, whole: Outcome, sources: Sequence[str]) -> list[str]:
    """The changed test files, or else those that are named after a changed source file."""
    runnable = set(whole.results.files.values()) if whole.results else set()
    changed = [edit.path for edit in subject.edits if lines.is_file(edit.new_mode) and paths.is_test(edit.path)]
    if not runnable:
        ours = [path for path in changed if not suite.paths or paths.covers(suite.paths, path)]
        return [path for path in ours if syntax.language_of(path)]
    stems = set(map(paths.bare_name, sources))
    namesakes = sorted(path for path in runnable if paths.is_test(path) and paths.bare_name(path) in stems)
    return [path for path in changed if path in runnable] or namesakes


def fate(subject: Subject, mutant: Mutant, juries: Sequence[Jury], deadline: float) -> Fate:
    ours = [one for one in juries if one.covers(mutant.path)]
    if not ours or time.monotonic() + min(one.first.seconds for one in ours) > deadline:
        return "not run"
    if not mutant.parses:
        return "invalid"
    for one in ours:
        if (found := _try(subject, mutant, one.first, deadline)) != "survived":
            return found
    whole = True
    for one in (one for one in ours if one.files):
        found = _try(subject, mutant, one.confirming, deadline) if one.confirming else "not run"
        if found in ("killed", "invalid"):
            return found
        whole = whole and found == "survived"
    return "survived all" if whole else "survived"


def _limit(unmutated: Outcome) -> float:
    return _SLOWDOWN * unmutated.seconds + _GRACE_SECONDS


def _try(subject: Subject, mutant: Mutant, unmutated: Outcome, deadline: float) -> Fate:
    files = {mutant.path: mutant.text.encode()}
    outcome = subject.bench.trial(subject.change.head, unmutated.command, files, _limit(unmutated), deadline)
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


def _compile_errors(outcome: Outcome) -> int:
    return len(_UNCOMPILED.findall(_COLOUR.sub("", outcome.output)))
