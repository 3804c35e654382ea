"""The hooks that the owner's `git commit` would run, and the files that they consist of."""

import hashlib
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from remit.folders import content, files_in, matching, text_of
from remit.git import changes
from remit.git.configuration import Configuration
from remit.git.repo import version
from remit.rules import paths

PRE_COMMIT = "pre-commit"
ON_THE_MESSAGE = ("prepare-commit-msg", "commit-msg")

_SETTINGS = (
    "/.pre-commit-config.y*ml", "/prek.toml", "/.husky/", "/.huskyrc*", "/husky.config.*", "/lefthook*.*",
    "/.lefthook*", "/.config/lefthook*", ".lintstagedrc*", "lint-staged.config.*", "/commitlint.config.*",
    "/.commitlintrc*", "/.gitlint", "/.overcommit.yml", "/.git-hooks/", "/.simple-git-hooks.*", "/.talismanrc",
)  # fmt: skip
_OWNERS_OWN_SETTINGS = ("lefthook-local.*", ".lefthook-local.*")
_INTERPRETER = (
    r"(?:\b(?:(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|source)|(?:^|\s)\.)(?: +-[a-z]+)* +(?:\"?\$\([^)]*\))?\S*?"
)
_MODULE = re.compile(r"\bpython[\d.]*(?: +-[A-Za-z])*? +-m +([\w.]+)")
_PACKAGE_HOOKS = re.compile(r"\b(?:npm|npx|pnpm|yarn|bunx?|lint-staged|commitlint|husky)\b")
_LARGEST_SCRIPT = 2**20


@dataclass(frozen=True)
class Hooks:
    configuration: Configuration

    @cached_property
    def folder(self) -> Path:
        repo = self.configuration.repo
        named = self.configuration.get("core.hookspath")
        return Path(os.path.normpath(repo.root / Path(named).expanduser())) if named else repo.common / "hooks"

    @cached_property
    def place(self) -> str | None:
        """The hooks' folder as a path in a checkout, or None if that folder is no part of the repository."""
        repo = self.configuration.repo
        if self.folder.is_relative_to(repo.common):
            return ".git/hooks"
        return str(self.folder.relative_to(repo.root)) if self.folder.is_relative_to(repo.root) else None

    @cached_property
    def events(self) -> list[str]:
        def is_there(event: str) -> bool:
            has_a_file = os.access(self.folder / event, os.X_OK) and (self.folder / event).is_file()
            # Husky installs a file for every event, which calls the project's own if there is one.
            is_idle = self.folder.parts[-2:] == (".husky", "_") and not (self.folder.parent / event).is_file()
            return (has_a_file and not is_idle) or event in self._commands

        return list(filter(is_there, (PRE_COMMIT, *ON_THE_MESSAGE)))

    @cached_property
    def _commands(self) -> dict[str, list[str]]:
        """The hooks that git's configuration names, by event."""
        commands, enabled = (self.configuration.named("hook", key) for key in ("command", "enabled"))
        found: dict[str, list[str]] = {}
        for key, event in self.configuration.entries if commands and version() >= (2, 54) else ():
            name = key.removeprefix("hook.").removesuffix(".event")
            if name in commands and key.endswith(".event") and "false" not in (enabled.get(name), enabled.get(event)):
                found.setdefault(event, []).append(commands[name])
        return found

    @cached_property
    def untracked(self) -> dict[str, Path]:
        """The owner's untracked hook files, by their place in a checkout."""
        repo = self.configuration.repo
        found = {str(self.place / file.relative_to(self.folder)): file for file in self._in_the_folder() if self.place}
        found |= {str(".git" / file.relative_to(repo.common)): file for file in self._in_the_git_directory()}
        found |= {file.name: file for pattern in _OWNERS_OWN_SETTINGS for file in repo.root.glob(pattern)}
        tracked = set(repo.files(repo.commit_at("HEAD") or "HEAD"))
        return {place: file for place, file in found.items() if place not in tracked}

    def _in_the_folder(self) -> Iterator[Path]:
        is_the_root = self.folder == self.configuration.repo.root
        for file in sorted(map(self.folder.joinpath, self.events)) if is_the_root else matching(self.folder, "**/*"):
            if file.is_file() and file.suffix != ".sample":
                yield file

    def _in_the_git_directory(self) -> Iterator[Path]:
        """A hook elsewhere may call the repository's own, and any may read a list in `info`."""
        common = self.configuration.repo.common
        yield from (file for file in matching(common, "hooks/**/*") if file.is_file() and file.suffix != ".sample")
        yield from (file for file in sorted(common.glob("info/*")) if self._is_a_named_list(file))

    def _is_a_named_list(self, file: Path) -> bool:
        is_gits = file.name in ("attributes", "exclude", "refs", "sparse-checkout", "grafts")
        return file.is_file() and not is_gits and f"info/{file.name}" in self.text

    def linked_into_the_tree(self, file: Path) -> str | None:
        """The tracked script that this hook is a link to, if it is one."""
        repo = self.configuration.repo
        target = file.resolve()
        is_inside = target.is_relative_to(repo.root) and not target.is_relative_to(repo.common)
        path = str(target.relative_to(repo.root)) if is_inside and target != file else None
        return path if path in repo.files(repo.commit_at("HEAD") or "HEAD") else None

    @cached_property
    def text(self) -> str:
        """The text of every hook that the owner has installed, as it is on their disk."""
        chained = (self.configuration.repo.common / "hooks" / event for event in self.events)
        scripts = dict.fromkeys((*self._in_the_folder(), *filter(Path.is_file, chained)))
        files = (file.path for script in scripts for file in files_in(script) if file.size < _LARGEST_SCRIPT)
        commands = (command for commands in self._commands.values() for command in commands)
        return "\n".join((*map(text_of, files), *commands))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the hooks and their settings that no commit holds."""
        files = (*self.untracked.values(), *(() if self.place else self._in_the_folder()))
        contents = [self.linked_into_the_tree(file) or content(file) for file in files]
        found = (str(self.folder), self.events, contents, self.configuration.for_hooks)
        return hashlib.sha256(repr(found).encode()).hexdigest()

    def own_files(self, files: Iterable[str]) -> set[str]:
        """Picks the files that are nothing but hooks, or their settings."""
        linked = set(map(self.linked_into_the_tree, self.untracked.values()))
        hooks = {posixpath.normpath(f"{self.place}/{event}") for event in (PRE_COMMIT, *ON_THE_MESSAGE) if self.place}
        return {path for path in files if path in linked or path in hooks or paths.matches(path, _SETTINGS)}

    def beside_the_hooks(self, files: Iterable[str]) -> set[str]:
        """Picks the files in the hooks' folder, which may be a shared one such as `scripts`."""
        return {path for path in files if self.place and path.startswith(f"{self.place}/")}

    def called_files(self, base: str) -> set[str]:
        """The tracked scripts that the hooks run, or that those run. Any may also be what a hook judges."""
        repo = self.configuration.repo
        tracked = changes.entries(repo, base)
        found: set[str] = set()
        own = self.own_files(tracked)
        text = "\n".join((self.text, *(repo.read(base, path) or "" for path in own)))
        while True:
            words = {posixpath.basename(word) for word in re.findall(r"[\w./-]+", text)}
            mentioned = (path for path in tracked.keys() - own - found if posixpath.basename(path) in words)
            called = {path for path in mentioned if tracked[path].mode == "100755" or _is_interpreted(path, text)}
            called |= {path for module in _MODULE.findall(text) for path in tracked if _is_part_of(module, path)}
            called |= {"package.json"} if _PACKAGE_HOOKS.search(text) else set()
            called |= {"Makefile"} if "make" in words else {"justfile"} if "just" in words else set()
            if not (called := called & tracked.keys() - found):
                return found
            found |= called
            text = "\n".join(repo.read(base, path) or "" for path in called)


def _is_interpreted(path: str, text: str) -> bool:
    return re.search(_INTERPRETER + re.escape(posixpath.basename(path)), text, re.M) is not None


def _is_part_of(module: str, path: str) -> bool:
    place = module.replace(".", "/")
    inside = path.removeprefix("src/")
    return inside == f"{place}.py" or (inside.startswith(f"{place}/") and path.endswith(".py"))
