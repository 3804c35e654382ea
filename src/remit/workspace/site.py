"""What all workspaces of one run have in common."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from remit.errors import Refusal
from remit.git import checkout
from remit.git.repo import GitError, Repo
from remit.rules.settings import Settings
from remit.sandbox import domains, host
from remit.sandbox.base import Mount, Sandbox
from remit.toolchains import manifests
from remit.workspace import dependencies


@dataclass(frozen=True)
class Site:
    repo: Repo
    settings: Settings
    sandbox: Sandbox
    installed_for: str
    """The commit that the owner's dependency folders are taken to fit."""
    cancelled: Callable[[], bool] = lambda: False
    tags: bool = True
    """X3: tags lead to the history, which says what became of a change."""
    pin: Callable[[str], None] = lambda _: None
    """Called with each commit that is about to be checked out."""

    def for_job(self, cancelled: Callable[[], bool], pin: Callable[[str], None]) -> "Site":
        """The same site for another job, with all that has been found out about it."""
        _ = self.mounts, self.environment, self.ignores
        other = replace(self, cancelled=cancelled, pin=pin)
        vars(other).update(vars(self) | vars(other))
        return other

    @cached_property
    def home(self) -> Path:
        return Path.home().resolve()

    @cached_property
    def _untracked(self) -> list[Path]:
        return dependencies.untracked(self.repo)

    @cached_property
    def dependency_folders(self) -> list[Path]:
        return [path for path in self._untracked if dependencies.is_installed(self.repo.root / path)]

    @cached_property
    def environment(self) -> Path | None:
        """The Python environment that the tests run in: the active one if it is the repository's, else its own."""
        root = self.repo.root
        own = [root / path for path in self.dependency_folders if dependencies.is_environment(root / path)]
        active = host.search_path(os.environ, "VIRTUAL_ENV")
        at_root = sorted((path for path in own if path.parent == root), key=lambda path: path.name != ".venv")
        return next(iter([path for path in active if path in own] or at_root or active), None)

    @cached_property
    def copies(self) -> list[Path]:
        """Untracked files that each checkout gets."""
        found = [path for path in self._untracked if dependencies.is_generated(self.repo.root / path)]
        for pattern in self.settings.project.copied:
            if pattern.startswith(("/", "~")) or {"..", ".git"} & set(Path(pattern).parts) or not Path(pattern).parts:
                raise Refusal(
                    f"project.copy names {pattern!r}, which is not a file of the repository.",
                    "Use a path from the repository's root, or list it in read under [sandbox].",
                )
            matched = [path.relative_to(self.repo.root) for path in self.repo.root.glob(pattern)]
            if not matched:
                raise Refusal(f"project.copy names {pattern!r}, which does not exist.", "Create it, or take it out.")
            found += matched
        return found

    @cached_property
    def copied_variables(self) -> dict[str, str]:
        """What the copied `.env` files set."""
        files = (self.repo.root / path for path in self.copies if ".env" in path.name)
        text = "\n".join(file.read_text(errors="replace") for file in files if file.is_file())
        return dict(re.findall(r"""^(?:export )?(\w+) ?= ?["']?([^\s"']+)""", text, re.M))

    @cached_property
    def mounts(self) -> list[Mount]:
        root = self.repo.root
        environments = [root / path for path in self.dependency_folders if dependencies.is_environment(root / path)]
        tools = host.mounts(os.environ, self.home, environments)
        # An environment that is only linked from the repository still has its real path in its scripts.
        tools += [Mount(path.resolve(), path.resolve()) for path in environments if path.is_symlink()]
        borrowed = [Mount(folder, folder) for folder in checkout.object_folders(self.repo)[1:]]
        read = [Mount(path, path) for path in self._listed("read", self.settings.sandbox.read)]
        write = [Mount(path, path, "write") for path in self._listed("write", self.settings.sandbox.write)]
        return [*(mount for mount in tools if not mount.target.is_relative_to(root)), *borrowed, *read, *write]

    @cached_property
    def linked_environments(self) -> list[Mount]:
        """Their scripts name their own path, so a checkout at another path links to them."""
        folders = (self.repo.root / path for path in self.dependency_folders)
        return [Mount(folder, folder) for folder in folders if dependencies.is_environment(folder)]

    def moved(self, path: Path, checkout: Path) -> Path:
        """What leads into the owner's tree leads into the checkout."""
        return checkout / path.relative_to(self.repo.root) if path.is_relative_to(self.repo.root) else path

    def python_path(self, checkout: Path) -> list[Path]:
        """PYTHONPATH for a checkout at another path."""
        root = self.repo.root
        editable = dependencies.editable_folders(self.environment, root) if self.environment else []
        moved = [self.moved(path.resolve(), checkout) for path in host.search_path(os.environ, "PYTHONPATH")]
        return [*moved, *(checkout / folder for folder in editable)]

    @property
    def domains(self) -> tuple[str, ...]:
        allowed = self.settings.sandbox.allow_domains
        return domains.REGISTRIES if allowed is None else allowed

    def _listed(self, key: str, listed: tuple[str, ...]) -> list[Path]:
        paths = [Path(os.path.normpath(self.repo.root / Path(name).expanduser())) for name in listed]
        for path in paths:
            if not path.exists():
                raise Refusal(f"sandbox.{key} names {path}, which does not exist.", "Create it, or take it out.")
        if self.home not in paths and Path.home() not in paths:
            return paths
        # The scratch home is mounted at this very path, and tools must be able to write its cache.
        inside = [path for path in self.home.iterdir() if path.exists() and path.name != ".cache"]
        return [path for path in (*paths, *inside) if path != self.home]

    @cached_property
    def ignores(self) -> bytes:
        return checkout.owners_ignores(self.repo)

    @cached_property
    def filters(self) -> set[str]:
        """The owner's git filters, but for LFS, under which a file is stored in another form than it is edited in."""
        found = self.repo.named_settings("filter", "(smudge|process)")
        return {name for name, command in found.items() if command not in ("", "cat")} - {"lfs"}

    def stale_for(self, commit: str) -> list[str]:
        """The manifests by which the owner's installed dependencies do not fit this commit."""
        try:
            return dependencies.changed(self.repo, self.installed_for, commit)
        except GitError:
            if self.repo.has(self.installed_for):
                raise
            # The owner has purged that commit. A new run would assume the same as this.
            return dependencies.changed(self.repo, self.repo.commit_at("HEAD") or commit, commit)

    def setup_for(self, commit: str) -> str | None:
        if self.settings.project.setup or not self.stale_for(commit):
            return self.settings.project.setup
        return manifests.install_command(self.repo.files(commit))
