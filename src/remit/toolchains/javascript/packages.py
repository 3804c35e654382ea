"""The packages of a JavaScript project, and who manages them."""

import posixpath
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from remit.rules import paths
from remit.toolchains.base import Owner
from remit.toolchains.folder import Folder, children, table, texts

_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


def manager(project: Folder, owner: Owner) -> str:
    """Returns the package manager that the project names or has a lock file of, or npm if the owner lacks it."""
    named = str(project.json("package.json").get("packageManager", "")).partition("@")[0]
    locked = [program for lock, program in _LOCKS.items() if lock in project.files]
    workspace = ["pnpm"] if "pnpm-workspace.yaml" in project.files else []
    wanted = [program for program in (named, *locked, *workspace) if program in _LOCKS.values()]
    return next(filter(owner.has, wanted), "npm")


def members(project: Folder) -> list[Folder]:
    """The packages of a workspace, each after those that it depends on."""
    declared = project.json("package.json").get("workspaces")
    patterns = texts(table(declared).get("packages", declared))
    patterns += texts(project.yaml("pnpm-workspace.yaml").get("packages"))
    wanted = [f"{pattern}/package.json" for pattern in patterns if not pattern.startswith("!")]
    unwanted = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    files = [file for file in project.named("package.json") if "/" in file] if wanted else []
    manifests = [file for file in files if paths.covers(wanted, file) and not paths.covers(unwanted, file)]
    by_name = {str(project.json(file).get("name", file)): project.at(posixpath.dirname(file)) for file in manifests}
    graph = {name: sorted((depends_on(package) - {name}) & by_name.keys()) for name, package in by_name.items()}
    try:
        return [by_name[name] for name in TopologicalSorter(graph).static_order()]
    except CycleError:
        return list(by_name.values())


def depends_on(package: Folder) -> set[str]:
    manifest = package.json("package.json")
    return {name for key in _DEPENDENCIES for name in table(manifest, key)}


def covers_nested(outer: Folder, inner: Folder) -> bool:
    stands_alone = depends_on(inner) or "test" in table(inner.json("package.json"), "scripts")
    return any(member.holds(inner.path) for member in members(outer)) or not stands_alone


def is_installed(project: Folder, owner: Owner) -> bool:
    place = owner.place(project)
    folders = (folder for folder in (place, *place.parents) if folder.is_relative_to(owner.root))
    has_any = any((folder / name).exists() for folder in folders for name in ("node_modules", ".pnp.cjs"))
    return has_any or not depends_on(project)


def entry_points(package: Folder) -> Iterator[str]:
    """The files that an import of the package, or one of its programs, leads to."""
    manifest = package.json("package.json")
    waiting: list[Any] = [manifest.get(key) for key in ("main", "module", "exports", "bin")]
    while waiting:
        entry = waiting.pop()
        if isinstance(entry, str):
            yield posixpath.normpath(entry)
        waiting += children(entry)


def linked(project: Folder, owner: Owner) -> Iterator[Path]:
    """Finds the packages that are linked into node_modules by `file:`, `link:` or `npm link`."""
    for package in (project, *members(project)):
        installed = owner.place(package) / "node_modules"
        for link in (*installed.glob("*"), *installed.glob("@*/*")):
            if link.is_symlink() and (link / "package.json").is_file():
                yield link.resolve()
