"""What a toolchain is asked, and what it is told of the owner's machine."""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from remit.toolchains.folder import Folder
from remit.toolchains.functions import Language


@dataclass(frozen=True)
class Owner:
    root: Path
    home: Path
    variables: Mapping[str, str]
    untracked: Sequence[Path]
    """All untracked paths, ignored or not, relative to the root. A wholly untracked folder is one entry."""
    ask: Callable[[Sequence[str], Path], str | None]
    """What a program prints when it is run in a folder of the owner's, or None if it fails. It can change nothing."""
    has_private_layers: bool
    """Whether a checkout can install into the owner's environment without changing it."""

    def has(self, program: str) -> bool:
        return shutil.which(program, path=self.variables.get("PATH", os.defpath)) is not None

    def place(self, folder: Folder) -> Path:
        return self.root / folder.path

    def untracked_in(self, folder: Folder) -> list[Path]:
        """Returns the untracked paths in the folder, relative to it."""
        return [path.relative_to(folder.path) for path in self.untracked if folder.holds(str(path))]


class Command(NamedTuple):
    text: str
    source: str
    """Where it came from, such as `tox.ini`."""


class BuildCache(NamedTuple):
    variable: str
    place: Path
    """Where the owner's own builds keep it."""


def _returns_none(*_: object) -> None:
    return None


def _returns_empty(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True, kw_only=True)
class Toolchain:
    """One ecosystem. Each command is for a shell in the project's folder."""

    name: str
    ecosystem: str = "other"
    """The ecosystem whose manifests say what it installs."""
    marks: tuple[str, ...]
    """A folder with one of these files is a project."""
    sources: Mapping[str, tuple[str, ...]]
    """The suffixes of its source files, by language. The check `tests` makes sure that the tests load such files."""
    tests: Callable[[Folder, Owner], list[Command]]
    """Returns the test commands, the best first. A later one is used if those before it do not run."""
    covers_nested: Callable[[Folder, Folder], bool] = lambda outer, inner: True
    """Whether a project's tests and installs take in another that lies inside it."""
    is_installed: Callable[[Folder, Owner], bool] = lambda folder, owner: True
    environment: Callable[[Folder, Owner], Path | None] = _returns_none
    """Where the owner has the project's own programs, under `bin`."""
    install: Callable[[Folder, Owner, Sequence[str]], str | None] = _returns_none
    """Returns the command that installs the changed manifests: empty if no test needs them, None if it is unknown."""
    after_install: Callable[[Folder, Owner], str | None] = _returns_none
    """Runs the packages' own scripts, which the install has left out so that they never see the owner's credentials."""
    build: Callable[[Folder, Owner], str | None] = _returns_none
    """Makes anew what the owner has built and the tests load. It has no registry."""
    build_needs: Callable[[Folder, Owner], str | None] = _returns_none
    """Installs what the build needs."""
    build_cache: Callable[[Folder, Owner], BuildCache | None] = _returns_none
    generated: Callable[[Folder], Iterable[str]] = _returns_empty
    """Untracked files that installing wrote, and that no change to the source outdates."""
    neighbours: Callable[[Folder, Owner], Iterable[Path]] = _returns_empty
    """The packages that it depends on by path."""
    version: tuple[str, ...] = ()
    """A command that shows which version a version manager has picked."""
    language: Language | None = None
    """For the check `behaviour`, which does not apply without one."""

    dependency_folders: tuple[str, ...] = ()
    """The names of untracked folders that hold what is installed."""
    programs: tuple[str, ...] = ()
    """Folders in the owner's home that a checkout may read."""
    downloads: tuple[str, ...] = ()
    """Folders in the home of which a checkout gets a private view. `$NAME` stands for a variable's value."""
    settings: tuple[str, ...] = ()
    """Files in the home that a checkout gets without their secrets, and an install whole."""
    credentials: tuple[str, ...] = ()
    """Files in the home that only an install gets."""
    variables: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    """Variables that name folders which a checkout may read."""
    registry_variables: tuple[str, ...] = ()
    """Patterns for the variables that only an install gets."""
    registries: tuple[str, ...] = ()
    """The public hosts that its packages come from."""
    own_registries: Mapping[str, str] = field(default_factory=dict)
    """By the pattern for a project's file: an expression whose matches hold the addresses of further registries."""
    offline: Mapping[str, str] = field(default_factory=dict)
    """Variables for a command that has no network."""
