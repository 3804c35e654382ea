"""What a fresh checkout of a commit needs before its tests can run."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass

from remit.toolchains import gettext, make, manifests, projects
from remit.toolchains.base import Owner
from remit.toolchains.folder import Folder
from remit.toolchains.projects import Project


@dataclass(frozen=True)
class Preparation:
    install: str | None = None
    """Runs with the network and the owner's registries."""
    build: str | None = None
    """Runs with neither, unless it has packages' scripts to run, which may download."""
    runs_scripts: bool = False
    renews_python: bool = False
    unknown: tuple[str, ...] = ()
    """The changed manifests that Remit cannot install from."""

    @property
    def is_needed(self) -> bool:
        return bool(self.install or self.build)


def of(root: Folder, owner: Owner, changed: Sequence[str]) -> Preparation:
    """`changed` are the manifests by which the owner's installed dependencies do not fit the commit."""
    every = projects.find(root)
    homes = {path: _project_of(path, every) for path in changed if not _is_beside_the_tests(path)}
    unknown = [path for path, project in homes.items() if project is None]
    installs, builds = [], [make.generate(root, owner), gettext.build(root, owner)]
    renews_python = False
    scripts = []
    for project in every:
        folder, toolchain = project.folder, project.toolchain
        own = [path for path, home in homes.items() if home is project]
        install = (
            toolchain.install(folder, owner, [posixpath.relpath(path, folder.path) for path in own]) if own else ""
        )
        unknown += own if install is None else []
        renews_python |= bool(install) and toolchain.ecosystem == "python"
        installs += [folder.from_root(step) for step in (install, toolchain.build_needs(folder, owner)) if step]
        scripts += [folder.from_root(step) for step in (install and toolchain.after_install(folder, owner),) if step]
        builds += [folder.from_root(step) for step in (toolchain.build(folder, owner),) if step]
    return Preparation(_in_turn(installs), _in_turn([*scripts, *builds]), bool(scripts), renews_python, tuple(unknown))


def _is_beside_the_tests(manifest: str) -> bool:
    """Whether it belongs to docs, an example or a fixture."""
    return projects.is_aside(manifest) and not manifest.startswith(("tests/requirements", "test/requirements"))


def _project_of(manifest: str, every: list[Project]) -> Project | None:
    ecosystem = manifests.ecosystem(manifest)
    around = [one for one in every if one.toolchain.ecosystem == ecosystem and one.folder.holds(manifest)]
    return max(around, key=lambda project: len(project.folder.path), default=None)


def _in_turn(commands: Sequence[str | None]) -> str | None:
    """Each in a shell of its own, since it may change the folder."""
    steps = [command for command in commands if command]
    return " && ".join(f"( {step} )" for step in steps) if len(steps) > 1 else next(iter(steps), None)
