"""Proof that the tests load a checkout's code.

Remit breaks source files in a commit that nothing points to. Tests that passed must then stop passing.
"""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from remit.checks import imported, named_tests
from remit.checks.baseline import IN_CONFIG
from remit.checks.command_runner import CommandResult, CommandRunner
from remit.errors import UnsoundTests
from remit.git import changes, lines
from remit.git.repo import printable
from remit.rules import paths
from remit.rules.settings import Suite
from remit.toolchains import languages, projects

MOST_PACKAGES = 4

BREAK = b")( This is a syntax error in every language.\n"


def prove(runner: CommandRunner, suites: Sequence[Suite], commits: Sequence[str]) -> Iterator[tuple[bool, str]]:
    """Yields, for each suite, whether it is proved and why. It uses the first commit on which anything passes."""
    for suite in suites:
        trials = (Trials(runner, suite, commit) for commit in commits)
        usable = next((trial for trial in trials if trial.is_usable), None)
        if usable is None:
            yield False, f"nothing passes in `{suite.test}`"
        elif not usable.sources:
            yield False, "there is no source file to break"
        elif usable.proved_files or any(map(usable.loads_the_like_of, usable.samples)):
            yield True, f"`{suite.test}` loads the checkout's code: a planted break makes it fail"
        else:
            yield False, f"`{suite.test}` does not notice a planted break, and no test of it imports a source file"


@dataclass(frozen=True)
class Trials:
    runner: CommandRunner
    suite: Suite
    commit: str

    @cached_property
    def _sound(self) -> CommandResult:
        return self.runner.test(self.commit, self.suite.test)

    @property
    def is_usable(self) -> bool:
        return self._sound.green or bool(self._sound.having("pass"))

    @cached_property
    def _modes(self) -> dict[str, str]:
        entries = changes.entries(self.runner.repo, self.commit)
        return {path: entry.mode for path, entry in entries.items() if lines.is_file(entry.mode)}

    @cached_property
    def sources(self) -> list[str]:
        """The source files, except a script that the command runs, which is a test whatever it is called."""
        named = named_tests.of(self.runner.repo, self.commit, self.suite.test)
        return [path for path in self._modes if languages.of_product(path) and path not in named]

    @cached_property
    def _project_folders(self) -> set[str]:
        marked = projects.marked(self.runner.spec.folder_at(self.commit))
        return {project.folder.path for project in marked if project.toolchain.ecosystem != "other"}

    def _kind(self, path: str) -> tuple[str | None, str]:
        """The file's language and package. Tests that load one such file are taken to load all."""
        folder = posixpath.dirname(path)
        while folder and folder not in self._project_folders:
            folder = posixpath.dirname(folder)
        return languages.of_product(path), folder

    @property
    def samples(self) -> list[str]:
        """One source file from each of the largest groups of one language and one package."""
        kinds: dict[object, list[str]] = {}
        for path in self.sources:
            if not self.suite.paths or paths.covers(self.suite.paths, path):
                kinds.setdefault(self._kind(path), []).append(path)
        return [files[0] for files in sorted(kinds.values(), key=len, reverse=True)[:MOST_PACKAGES]]

    @cached_property
    def proved_files(self) -> set[str]:
        """The files of the packages that tests import. Each package is broken alone, or one would hide the rest."""
        ran = "\n".join((self.suite.test, *self._sound.having("pass")))
        tests = [path for path in self._modes if paths.is_test(path) and PurePosixPath(path).stem in ran]
        tests = [path for path in tests if path.endswith((".py", *imported.SCRIPTS))]
        read = self.runner.spec.folder_at(self.commit).text
        packages = imported.packages(read, list(self._modes), self.sources, tests)[:MOST_PACKAGES]
        for package in packages:
            if not self._notices(("package", package.name), package.files):
                raise UnsoundTests(
                    printable(
                        f"The tests do not load a checkout's code: {package.test} imports {package.name}, and "
                        f"`{self.suite.test}` still passes when that is broken. "
                        "It must come from your own tree, or a copy of it."
                    ),
                    f"Set setup under [project] {IN_CONFIG} to a command that installs the project from the checkout, "
                    "and keep absolute paths out of the test command.",
                )
        return {path for package in packages if not package.is_everything for path in package.files}

    def loads_the_like_of(self, path: str) -> bool:
        kind = self._kind(path)
        files = [source for source in self.sources if self._kind(source) == kind]
        return not files or bool(self.proved_files.intersection(files)) or self._notices(kind, files)

    def _notices(self, what: object, files: Sequence[str]) -> bool:
        """Whether the tests fail once these files are broken.

        A proof is remembered for as long as the command and the environment stay the same.
        """
        runner = self.runner
        cache_key = ("notices a break", self.suite.test, what)
        if runner.knows(cache_key):
            return True
        blob = runner.repo.git("hash-object", "-w", "--stdin", stdin=BREAK)
        edits = (changes.Edit(path, self._modes[path], self._modes[path], blob, blob) for path in files)
        commit = changes.with_edits(runner.repo, self.commit, edits)
        broken = runner.test(commit, self.suite.test, only_tests=True, seconds=3 * self._sound.seconds + 60)
        noticed = (self._sound.green and not broken.green) or bool(self._sound.having("pass") - broken.having("pass"))
        if noticed:
            runner.learn(cache_key)
        return noticed
