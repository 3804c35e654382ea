"""One prepared checkout in which many mutants are tried in turn."""

import os
import shlex
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from remit.checks import planted
from remit.checks.command_runner import CommandResult, CommandRunner
from remit.rules import paths
from remit.sandbox.limits import OverLimit
from remit.toolchains.runners import folder
from remit.workspace.workspace import Workspace, workspace

_CACHES = (
    "__pycache__", ".pytest_cache", ".hypothesis", ".coverage", ".coverage.*", "pytest-of-*", "node-compile-cache",
    "v8-compile-cache*", ".npm", "agreeing", "telemetry",
)  # fmt: skip
"""What runners and compilers write, and no test depends on."""


class SharedCheckout:
    """One thread's checkout. If a run leaves anything behind that could fail the next, the next gets a new one."""

    def __init__(self, runner: CommandRunner, commit: str, originals: Mapping[str, bytes], deadline: float) -> None:
        self.runner = runner
        self.commit = commit
        self.originals = originals
        self.deadline = deadline
        self.notes: list[bytes] = []
        """What the last run wrote to files named `remit-*` in the folder that `$REMIT_NOTES` names."""
        self._held = ExitStack()
        self._space: Workspace | None = None
        self._overwritten: dict[str, bytes] = {}
        self._stamp = 0.0
        self._is_loaded_directly: dict[str, bool] = {}

    def close(self) -> None:
        self._held.close()
        self._space = None
        self._overwritten = {}

    def test(
        self, command: str, files: Mapping[str, bytes], seconds: float, *, bail: bool = False
    ) -> CommandResult | None:
        """Runs the tests with these files overwritten. Returns None if the deadline came before the end."""
        with self.runner.turn:
            if time.monotonic() >= self.deadline:
                return None
            try:
                return self._test(command, files, seconds, bail=bail)
            except OverLimit as error:
                # An endless loop that a mutant brings about may well fill the memory or the disk.
                self.close()
                return CommandResult(command=command, code=1, output="", seconds=0, did_not_run=str(error))

    def _test(self, command: str, files: Mapping[str, bytes], seconds: float, *, bail: bool) -> CommandResult | None:
        differing = {*files, *self._overwritten} if self._space else set()
        # A set-up may skip what it has already made, so it never runs twice in one checkout.
        if not all(self._loads_directly(path, command, seconds) for path in differing):
            self.close()
        if self._space is None:
            self._space = self._held.enter_context(workspace(self.runner.spec, self.commit))
            # The first sandbox also makes its mount points, which must not be taken for files that the tests left.
            with self._space.sharing_for_a_while():
                self._space.shell(self._placing(self._space, files), seconds)
                failed = self.runner.set_up(self._space, command)
            if failed:
                self.close()
                return failed
        allowed = min(seconds, self.deadline - time.monotonic())
        outcome = self._run(self._space, command, files, allowed, bail=bail)
        return None if outcome.code is None and allowed < seconds else outcome

    def _loads_directly(self, path: str, command: str, seconds: float) -> bool:
        """Whether the tests see an edit to this file without `setup` or a build. A planted break tells."""
        if not self.runner.spec.preparation(self.commit).is_needed:
            return True
        if path not in self._is_loaded_directly and self._space:
            allowed = min(seconds, self.deadline - time.monotonic())
            outcome = self._run(self._space, command, {path: planted.BREAK}, allowed, bail=True)
            self._is_loaded_directly[path] = _names_the_break(outcome, path)
        return self._is_loaded_directly.get(path, False)

    def _run(
        self, space: Workspace, command: str, files: Mapping[str, bytes], seconds: float, *, bail: bool
    ) -> CommandResult:
        before = self._contents(space)
        with space.sharing_for_a_while():
            notes, inside = space.share("notes", writable=True)
            first = f"{self._placing(space, files)}export REMIT_NOTES={shlex.quote(str(inside))}\n"
            outcome = self.runner.test_in(space, command, seconds, first=first, bail=bail)
            self.notes = list(folder.load(notes)[0].values())
        if outcome.code is None or self._contents(space) != before:
            self.close()
        return outcome

    def _placing(self, space: Workspace, files: Mapping[str, bytes]) -> str:
        """Shell that writes the files. Tests have run in the checkout, so only a sandbox may follow its links."""
        wanted = {path: self.originals[path] for path in self._overwritten} | dict(files)
        wanted = {path: text for path, text in wanted.items() if text != self._overwritten.get(path)}
        self._overwritten = dict(files)
        if not wanted:
            return ""
        outside, inside = space.share("files", writable=False)
        # Python takes a file of the same size, written in the same second, for the one that it has compiled.
        self._stamp = max(time.time(), self._stamp) + 1
        lines = []
        for number, (path, text) in enumerate(wanted.items()):
            (outside / str(number)).write_bytes(text)
            os.utime(outside / str(number), (self._stamp, self._stamp))
            source = shlex.quote(str(inside / str(number)))
            place = shlex.quote(f"./{path}")
            # The owner's PATH need not hold these two.
            lines.append(f"command -p cat {source} >{place} && command -p touch -r {source} {place} || exit 127\n")
        return "".join(lines)

    def _contents(self, space: Workspace) -> set[tuple[str, int, int]]:
        """The name, size and time of all that the tests could have written, but for caches and the mutated files."""
        found = set()
        mutated = {str(space.checkout / path) for path in self.originals}
        waiting = [str(place) for place in space.writable_folders]
        while waiting:
            try:
                entries = list(os.scandir(waiting.pop()))
            except OSError:
                continue
            for entry in entries:
                if entry.path in mutated or paths.matches(entry.name, _CACHES):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                    found.add((entry.path, 0, 0))
                else:
                    status = entry.stat(follow_symlinks=False)
                    found.add((entry.path, status.st_size, status.st_mtime_ns))
        return found


def _names_the_break(outcome: CommandResult, path: str) -> bool:
    return not outcome.green and Path(path).name in outcome.output and "This is a syntax error" in outcome.output
