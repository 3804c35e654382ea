"""What all workspaces of one run have in common."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from remit.errors import Refusal
from remit.folders import matching
from remit.git import checkout, extras
from remit.git.branches import Branches, Tag, tags
from remit.git.configuration import Configuration
from remit.git.hooks import Hooks
from remit.git.repo import GitError, Repo
from remit.rules import hosts, paths
from remit.rules.hosts import Host
from remit.rules.settings import Settings
from remit.sandbox import host
from remit.sandbox.base import Mount, Sandbox
from remit.sandbox.reach import Beyond, Reach
from remit.toolchains import gettext, machine, preparing, projects, registries
from remit.toolchains.base import BuildCache, Owner
from remit.toolchains.folder import Folder
from remit.toolchains.preparing import Preparation
from remit.toolchains.projects import Project
from remit.toolchains.python import environments
from remit.toolchains.python.environments import is_environment
from remit.toolchains.runners.base import join
from remit.workspace import copied_secrets, dependencies, owner


@dataclass(frozen=True)
class WorkspaceSpec:
    repo: Repo
    settings: Settings
    sandbox: Sandbox
    installed_for: str
    """The commit that the owner's dependency folders are taken to fit."""
    target: str | None = None
    """The branch that changes are for."""
    remote: str = "origin"
    cancelled: Callable[[], bool] = lambda: False
    pin: Callable[[str], None] = lambda _: None
    """Called with each commit that is about to be checked out."""
    on_attempt: Callable[[int | Path], None] | None = None
    """Called when a command tries a port or a socket of the host's that it cannot reach."""
    on_refusal: Callable[[str], None] = lambda _: None
    """Called with each host that a sandbox asked for and may not reach."""
    sources: Mapping[str, str] = field(default_factory=dict)
    """Where each command that was detected came from."""
    left_out: tuple[str, ...] = ()
    """The commands that were detected and are not used, each with its reason."""

    def for_job(
        self, cancelled: Callable[[], bool], pin: Callable[[str], None], on_refusal: Callable[[str], None]
    ) -> "WorkspaceSpec":
        """The same spec for another job, with all that has been found out about it."""
        _ = self.mounts, self.environment, self.likeness, self.tags, self.tool_settings, self.copies, self.reach()
        _ = self._editable
        return self.but(cancelled=cancelled, pin=pin, on_refusal=on_refusal)

    def but(self, **changes: Any) -> "WorkspaceSpec":
        """A copy that keeps all cached properties. Use it only for changes that leave those true."""
        other = replace(self, **changes)
        vars(other).update(vars(self) | vars(other))
        return other

    @cached_property
    def home(self) -> Path:
        return Path.home().resolve()

    @cached_property
    def owner(self) -> Owner:
        ask = partial(owner.ask, self.repo, self.sandbox)
        return Owner(
            self.repo.root, self.home, os.environ, dependencies.untracked(self.repo), ask, self.sandbox.isolates
        )

    def folder_at(self, commit: str) -> Folder:
        return Folder(self.repo.files(commit), partial(self.repo.read, commit))

    @cached_property
    def _owners_commit(self) -> Folder:
        """The files that decide what a checkout may see of the machine. They are never a builder's."""
        is_known = self.repo.has(self.installed_for)
        return self.folder_at(self.installed_for if is_known else self.repo.commit_at("HEAD") or "HEAD")

    @cached_property
    def projects(self) -> list[Project]:
        return projects.find(self._owners_commit)

    @cached_property
    def dependency_folders(self) -> list[Path]:
        return [path for path in self.owner.untracked if dependencies.is_installed(self.repo.root, path)]

    @cached_property
    def environments(self) -> list[Path]:
        """The Python environments that the owner uses, the outermost project's first."""
        found = (project.toolchain.environment(project.folder, self.owner) for project in self.projects)
        at_root = environments.of(Folder((), lambda _: None), self.owner)
        return list(dict.fromkeys(filter(None, (*found, at_root))))

    @property
    def environment(self) -> Path | None:
        """The Python environment that every command has on its PATH."""
        return next(iter(self.environments), None)

    @property
    def lost_paths(self) -> list[Path]:
        """What checkouts borrow, and the owner has removed."""
        borrowed = (self.repo.root / path for path in (*self.dependency_folders, *self.copies, *self.environments))
        return [path for path in borrowed if not path.exists()]

    @cached_property
    def copies(self) -> list[Path]:
        """Untracked files that each checkout gets."""
        made = [
            f"/{join(project.folder.path, name)}".replace("/./", "/")
            for project in self.projects
            for name in project.toolchain.generated(project.folder)
        ]
        patterns = (*made, *machine.VERSION_FILES)
        found = [
            path
            for path in self.owner.untracked
            if paths.matches(str(path), patterns) and (self.repo.root / path).is_file()
        ]
        found += map(Path, gettext.compiled(self._owners_commit, self.owner))
        for pattern in self.settings.project.copied:
            if pattern.startswith(("/", "~")) or {"..", ".git"} & set(Path(pattern).parts) or not Path(pattern).parts:
                raise Refusal(
                    f"project.copy names {pattern!r}, which is not a file of the repository.",
                    "Use a path from the repository's root, or list it in read under [sandbox].",
                )
            existing = filter(Path.exists, matching(self.repo.root, pattern))
            matched = [path.relative_to(self.repo.root) for path in existing]
            if not matched:
                raise Refusal(f"project.copy names {pattern!r}, which does not exist.", "Create it, or take it out.")
            found += matched
        return found

    @cached_property
    def copied_secrets(self) -> set[str]:
        return copied_secrets.of([self.repo.root / path for path in self.copies])

    @cached_property
    def mounts(self) -> list[Mount]:
        root = self.repo.root
        own = [root / path for path in self.dependency_folders if is_environment(root / path)]
        tools = machine.mounts(os.environ, self.home, [*own, *self.environments])
        # An environment that is only linked from the repository still has its real path in its scripts.
        outside = [path.resolve() for path in (*own, *self.environments) if not path.resolve().is_relative_to(root)]
        tools += [Mount(path, path) for path in (*outside, *self.neighbours)]
        read = [Mount(path, path) for path in self._listed("read", self.settings.sandbox.read)]
        write = [Mount(path, path, "write") for path in self._listed("write", self.settings.sandbox.write)]
        shown = [mount for mount in tools if self.is_apart(mount.target) or mount.target in self.neighbours]
        return [*shown, *read, *write]

    def is_apart(self, path: Path) -> bool:
        """Whether the path is no part of the owner's source. Their environment may well lie in another working tree."""
        return self._in_a_working_tree(path) is None or (
            is_environment(path) and not path.is_relative_to(self.repo.root)
        )

    @cached_property
    def neighbours(self) -> list[Path]:
        """The packages that the owner's projects depend on by path, and that no checkout holds."""
        found = (path for project in self.projects for path in project.toolchain.neighbours(project.folder, self.owner))
        untracked = [self.repo.root / path for path in self.owner.untracked if path not in self.dependency_folders]
        return [
            path
            for path in dict.fromkeys(found)
            if path.is_dir()
            and not (self.home.is_relative_to(path) or self.repo.root.is_relative_to(path))
            and (self._in_a_working_tree(path) is None or any(map(path.is_relative_to, untracked)))
        ]

    @cached_property
    def neighbour_stamps(self) -> list[int]:
        """When each neighbour was last edited. The owner may be at work on a package that this one needs."""
        return [dependencies.last_edited(folder) for folder in self.neighbours]

    @cached_property
    def private_in_neighbours(self) -> list[Path]:
        return [
            path for folder in self.neighbours for path in (folder / ".git", folder / ".npmrc", *folder.glob(".env*"))
        ]

    @cached_property
    def tool_settings(self) -> dict[Path, str]:
        return machine.settings(os.environ, self.home, self.repo.root)

    @cached_property
    def credentials(self) -> list[Mount]:
        """The owner's logins for package registries, which only an install gets."""
        in_the_tree = [self.repo.root / path for path in self.owner.untracked if path.name in (".npmrc", "auth.json")]
        return [*machine.credentials(os.environ, self.home), *(Mount(path, path) for path in in_the_tree)]

    @cached_property
    def registry_variables(self) -> dict[str, str]:
        """The variables for package registries, which only an install gets.

        A builder's files have no say in which those are.
        """
        own = [self.repo.root / name for name in (".npmrc", ".yarnrc.yml")]
        return machine.registry_variables(os.environ, [*own, *(mount.source for mount in self.credentials)])

    @cached_property
    def registry_secrets(self) -> set[str]:
        return machine.secrets_in((mount.source for mount in self.credentials), self.registry_variables)

    @cached_property
    def ignored(self) -> list[Path]:
        return dependencies.ignored(self.repo)

    @cached_property
    def build_caches(self) -> list[BuildCache]:
        found = (project.toolchain.build_cache(project.folder, self.owner) for project in self.projects)
        return list({cache.variable: cache for cache in reversed(list(found)) if cache}.values())

    @cached_property
    def linked_environments(self) -> list[Mount]:
        """The environments that a checkout at another path links to, since their scripts name their own path."""
        folders = (self.repo.root / path for path in self.dependency_folders)
        return [Mount(folder, folder) for folder in folders if is_environment(folder) or folder.name == ".pixi"]

    @cached_property
    def _working_trees(self) -> list[Path]:
        """The repository's working trees, innermost first, since one may lie inside another."""
        return sorted({self.repo.root, *self.repo.worktrees()}, key=lambda tree: -len(tree.parts))

    def _in_a_working_tree(self, path: Path) -> Path | None:
        return next((path.relative_to(tree) for tree in self._working_trees if path.is_relative_to(tree)), None)

    def moved(self, path: Path, checkout: Path) -> Path:
        """Maps a path in the owner's source, in any of their working trees, to the same place in the checkout."""
        inside = self._in_a_working_tree(path)
        return (
            path
            if inside is None or (is_environment(path.parent) and self.is_apart(path.parent))
            else checkout / inside
        )

    @cached_property
    def _editable(self) -> list[Path]:
        return environments.editable_folders(self.environment) if self.environment else []

    def python_path(self, checkout: Path) -> list[Path]:
        """The owner's PYTHONPATH, and the editable installs that would not lead to this checkout by themselves."""
        elsewhere = [self.moved(path, checkout) for path in self._editable if self.moved(path, checkout) != path]
        return [
            *(self.moved(path.resolve(), checkout) for path in host.search_path(os.environ, "PYTHONPATH")),
            *elsewhere,
        ]

    @cached_property
    def _allowed_hosts(self) -> tuple[Host, ...]:
        variables = self.registry_variables | self.settings.project.env
        files = (mount.source for mount in self.credentials)
        own = registries.of_the_machine(files, machine.registry_variables(variables, ()))
        allowed = map(hosts.parse, self.settings.sandbox.allow_domains or ())
        return (*registries.public(), *own, *allowed)

    @cached_property
    def _projects_registries(self) -> tuple[Host, ...]:
        return tuple(dict.fromkeys(registries.of_the_project(self._owners_commit)))

    def reach(self, more: Iterable[Host] = (), beyond: Beyond = "nothing") -> Reach:
        """What a seat or an install gets of the network."""
        trusted = tuple(dict.fromkeys((*self._allowed_hosts, *more)))
        untrusted = tuple(registry for registry in self._projects_registries if registry not in trusted)
        proxies = host.proxies({**os.environ, **self.settings.project.env})
        return Reach((*trusted, *untrusted), beyond, proxies, self.on_refusal, untrusted)

    def _listed(self, key: str, listed: tuple[str, ...]) -> list[Path]:
        named = [Path(os.path.normpath(self.repo.root / Path(name).expanduser())) for name in listed]
        for path in named:
            if not path.exists():
                raise Refusal(f"sandbox.{key} names {path}, which does not exist.", "Create it, or take it out.")
        if self.home not in named and Path.home() not in named:
            return named
        # The scratch home is mounted at this very path, and tools must be able to write its cache.
        inside = [path for path in self.home.iterdir() if path.exists() and path.name != ".cache"]
        return [path for path in (*named, *inside) if path != self.home]

    @cached_property
    def git(self) -> Configuration:
        return Configuration(self.repo)

    @property
    def initialised_submodules(self) -> list[str]:
        head = self.repo.commit_at("HEAD") if (self.repo.root / ".gitmodules").exists() else None
        return [
            path
            for path in (extras.gitlinks(self.repo, head) if head else ())
            if extras.is_initialised(self.repo, path)
        ]

    @cached_property
    def hooks(self) -> Hooks:
        return Hooks(self.git)

    @cached_property
    def tags(self) -> list[Tag]:
        return tags(self.repo)

    @cached_property
    def likeness(self) -> checkout.Likeness:
        return checkout.Likeness(self.git, Branches(self.repo, self.target, self.remote))

    def stale_for(self, commit: str) -> list[str]:
        """The manifests by which the owner's installed dependencies do not fit this commit."""
        try:
            return dependencies.changed(self.repo, self.installed_for, commit)
        except GitError:
            if self.repo.has(self.installed_for):
                raise
            # The owner has purged that commit. A new run would assume the same as this.
            return dependencies.changed(self.repo, self.repo.commit_at("HEAD") or commit, commit)

    @cached_property
    def _preparations(self) -> dict[str, Preparation]:
        return {}

    def preparation(self, commit: str) -> Preparation:
        """How to install and build this commit. The owner's `setup` takes the place of what Remit would work out."""
        if setup := self.settings.project.setup:
            return Preparation(install=setup)
        if commit not in self._preparations:
            self._preparations[commit] = preparing.of(self.folder_at(commit), self.owner, self.stale_for(commit))
        return self._preparations[commit]
