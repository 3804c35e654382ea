"""Finds out whether a test fails, or is skipped, on the base only because a checkout lacks something of the owner's.

Remit runs those tests again with all that the owner has and a checkout lacks: their untracked files, their variables
and the rest of their home. That run has no network and can write nowhere, and only the tests' states are read from it.
If they differ, halving finds what made the difference. Stand-ins for the machine's services report who tries them.
"""

import glob
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from remit.checks.command_runner import CommandResult, CommandRunner
from remit.folders import files_in
from remit.git.repo import printable
from remit.rules import paths
from remit.rules.settings import Suite
from remit.sandbox import host, listeners
from remit.toolchains import machine
from remit.workspace import slots
from remit.workspace.snapshots import LITTER
from remit.workspace.spec import WorkspaceSpec

MOST_TRIED = 400
MOST_CAUSES = 3
LARGEST_COPY = 2000
FIRST_RANDOM_PORT = 32768
"""Editors and browsers open such ports all day, which is no reason to run the tests again."""

_NOT_AN_INPUT = (
    *LITTER,
    "/.remit/",
    "target/",
    ".gradle/",
    ".idea/",
    ".vscode/",
    "*.o",
    "*.log",
    "coverage/",
    ".nyc_output/",
)
_NOT_FILES = (Path("/run"), Path("/dev"), Path("/proc"))
_SET_BY_REMIT = re.compile(
    r"PATH|HOME|PWD|OLDPWD|TMPDIR|TERM|SHLVL|_|PYTHONPATH|VIRTUAL_ENV|(?:XDG|GIT|REMIT|PYTEST|BASH_FUNC)_.*|.*COLORS?"
)
_SERVICE_SOCKET = re.compile(r"postgres|pgsql|mysql|maria|redis|valkey|mongo|memcache|docker|podman", re.I)
_BUILT = ("*.so", "*.dylib", "*.a", "*.node", "*.wasm", "*.class", "*.jar", "dist", "build", "out", "lib", "bin")


class Cause(NamedTuple):
    kind: Literal["file", "variable", "path", "port", "socket", "network"]
    name: str

    @property
    def text(self) -> str:
        name = printable(self.name)
        return {
            "file": f"your untracked {name}",
            "variable": "CI to be unset, as it is for you" if name == "CI" else f"your variable {name}",
            "path": f"{name}, which is outside the repository",
            "port": f"the service on port {name} of this machine",
            "socket": f"the service at {name}",
            "network": "the network",
        }[self.kind]

    @property
    def setting(self) -> str:
        """The line of configuration that gives this to a checkout."""
        quoted = json.dumps(printable(self.name), ensure_ascii=False)
        if self.kind == "file" and paths.matches(self.name, _BUILT):
            return f'setup = "THE COMMAND THAT BUILDS {printable(self.name)}" under [project]'
        return {
            "file": f"copy = [{quoted}] under [project]",
            "variable": f'env = {{ {self.name} = "{"" if self.name == "CI" else "ITS VALUE"}" }} under [project]',
            "path": f"read = [{quoted}] under [sandbox]",
            "port": f"services = [{self.name}] under [project]",
            "socket": f"write = [{json.dumps(printable(str(Path(self.name).parent)))}] under [sandbox]",
            "network": "check_network = true under [sandbox]",
        }[self.kind]


class Finding(NamedTuple):
    causes: list[Cause]
    tests: set[str]


def find(
    runner: CommandRunner, suite: Suite, commit: str, base: CommandResult, not_passing: set[str]
) -> Finding | None:
    """Looks for what a checkout lacks. `not_passing` holds the tests that are skipped, or red every time."""
    spec = runner.spec
    is_sound = base.green and not not_passing
    files = list(_files(spec))
    # If every test passes, only a file can matter: one that makes the runner find more tests.
    if is_sound and not (files and base.results):
        return None
    lacking = [cause for cause in (*files, *_variables(spec), *_paths(spec)) if not _is_withheld(spec, cause)]
    ports = [port for port in listeners.ports() if port < FIRST_RANDOM_PORT] if not_passing else []
    cache_key = ("no cause", suite.test, sorted(not_passing), base.green, files, ports)
    if runner.knows(cache_key):
        return None
    command = suite.test if files else runner.command_for_tests(suite, commit, base, not_passing)
    attempts: set[int | Path] = set()

    def gained(causes: Sequence[Cause]) -> set[str]:
        with_more = CommandRunner(replace(_granting(spec, causes), on_attempt=attempts.add), runner.ledger)
        return _tests_gained(base, with_more.trial(commit, command, 3 * base.seconds + 30), not_passing)

    tests = gained(lacking[:MOST_TRIED])
    services = []
    if tests or not is_sound:
        services = [cause for cause in _services(attempts) if not _is_withheld(spec, cause)]
    causes: list[Cause] = []
    # If tests are gained with nothing granted, their ids differ in each run, or they pass when run alone.
    if tests and not gained([]):
        needed = _fewest_that_help(lacking[:MOST_TRIED], lambda tried: bool(gained(tried)))
        narrowed = [_narrowed(spec, cause, needed, gained) for cause in needed]
        causes = list(dict.fromkeys(_widened_to_a_glob(spec, cause) for cause in narrowed))
    if causes or services:
        return Finding([*causes, *services], tests or not_passing)
    runner.learn(cache_key)
    return None


def _tests_gained(base: CommandResult, with_more: CommandResult | None, not_passing: set[str]) -> set[str]:
    """Returns the tests that run or pass in the checkout that was given more, and did not in the plain one."""
    if with_more is None or with_more.code is None:
        return set()
    if not (with_more.results and with_more.results.tests):
        return {f"`{base.command}`"} if with_more.green and not base.green else set()
    known = base.results.tests if base.results else {}
    gained = (not_passing & with_more.having("pass")) | (base.having("skip") & with_more.having("fail"))
    if len(with_more.having("pass")) > len(base.having("pass")) or with_more.command != base.command:
        gained |= with_more.having("pass") - known.keys()
    return gained


def _fewest_that_help(causes: list[Cause], helps: Callable[[list[Cause]], bool]) -> list[Cause]:
    """Finds a few causes that help together. Each round finds the shortest prefix that does, and keeps its last."""
    needed: list[Cause] = []
    while causes and len(needed) < MOST_CAUSES and not (needed and helps(needed)):
        too_few = 0
        enough = len(causes)
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            if helps([*needed, *causes[:middle]]):
                enough = middle
            else:
                too_few = middle
        needed.append(causes[enough - 1])
        causes = causes[: enough - 1]
    return needed


def _narrowed(
    spec: WorkspaceSpec, cause: Cause, causes: list[Cause], gained: Callable[[list[Cause]], set[str]]
) -> Cause:
    """Narrows ~/.config to the entry in it that is needed, so that the advice is not to show all of it."""
    if cause != Cause("path", str(spec.home / ".config")):
        return cause
    rest = [kept for kept in causes if kept != cause]
    inside = [Cause("path", str(path)) for path in sorted(Path(cause.name).iterdir())]
    needed = _fewest_that_help(inside, lambda tried: bool(gained([*rest, *tried])))
    return needed[0] if len(needed) == 1 else cause


def _widened_to_a_glob(spec: WorkspaceSpec, cause: Cause) -> Cause:
    """Names a generated file together with those like it, so that the owner need not add them one by one."""
    path = Path(cause.name)
    if cause.kind != "file" or not path.suffix or len(path.parts) == 1:
        return cause
    alike = [ignored for ignored in spec.ignored if ignored.suffix == path.suffix and ignored.parts[0] == path.parts[0]]
    return Cause("file", f"{glob.escape(os.path.commonpath(alike))}/**/*{path.suffix}") if len(alike) > 1 else cause


def _is_withheld(spec: WorkspaceSpec, cause: Cause) -> bool:
    withheld = spec.settings.project.withhold
    if cause.kind in ("path", "socket"):
        return any(Path(cause.name).is_relative_to(Path(name).expanduser()) for name in withheld)
    return cause.name in withheld or (cause.kind == "file" and paths.covers(withheld, cause.name))


def _files(spec: WorkspaceSpec) -> Iterator[Cause]:
    """Yields ignored files only. Other untracked ones are uncommitted work, and so no part of the base."""
    given = (*spec.dependency_folders, *spec.copies)
    for path in spec.ignored:
        entry = f"{path}/" if (spec.repo.root / path).is_dir() else str(path)
        if not paths.matches(entry, _NOT_AN_INPUT) and not any(map(path.is_relative_to, given)):
            yield Cause("file", str(path))


def _variables(spec: WorkspaceSpec) -> Iterator[Cause]:
    given = {*machine.variables(os.environ, network=True), *spec.settings.project.env, *host.PROXIES}
    names = {name for name in os.environ if name.isidentifier() and not _SET_BY_REMIT.fullmatch(name)} | {"CI"}
    if os.environ.get("CI"):
        names.remove("CI")
    yield from (Cause("variable", name) for name in sorted(names - given))


def _paths(spec: WorkspaceSpec) -> Iterator[Cause]:
    """Yields the paths that a checkout cannot see: in the home, beside the repository, or named by a variable."""
    if not spec.sandbox.confines:
        return
    shown = [mount.target for mount in spec.mounts]
    # A checkout needs its own files at these places, so only what lies beside them can be shown.
    reserved = [
        spec.repo.root,
        slots.state_folder(),
        spec.home / ".cache/-",
        *(cache.place for cache in spec.build_caches),
    ]
    reserved += [*spec.tool_settings, *(mount.target for mount in spec.mounts if mount.mode != "read")]
    named = [
        Path(value) for name, value in os.environ.items() if value.startswith("/") and not _SET_BY_REMIT.fullmatch(name)
    ]
    waiting = [spec.home]
    if spec.repo.root.parent not in (Path("/"), Path("/tmp")):
        waiting.append(spec.repo.root.parent)
    waiting += [
        path for path in named if not spec.home.is_relative_to(path) and not spec.repo.root.is_relative_to(path)
    ]
    seen = set()
    while waiting:
        path = waiting.pop(0)
        is_usable = os.access(path, os.R_OK) and (path.is_dir() or path.is_file()) and not path.is_symlink()
        if path in seen or not is_usable or any(map(path.is_relative_to, (*reserved, *shown, *_NOT_FILES))):
            continue
        seen.add(path)
        if any(place.is_relative_to(path) for place in reserved):
            waiting += sorted(path.iterdir())
        else:
            yield Cause("path", str(path))


def _services(attempts: set[int | Path]) -> Iterator[Cause]:
    """Yields the services that the tests tried to reach, except the sockets of the C library and the desktop."""
    for tried in sorted(attempts, key=str):
        if isinstance(tried, int):
            yield Cause("port", str(tried))
        elif _SERVICE_SOCKET.search(str(tried)):
            yield Cause("socket", str(tried))


def _granting(spec: WorkspaceSpec, causes: Sequence[Cause]) -> WorkspaceSpec:
    """Returns the spec with the causes granted, through the very settings that the owner will be told to write."""
    files = [cause.name for cause in causes if cause.kind == "file"]
    variables = [cause.name for cause in causes if cause.kind == "variable"]
    outside = [cause.name for cause in causes if cause.kind == "path"]
    existing = [name for name in files if (spec.repo.root / name).exists()]
    small = [name for name in existing if _is_small(spec.repo.root / name)]
    read = [name for name in (*outside, *(set(existing) - set(small))) if (spec.repo.root / name).exists()]
    project = spec.settings.project
    sandbox = spec.settings.sandbox
    env = project.env | {name: os.environ.get(name, "") for name in variables}
    project = project.but(copied=(*project.copied, *map(glob.escape, small)), env=env)
    sandbox = sandbox.but(read=(*sandbox.read, *read), check_network=False)
    return replace(spec, settings=spec.settings.but(project=project, sandbox=sandbox))


def _is_small(path: Path) -> bool:
    files = list(islice(files_in(path), LARGEST_COPY + 1))
    return len(files) <= LARGEST_COPY and sum(file.size for file in files) < 50 * 2**20
