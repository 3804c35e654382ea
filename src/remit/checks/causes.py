"""Whether it is Remit's doing that a test fails or is skipped on the base.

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
        """The line that gives it to a checkout."""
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


def find(runner: CommandRunner, suite: Suite, commit: str, base: CommandResult, silent: set[str]) -> Finding | None:
    """Looks for what a checkout lacks. `silent` holds the tests that are skipped, or red every time."""
    spec = runner.spec
    is_sound = base.green and not silent
    files = list(_files(spec))
    # With no test amiss, only a file can matter: one that makes a runner find more tests.
    if is_sound and not (files and base.results):
        return None
    lacking = [cause for cause in (*files, *_variables(spec), *_paths(spec)) if not _is_withheld(spec, cause)]
    question = ("no cause", suite.test, sorted(silent), base.green, files, listeners.ports() if silent else ())
    if runner.knows(question):
        return None
    command = suite.test if files else runner.command_for_tests(suite, commit, base, silent)
    attempts: set[int | Path] = set()

    def gained(causes: Sequence[Cause]) -> set[str]:
        wider = CommandRunner(replace(_granting(spec, causes), on_attempt=attempts.add), runner.ledger)
        return _gained(base, wider.trial(commit, command, 3 * base.seconds + 30), silent)

    tests = gained(lacking[:MOST_TRIED])
    services = []
    if tests or not is_sound:
        services = [cause for cause in _services(attempts) if not _is_withheld(spec, cause)]
    causes: list[Cause] = []
    # Ids that differ in every run, and tests that pass once they run alone, are nobody's doing.
    if tests and not gained([]):
        needed = _needed(lacking[:MOST_TRIED], lambda some: bool(gained(some)))
        narrowed = [_narrowed(spec, cause, needed, gained) for cause in needed]
        causes = list(dict.fromkeys(_widened_to_a_glob(spec, cause) for cause in narrowed))
    if causes or services:
        return Finding([*causes, *services], tests or silent)
    runner.learn(question)
    return None


def _gained(base: CommandResult, wider: CommandResult | None, silent: set[str]) -> set[str]:
    """Returns the tests that run or pass in the wider checkout, and did not in the plain one."""
    if wider is None or wider.code is None:
        return set()
    if not (wider.results and wider.results.tests):
        return {f"`{base.command}`"} if wider.green and not base.green else set()
    known = base.results.tests if base.results else {}
    gained = (silent & wider.having("pass")) | (base.having("skip") & wider.having("fail"))
    if len(wider.having("pass")) > len(base.having("pass")) or wider.command != base.command:
        gained |= wider.having("pass") - known.keys()
    return gained


def _needed(causes: list[Cause], helps: Callable[[list[Cause]], bool]) -> list[Cause]:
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
    needed = _needed(inside, lambda some: bool(gained([*rest, *some])))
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
    """What lies in the home and beside the repository, and what a variable names."""
    if not spec.sandbox.confines:
        return
    shown = [mount.target for mount in spec.mounts]
    # A checkout needs its own at these places, so only what lies beside them can be shown.
    own = [spec.repo.root, slots.state_folder(), spec.home / ".cache/-", *(cache.place for cache in spec.build_caches)]
    own += [*spec.tool_settings, *(mount.target for mount in spec.mounts if mount.mode != "read")]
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
        if path in seen or not is_usable or any(map(path.is_relative_to, (*own, *shown, *_NOT_FILES))):
            continue
        seen.add(path)
        if any(place.is_relative_to(path) for place in own):
            waiting += sorted(path.iterdir())
        else:
            yield Cause("path", str(path))


def _services(attempts: set[int | Path]) -> Iterator[Cause]:
    """The C library and the desktop have sockets of their own, which say nothing about a test."""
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
    there = [name for name in files if (spec.repo.root / name).exists()]
    small = [name for name in there if _is_small(spec.repo.root / name)]
    read = [name for name in (*outside, *(set(there) - set(small))) if (spec.repo.root / name).exists()]
    project = spec.settings.project
    sandbox = spec.settings.sandbox
    env = project.env | {name: os.environ.get(name, "") for name in variables}
    project = project.but(copied=(*project.copied, *map(glob.escape, small)), env=env)
    sandbox = sandbox.but(read=(*sandbox.read, *read), check_network=False)
    return replace(spec, settings=spec.settings.but(project=project, sandbox=sandbox))


def _is_small(path: Path) -> bool:
    files = list(islice(path.rglob("*"), LARGEST_COPY + 1)) if path.is_dir() else [path]
    return len(files) <= LARGEST_COPY and sum(file.lstat().st_size for file in files) < 50 * 2**20
