"""Finds cases in the history, within a bound on commits and on time. Remit runs the tests of each."""

import hashlib
import random
import re
import time
from collections import Counter
from dataclasses import dataclass

from remit.app.starting.preflight import Line, Say
from remit.checks import fails_first
from remit.checks.command_runner import CommandRunner
from remit.checks.subject import Subject
from remit.errors import Refusal
from remit.git import changes
from remit.git.repo import Repo
from remit.lab.calibrate import cases
from remit.lab.calibrate.cases import Case, Commit
from remit.rules import paths
from remit.rules.values import Change
from remit.rules.words import counted

MOST_FILES = 20
MOST_LINES = 600
MOST_MUTANTS = 6
FEWEST = 2
"""A calibration needs this many good cases, and as many bad ones."""

_CODE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|vue|svelte|go|rs|[ch](?:pp|xx)?|cc|cs|java|kt|scala|swift|m|dart|rb|php|pl|lua|exs?|erl|hs|ml"
    r"|clj|jl|r|zig|sh|sql)$",
    re.I,
)
_FIX = re.compile(r"\b(?:(?:bug|hot)?fix(?:e[sd])?|bug|regression|crash(?:es)?)\b", re.I)


@dataclass(frozen=True)
class Bounds:
    cases: int = 20
    seed: int = 1
    history: int = 300
    minutes: float = 15


def history(repo: Repo, bounds: Bounds) -> list[Commit]:
    """The recent commits, in an order that depends on the seed and that new commits do not disturb."""
    log = repo.git("log", "-z", "--no-merges", "--no-show-signature", f"-{bounds.history}", "--format=%H %P %s")
    rows = (row.split(" ", 2) for row in log.split("\0") if row)
    commits = [Commit(*row) for row in rows if row[1]]
    return sorted(commits, key=lambda commit: hashlib.sha256(f"{bounds.seed} {commit.id}".encode()).digest())


class Search:
    def __init__(self, runner: CommandRunner, bounds: Bounds, say: Say) -> None:
        self.runner = runner
        self.repo = runner.repo
        self.bounds = bounds
        self.say = say
        self.deadline = time.monotonic() + 60 * bounds.minutes
        self.skipped: Counter[str] = Counter()
        self.looked_at = 0
        self.bad: list[Case] = []

    def run(self) -> list[Case]:
        """The cases, shuffled, no commit twice. Good and bad take turns, so the good are not just leftovers."""
        wanted = self.bounds.cases // 2
        commits = history(self.repo, self.bounds)
        good: list[tuple[Commit, Change]] = []
        spare: list[tuple[Commit, Change]] = []
        for commit in commits:
            if self._is_out_of_time() or (len(self.bad) == wanted and len(good) == self.bounds.cases - wanted):
                break
            self.looked_at += 1
            change = self._passing_change(commit)
            if isinstance(change, str):
                self.skipped[change] += 1
            elif len(good) < len(self.bad) or len(self.bad) == wanted:
                good.append((commit, change))
            elif not self._add_as_bad_case(commit, change):
                spare.append((commit, change))
        # In a short history, a commit that could be made bad is too scarce to spend as a good one.
        for pair in list(good):
            if len(self.bad) < min(wanted, len(good) + len(spare) - 1) and self._add_as_bad_case(*pair):
                good.remove(pair)
        good += spare
        half = min(len(self.bad), len(good))
        if half < min(FEWEST, wanted):
            raise Refusal(
                f"The history is too thin: it gave {len(self.bad)} bad and {len(good)} good changes that pass the "
                f"tests, and {min(FEWEST, wanted)} of each are needed. {self.account}",
                self._advice(len(commits)),
            )
        chosen = [commit.case("good", change) for commit, change in good[: half + self.bounds.cases % 2]]
        chosen += self.bad[:half]
        self.say(Line("History", self.account))
        if len(chosen) < self.bounds.cases:
            self.say(
                Line("Cases", f"only {len(chosen)} of {self.bounds.cases}. {self._advice(len(commits))}", "warning")
            )
        random.Random(self.bounds.seed).shuffle(chosen)
        return chosen

    @property
    def account(self) -> str:
        looked_at = f"Looked at {counted(self.looked_at, 'commit')}."
        if not self.skipped:
            return looked_at
        reasons = "; ".join(f"{why}: {number}" for why, number in self.skipped.most_common())
        return f"{looked_at} Skipped for {reasons}."

    def _advice(self, commits: int) -> str:
        if self._is_out_of_time():
            return "The time ran out; raise --minutes. Test results are kept."
        if commits >= self.bounds.history:
            return "Look further back with --history."
        if self.skipped["other dependencies"]:
            return "Set setup under [project], so that older commits get their own dependencies."
        if (self.repo.common / "shallow").exists():
            return "Fetch the whole history with: git fetch --unshallow"
        return "It takes more commits that change code and pass the tests."

    def _is_out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    def _passing_change(self, commit: Commit) -> Change | str:
        """The commit's change if it passes the tests, or else why the commit is of no use."""
        spec = self.runner.spec
        files = [edit.path for edit in changes.edits(self.repo, commit.parent, commit.id)]
        if not any(paths.is_source(path) and _CODE.search(path) for path in files):
            return "no change to code"
        if not spec.settings.project.setup and (spec.stale_for(commit.id) or spec.stale_for(commit.parent)):
            return "other dependencies"
        change = cases.forward(self.repo, commit)
        if not change or len(change.files) > MOST_FILES or change.added + change.removed > MOST_LINES:
            return "size"
        return change if self._passes(change) else "failing tests"

    def _passes(self, change: Change, like: Change | None = None) -> bool:
        """A mutant may never end, so it gets a few times as long as the change that it is like."""
        for suite in self.runner.spec.settings.project.all_suites:
            seconds = 3 * self.runner.test(like.head, suite.test).seconds + 5 if like else None
            outcome = self.runner.test(change.head, suite.test, seconds=seconds)
            nothing_passed = outcome.results and outcome.results.complete and not outcome.having("pass")
            if not outcome.green or nothing_passed:
                return False
        return True

    def _add_as_bad_case(self, commit: Commit, change: Change) -> bool:
        """Tries to make a bad case of the commit, first with the kind of defect that is rarer so far."""
        ways = [self._reversed, self._mutated]
        if 2 * sum(case.label == "reversed-fix" for case in self.bad) > len(self.bad):
            ways.reverse()
        for way in ways:
            if self._is_out_of_time():
                break
            if case := way(commit, change):
                self.bad.append(case)
                self.say(Line("Found", f"{len(self.bad)} of {counted(self.bounds.cases // 2, 'bad change')}"))
                return True
        return False

    def _reversed(self, commit: Commit, change: Change) -> Case | None:
        """To take a feature out is no defect, so the commit must call itself a fix."""
        back = cases.backward(self.repo, commit) if _FIX.search(commit.subject) else None
        if not back or not self._passes(back):
            return None
        shown = fails_first.check(Subject(self.runner, change, "fix"))
        return commit.case("reversed-fix", back, shown.detail) if shown.status == "pass" else None

    def _mutated(self, commit: Commit, change: Change) -> Case | None:
        subject = Subject(self.runner, change, "fix")
        mutants = cases.mutants_of(subject)
        random.Random(f"{self.bounds.seed} {commit.id}").shuffle(mutants)
        for mutant in mutants[:MOST_MUTANTS]:
            if self._is_out_of_time() or not mutant.parses:
                continue
            mutated = cases.with_mutant(subject, mutant)
            if mutated and mutated.files == change.files and self._passes(mutated, like=change):
                return commit.case("mutant", mutated, mutant.diff)
        return None
