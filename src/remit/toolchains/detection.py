"""The suites and linters of a repository, as its own files give them."""

import posixpath
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from remit.toolchains import cmake, gradle, linters, make, maven, meson, projects, python, written
from remit.toolchains.base import Command, Owner
from remit.toolchains.folder import Folder
from remit.toolchains.projects import Project

# Of several build systems for the same code, the owner uses one.
_ALTERNATIVES = ((cmake.TOOLCHAIN, meson.TOOLCHAIN), (maven.TOOLCHAIN, gradle.TOOLCHAIN))


@dataclass(frozen=True)
class FoundSuite:
    commands: list[Command]
    """The best first, each for a shell at the root."""
    paths: tuple[str, ...] = ()
    """The paths that the suite covers. Empty means all."""


@dataclass(frozen=True)
class Found:
    suites: list[FoundSuite]
    not_installed: list[str]
    """The projects that have tests, which the owner cannot run either."""


def suites(root: Folder, owner: Owner, environment: Path | None) -> Found:
    """Finds the test suites. `environment` is the Python environment that every command has on its PATH."""
    all_projects = projects.find(root)
    tested = _with_tests(all_projects, owner)
    ready = [(project, commands) for project, commands in tested if _can_run(project, owner)]
    has_tests_at_the_root = any(project.folder.path == "." for project, _ in tested)
    by_make = [] if has_tests_at_the_root else make.tests(root, owner)
    if by_make:
        only_delegates = any(step.step.folder != "." or "-C" in step.step.args for step in written.commands(root))
        if not (ready and only_delegates):
            inner = [_suite(project, commands, all_projects, owner, environment) for project, commands in ready]
            return Found([FoundSuite(by_make), *inner], [])
    left_out = [
        f"{project.toolchain.name} in {project.folder.path}/"
        for project, commands in tested
        if ready and (project, commands) not in ready
    ]
    return Found(
        [_suite(project, commands, all_projects, owner, environment) for project, commands in ready or tested], left_out
    )


def _with_tests(all_projects: list[Project], owner: Owner) -> list[tuple[Project, list[Command]]]:
    tested: list[tuple[Project, list[Command]]] = []
    for project in all_projects:
        # A few Python scripts beside a project of another kind are no second project.
        is_loose = project.toolchain is python.TOOLCHAIN and not project.folder.first(*project.toolchain.marks)
        if is_loose and any(earlier.folder.path == "." for earlier, _ in tested):
            continue
        commands = project.toolchain.tests(_without_inner_projects(project, all_projects), owner)
        rivals = next((group for group in _ALTERNATIVES if project.toolchain in group), ())
        same_code = [
            rival_commands
            for rival, rival_commands in tested
            if rival.toolchain in rivals and rival.folder.holds(project.folder.path)
        ]
        if same_code and project.folder.path == ".":
            same_code[0].extend(commands)
        elif not same_code and commands:
            tested.append((project, commands))
    for project, commands in tested:
        if project.toolchain in _ALTERNATIVES[0] and project.folder.path == ".":
            commands += make.tests(project.folder, owner)
    return tested


def _without_inner_projects(project: Project, all_projects: list[Project]) -> Folder:
    own = project.folder
    inner = [
        nested.folder
        for nested in all_projects
        if nested.toolchain is project.toolchain and nested is not project and own.holds(nested.folder.path)
    ]
    files = list(own.all_files)
    for folder in inner:
        files = [file for file in files if not folder.holds(file)]
    return Folder(files, own.read_from_root, own.path) if inner else own


def _can_run(project: Project, owner: Owner) -> bool:
    toolchain = project.toolchain
    return all(map(owner.has, toolchain.version[:1])) and toolchain.is_installed(project.folder, owner)


def _suite(
    project: Project, commands: list[Command], all_projects: list[Project], owner: Owner, environment: Path | None
) -> FoundSuite:
    at_root = [Command(_from_root(project, owner, environment, command.text), command.source) for command in commands]
    # Of commands with one text, the first gives the source, and the last the place in the order.
    by_text = {command.text: command for command in reversed(at_root)}
    return FoundSuite(list(reversed(by_text.values())), _paths(project, all_projects))


def _from_root(project: Project, owner: Owner, environment: Path | None, command: str) -> str:
    own = project.toolchain.environment(project.folder, owner)
    if own and own != environment:
        place = owner.place(project.folder)
        if own.is_relative_to(place):
            programs = f'"$PWD"/{shlex.quote(str(own.relative_to(place)))}'
        else:
            programs = shlex.quote(str(own))
        command = f'export PATH={programs}/bin:"$PATH" && {command}'
    return project.folder.from_root(command)


def _paths(project: Project, all_projects: list[Project]) -> tuple[str, ...]:
    """Returns the project's folder and those it may depend on: projects of its toolchain, or named in its manifests."""
    manifests = "\n".join(project.folder.text(name) for name in project.toolchain.marks)
    related = [
        neighbour.folder.path
        for neighbour in all_projects
        if neighbour.toolchain is project.toolchain or f"/{posixpath.basename(neighbour.folder.path)}" in manifests
    ]
    if project.folder.path == ".":
        return ()
    return tuple(dict.fromkeys((project.folder.path, *(path for path in related if path != "."))))


def lint(root: Folder, owner: Owner, environment: Path | None) -> Iterator[Command]:
    by_folder: dict[str, list[Project]] = {}
    for project in projects.find(root):
        by_folder.setdefault(project.folder.path, []).append(project)
    for together in by_folder.values():
        folder = together[0].folder
        own = next(filter(None, (project.toolchain.environment(folder, owner) for project in together)), None)
        places = [owner.place(folder) / "node_modules/.bin", owner.place(folder) / "vendor/bin"]
        if own:
            places.append(own / "bin")

        def is_installed(program: str, places: list[Path] = places) -> bool:
            return any((place / program).exists() for place in places) or owner.has(program)

        steps = [(step.text, step.source) for step in written.commands(folder) if step.step.folder == "."]
        for text, source in linters.detect(folder.files, folder.read, steps, is_installed):
            yield Command(_from_root(together[0], owner, environment, text), source)
