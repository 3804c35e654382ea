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
    """Works out what a checkout must install and build before its tests run.

    `changed` are the manifests by which the owner's installed dependencies do not fit the commit.
    """
    all_projects = projects.find(root)
    homes = {path: _project_of(path, all_projects) for path in changed if not _is_beside_the_tests(path)}
    unknown = [path for path, project in homes.items() if project is None]
    installs: list[str] = []
    scripts: list[str] = []
    builds = [step for step in (make.generate(root, owner), gettext.build(root, owner)) if step]
    renews_python = False
    for project in all_projects:
        folder = project.folder
        toolchain = project.toolchain
        own = [path for path, home in homes.items() if home is project]
        install: str | None = ""
        if own:
            install = toolchain.install(folder, owner, [posixpath.relpath(path, folder.path) for path in own])
        if install is None:
            unknown += own
        elif install:
            installs.append(folder.from_root(install))
            if toolchain.ecosystem == "python":
                renews_python = True
            if after_install := toolchain.after_install(folder, owner):
                scripts.append(folder.from_root(after_install))
        if build_needs := toolchain.build_needs(folder, owner):
            installs.append(folder.from_root(build_needs))
        if build := toolchain.build(folder, owner):
            builds.append(folder.from_root(build))
    return Preparation(
        install=_in_turn(installs),
        build=_in_turn([*scripts, *builds]),
        runs_scripts=bool(scripts),
        renews_python=renews_python,
        unknown=tuple(unknown),
    )


def _is_beside_the_tests(manifest: str) -> bool:
    """Whether it belongs to docs, an example or a fixture."""
    return projects.is_aside(manifest) and not manifest.startswith(("tests/requirements", "test/requirements"))


def _project_of(manifest: str, all_projects: list[Project]) -> Project | None:
    ecosystem = manifests.ecosystem(manifest)
    around = [
        project
        for project in all_projects
        if project.toolchain.ecosystem == ecosystem and project.folder.holds(manifest)
    ]
    return max(around, key=lambda project: len(project.folder.path), default=None)


def _in_turn(commands: Sequence[str]) -> str | None:
    """Joins the commands. Each gets a shell of its own, since it may change the folder."""
    if len(commands) > 1:
        return " && ".join(f"( {command} )" for command in commands)
    return commands[0] if commands else None
