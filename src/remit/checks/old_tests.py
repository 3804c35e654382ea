"""E3: the base's tests and runner configuration still pass on the head's source, and no test went or is skipped."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from remit.checks import mixing, renaming, titles
from remit.checks.command_runner import CommandResult, Reuse
from remit.checks.renaming import Renaming
from remit.checks.subject import Subject, does_not_apply, worst
from remit.git.changes import ABSENT, Edit
from remit.git.repo import printable
from remit.rules import paths
from remit.rules.settings import Suite
from remit.rules.values import CheckResult, Status
from remit.rules.words import counted, listed

NAME = "old-tests"


def check(subject: Subject) -> CheckResult:
    if not subject.suites:
        return does_not_apply(NAME, "there is no test command")
    names = renaming.of(subject)
    back = mixing.back_to_old_tests(subject, names)
    found = [_Trial(subject, suite, names, back).judge() for suite in subject.suites]
    if not any(result.status == "flag" for result in found):
        found += _flags_of_other_readings(subject, names, back)
    # One suite that passes does not speak for another that could not be judged.
    result = worst([result for result in found if result.status != "pass"] or found)
    if names.refused:
        why = "the source did not lose the one name and gain the other"
        return result.but(detail=f"{result.detail}; did not apply the rename {listed(names.refused)}: {why}")
    return result


def _flags_of_other_readings(subject: Subject, names: Renaming, back: list[Edit]) -> Iterator[CheckResult]:
    for assumption, edits in mixing.other_readings(subject, back):
        for suite in subject.suites:
            trial = _Trial(subject, suite, names, edits)
            if trial.back and (result := trial.on_new_source()).status == "flag":
                yield result.but(detail=f"{assumption}: {result.detail}")


def run_ahead(subject: Subject) -> None:
    """While the head is tested, make the run that `check` is likely to ask for. The command runner remembers it."""
    names = renaming.of(subject)
    back = mixing.back_to_old_tests(subject, names)
    for suite in subject.suites:
        trial = _Trial(subject, suite, names, back)
        if trial.old_files and trial.base.green:
            trial.run_old_tests(narrow=all(_stands_alone(subject, edit.path, trial.base.files) for edit in trial.back))


def _stands_alone(subject: Subject, path: str, known: set[str]) -> bool:
    """Whether it holds tests of its own. Any test may depend on a helper, on data or on configuration."""
    has_helpers = path.endswith("_test.go") and "TestMain" in (
        subject.runner.repo.read(subject.change.base, path) or ""
    )
    return (path in known or paths.matches(path, mixing.TEST_FILES)) and not has_helpers


def _result(status: Status, detail: str) -> CheckResult:
    return CheckResult(name=NAME, status=status, detail=detail)


@dataclass(frozen=True)
class _Trial:
    subject: Subject
    suite: Suite
    names: Renaming
    all_back: list[Edit]

    @cached_property
    def back(self) -> list[Edit]:
        """The edits that restore the old tests, without the files that only other suites claim."""
        claimed = [path for suite in self.subject.suites for path in suite.paths]
        ours = self.suite.paths
        return [e for e in self.all_back if not ours or paths.covers(ours, e.path) or not paths.covers(claimed, e.path)]

    @cached_property
    def head(self) -> CommandResult:
        return self.subject.runner.test(self.subject.change.head, self.suite.test)

    @cached_property
    def base(self) -> CommandResult:
        return self.subject.runner.test(self.subject.change.base, self.suite.test)

    def judge(self) -> CheckResult:
        if not self.back:
            if skipped := self.base.having("pass") & self.head.having("skip"):
                return self._flag(f"{counted(len(skipped), 'old test')} newly skipped", skipped, self.base)
            if gone := self._gone_without_a_word():
                return self._flag(f"{counted(len(gone), 'old test')} no longer run", gone, self.base)
            if self.head.green and (self.head.is_whole or not self.head.results):
                return _result("pass", "the old tests and their configuration are unchanged")
            return does_not_apply(NAME, "the old tests are unchanged, so the result of `tests` stands for them")
        if self.base.did_not_run or self.base.code is None:
            return _result("skip", f"the tests did not run on the base: {self.base.did_not_run or 'they timed out'}")
        if self.base.results and self.base.results.complete and not self.base.results.tests:
            return does_not_apply(NAME, "the base has no tests")
        found = [*self._lost(), self.on_new_source()]
        return worst([result for result in found if result.status != "pass"] or found)

    def _stands_alone(self, path: str) -> bool:
        return _stands_alone(self.subject, path, self.base.files | self.head.files)

    def _old_text(self, path: str) -> str | None:
        return self.subject.runner.repo.read(self.subject.change.base, path)

    @property
    def old_files(self) -> list[str]:
        return [edit.path for edit in self.back if edit.new_mode != ABSENT]

    @cached_property
    def _mixed(self) -> str:
        return self.subject.with_edits(self.subject.change.head, self.all_back)

    def run_old_tests(self, *, narrow: bool, reuse: Reuse = "any") -> CommandResult:
        runner = self.subject.runner
        command = runner.command_for(self.suite, self._mixed, self.old_files) if narrow else self.suite.test
        seconds = min(max(60, 5 * self.base.seconds), runner.spec.settings.limits.check_seconds)
        return runner.test(self._mixed, command, reuse=reuse, seconds=seconds)

    def on_new_source(self) -> CheckResult:
        narrow = all(self._stands_alone(edit.path) for edit in self.back)
        if narrow and not self.old_files:
            if self.head.green:
                return _result("pass", "the old tests are unchanged; the change only adds test files")
            return does_not_apply(NAME, "the old tests are unchanged, so the result of `tests` stands for them")
        first = self.run_old_tests(narrow=narrow)
        if (trouble := self._broken(first)) and first.command != self.suite.test and not first.having("fail"):
            # These files may not run on their own, or the suite may not run them at all.
            narrow = False
            first = self.run_old_tests(narrow=False)
            trouble = self._broken(first)
        if trouble and first.code is not None:
            second = self.run_old_tests(narrow=narrow, reuse="none")
            return self._broken(second) or _result("note", f"flaky: passed only on a second try ({trouble.detail})")
        return trouble or self._unbroken(first)

    def _broken(self, mixed: CommandResult) -> CheckResult | None:
        base = self.base
        red = set(map(self.names.id, base.having("fail")))
        if base.results and (new := {test for test in mixed.having("fail") if self.names.id(test) not in red}):
            return self._flag(f"{counted(len(new), 'old test')} failed on the new code", new, mixed)
        if base.green and not mixed.green:
            return self._flag(f"with the old tests, `{mixed.command}` {mixed.ending}", (), mixed)
        if base.is_whole and base.having("pass") and not mixed.is_whole:
            return self._flag("on the new code, the old tests end without their results", (), mixed)
        return None

    def _unbroken(self, mixed: CommandResult) -> CheckResult:
        if not mixed.green and not (mixed.is_whole and mixed.having("fail") and self.base.results):
            return _result("skip", f"`{self.suite.test}` fails on the base too, so nothing new can be told")
        if bent := mixed.having("fail") & self.head.having("pass"):
            detail = f"{counted(len(bent), 'test')} that failed on the base would still fail, had the tests not changed"
            # Mending a broken test is honest work, but it is not the fix or the feature that was declared.
            is_claimed = self.subject.kind in ("fix", "feature") and not self.subject.inferred
            return self._flag(detail, bent, mixed).but(status="flag" if is_claimed else "note")
        if mixed.results and not mixed.having("pass"):
            return _result("skip", "none of the old tests that changed passes, on the base or on the new code")
        if mixed.results:
            return _result("pass", f"{counted(len(mixed.having('pass')), 'old test')} passed on the new code")
        return _result("pass", "the old tests exit 0 on the new code; only the exit code is known")

    def _lost(self) -> list[CheckResult]:
        base = self.base
        head = self.head
        if not base.results:
            arrived = {edit.old_blob for edit in self.back}
            deleted = [e.path for e in self.back if e.old_mode == ABSENT and e.new_blob not in arrived]
            detail = f"{counted(len(deleted), 'test file')} deleted: {listed(list(map(printable, deleted)))}"
            return [_result("flag", detail).but(paths=tuple(map(printable, deleted)))] if deleted else []
        if not head.is_whole and not (head.green and base.is_whole):
            return [_result("skip", "the tests stop early at the head, so it is not known whether any went")]
        now = self._states(head)
        skipped = {test for test in self._ran() if now.get(self.names.id(test)) == "skip"}
        found = [(self._gone(), "no longer run"), (skipped, "newly skipped")]
        return [self._flag(f"{counted(len(tests), 'old test')} {what}", tests, base) for tests, what in found if tests]

    def _ran(self) -> set[str]:
        base = self.base
        head = self.head
        unloaded = {test for test in head.having("fail") if test == head.file_of(test)}
        # An entry for a whole file, or for a fixture, stands for no test: it goes when the fault is mended.
        ran = base.having("pass") | {t for t in base.having("fail") if not self._stands_for_a_fault(t)}
        return {test for test in ran if base.file_of(test) not in unloaded}

    def _gone(self) -> set[str]:
        now = self._states(self.head)
        return self._not_retitled(self._not_moved({test for test in self._ran() if self.names.id(test) not in now}))

    def _gone_without_a_word(self) -> set[str]:
        """The source alone can make a whole file skip, or end it early. A doctest may go with its code."""
        if not self.head.is_whole or self.head.having("fail") - self.base.having("fail"):
            return set()
        changed = set(self.subject.change.files)
        return {test for test in self._gone() if changed.isdisjoint(re.split("::| ", test))}

    def _states(self, outcome: CommandResult) -> dict[str, str]:
        return (
            {self.names.id(test): status for test, status in outcome.results.tests.items()} if outcome.results else {}
        )

    def _stands_for_a_fault(self, test: str) -> bool:
        is_package = self.suite.test.startswith("go ") and "::" not in test
        return is_package or test == self.base.file_of(test) or bool(re.search(r"::(setUp|tearDown)\w+$", test))

    def _not_moved(self, missing: set[str]) -> set[str]:
        """Each new test can answer for one missing test of its name, in another file or in a renamed group."""
        before = self._states(self.base)
        new = {
            test for test in self.head.having("pass") | self.head.having("fail") if self.names.id(test) not in before
        }
        for place in (self._in_any_file, self._in_any_group):
            spare = defaultdict(list)
            for test in sorted(new):
                spare[place(self.head, test)].append(test)
            for test in sorted(missing):
                if twins := spare[place(self.base, test)]:
                    new.remove(twins.pop())
                    missing.remove(test)
        return missing

    def _not_retitled(self, missing: set[str]) -> set[str]:
        """A title may hold the time, or have been reworded. A file that runs as many tests as before has lost none.

        That holds for a changed file only if its tests are the same but for their titles.
        """
        by_file = defaultdict(set)
        for test in missing:
            by_file[self.base.file_of(test)].add(test)
        for file, tests in by_file.items():
            if self._count(self.head, file) < self._count(self.base, file):
                continue
            if file in self.subject.change.files:
                new_text = self.subject.runner.repo.read(self.subject.change.head, file) or ""
                missing -= titles.only_retitled(self._old_text(file) or "", new_text, tests)
            elif file or not any(
                titles.of(test) in (self._old_text(edit.path) or "") for edit in self.back for test in tests
            ):
                missing -= tests
        return missing

    def _count(self, outcome: CommandResult, file: str | None) -> int:
        return sum(outcome.file_of(test) == file for test in outcome.having("pass") | outcome.having("fail"))

    def _in_any_file(self, outcome: CommandResult, test: str) -> str:
        return self.names.id(test.partition("::")[2] or test.rpartition("/")[2])

    def _in_any_group(self, outcome: CommandResult, test: str) -> str:
        file = outcome.file_of(test)
        name, _, parameters = test.partition("[")
        # In a file that did not change, parameters can still differ from run to run, as a time or an address does.
        is_stable = file is None or file in self.subject.change.files
        return self.names.id(f"{file} {re.split('::| > ', name)[-1]} {parameters if is_stable else ''}")

    def _flag(self, what: str, tests: Collection[str], outcome: CommandResult) -> CheckResult:
        detail = f"{what}: {listed(tests, 3)}" if tests else what
        output = "" if outcome is self.base else outcome.output
        # With no test named, the next tree may hide other failures, so no waiver follows it there.
        failures = () if tests else (f"{what} at {self.subject.change.tree}",)
        return _result("flag", detail).but(paths=self._to_blame(tests, outcome), output=output, failures=failures)

    def _to_blame(self, tests: Collection[str], outcome: CommandResult) -> tuple[str, ...]:
        """The changed files that hold these tests. For any other test, those that every test depends on."""
        changed = [edit.path for edit in self.back] or list(self.subject.change.files)
        shared = [path for path in changed if not self._stands_alone(path)] or changed
        texts: dict[str, str] = {}
        blamed: list[str] = []
        for test in sorted(tests):
            if file := outcome.file_of(test):
                blamed += [file] if file in changed else shared
            else:
                texts = texts or {path: self._old_text(path) or "" for path in changed}
                title = titles.of(test)
                blamed += [path for path in changed if title and title in texts[path]] or shared
        return tuple(map(printable, dict.fromkeys(blamed or changed)))
