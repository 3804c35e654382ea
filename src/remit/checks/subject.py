"""The change that is being checked, and helpers for saying what was found."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from remit.checks import named_tests
from remit.checks.command_runner import CommandRunner
from remit.git import changes, lines, storing
from remit.rules import paths
from remit.rules.replies import Example, Rename
from remit.rules.settings import Suite
from remit.rules.values import Change, CheckResult, Kind, Status

_WORST_FIRST: tuple[Status, ...] = ("fail", "flag", "note", "pass", "skip")


@dataclass(frozen=True)
class Subject:
    runner: CommandRunner
    change: Change
    kind: Kind
    inferred: bool = False
    untestable: str | None = None
    accept: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
    seen_examples: frozenset[str] = frozenset()
    """The probes of the examples that the builder has been shown."""
    renames: tuple[Rename, ...] = ()
    territory: tuple[str, ...] = ()
    """The item's planned paths."""
    by_hand: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    max_lines: int | None = None
    lands: bool = False
    reverts: bool = False
    """The owner's undo, which only has to pass the tests."""
    stops_at_a_failure: bool = False
    """A builder waits for the result, so the slow checks are put off once another has failed."""
    message: str | None = None
    """The message of the commit that the change will become."""
    tip: str | None = None
    """The last commit of the change, if somebody has already committed it."""

    @cached_property
    def edits(self) -> list[changes.Edit]:
        return changes.edits(self.runner.repo, self.change.base, self.change.head)

    @cached_property
    def added_lines(self) -> dict[str, dict[int, str]]:
        """The added lines, by path and by number at the head, from 1. A renamed file has only what is new in it."""
        return lines.added(self.runner.repo, self.change.base, self.change.head)

    @cached_property
    def hidden_files(self) -> set[str]:
        """The changed files that a git filter hides. A tool that rewrote one in a checkout would destroy it."""
        spec = self.runner.spec
        files = (edit.path for edit in self.edits if lines.is_file(edit.new_mode))
        unread = [path for path in files if not paths.covers(spec.settings.project.decrypt, path)]
        return storing.hidden(spec.git, self.change.head, unread)

    def with_edits(self, commit: str, edits: Iterable[changes.Edit]) -> str:
        """A commit on top of `commit` with these edits. A check and its run ahead both ask for it."""
        key = (commit, tuple(edits))
        if key not in self._mixed:
            self._mixed[key] = changes.with_edits(self.runner.repo, *key)
        return self._mixed[key]

    @cached_property
    def _mixed(self) -> dict[object, str]:
        return {}

    @cached_property
    def named_tests(self) -> set[str]:
        """The base decides, so that a change cannot turn a test into source, or source into a test."""
        base = self.change.base
        return {path for suite in self.suites for path in named_tests.of(self.runner.repo, base, suite.test)}

    @cached_property
    def suites(self) -> list[Suite]:
        """The suites that the change touches. A file that no suite claims could affect any of them."""
        suites = self.runner.spec.settings.project.all_suites
        claimed = [path for suite in suites for path in suite.paths]
        files = [file for file in self.change.files if not paths.is_prose(file)] or self.change.files
        if not all(paths.covers(claimed, file) for file in files):
            return list(suites)
        return [suite for suite in suites if _covers_any(suite, files)]


def _covers_any(suite: Suite, files: Iterable[str]) -> bool:
    """A suite without paths covers everything."""
    return not suite.paths or any(paths.covers(suite.paths, file) for file in files)


def does_not_apply(name: str, why: str) -> CheckResult:
    return CheckResult(name=name, status="skip", detail=why, is_caveat=False)


def worst(results: Iterable[CheckResult]) -> CheckResult:
    """Merges several results of one check into one, which has the worst status and the details of that status."""
    ordered = sorted(results, key=lambda result: _WORST_FIRST.index(result.status))
    alike = [result for result in ordered if result.status == ordered[0].status]
    failures: set[str] = set()
    named_paths: list[str] = []
    for result in alike:
        named_paths += result.paths
        if result.status in ("fail", "flag"):
            failures |= result.named_failures
    return ordered[0].but(
        detail="; ".join(dict.fromkeys(result.detail for result in alike)),
        paths=tuple(dict.fromkeys(named_paths)),
        failures=tuple(sorted(failures)),
        is_caveat=any(result.is_caveat for result in alike),
        output="\n".join(result.output for result in alike if result.output),
    )
