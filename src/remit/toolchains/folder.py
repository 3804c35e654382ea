"""One folder of a commit, as a toolchain reads it."""

import json
import posixpath
import shlex
import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from remit.toolchains.runners.base import Read, join


@dataclass(frozen=True)
class Folder:
    all_files: Collection[str]
    """The files of the whole commit, with paths from its root."""
    read_from_root: Read
    path: str = "."

    @cached_property
    def files(self) -> frozenset[str]:
        """The files in this folder, at any depth, with paths relative to it."""
        prefix = f"{self.path}/".removeprefix("./")
        return frozenset(file.removeprefix(prefix) for file in self.all_files if file.startswith(prefix))

    def at(self, path: str) -> "Folder":
        return Folder(self.all_files, self.read_from_root, join(self.path, path))

    def holds(self, path: str) -> bool:
        """Whether a path from the repository's root is this folder, or lies in it."""
        return self.path == "." or f"{path}/".startswith(f"{self.path}/")

    def first(self, *names: str) -> str | None:
        return next((name for name in names if name in self.files), None)

    def named(self, *names: str) -> list[str]:
        """The files of these names, at any depth."""
        return sorted(file for file in self.files if posixpath.basename(file) in names)

    def read(self, name: str) -> str | None:
        return self.read_from_root(join(self.path, name)) if name in self.files else None

    def text(self, name: str) -> str:
        return (self.read(name) or "").replace("\r\n", "\n")

    def toml(self, name: str) -> dict[str, Any]:
        return self._parsed(name, tomllib.loads)

    def json(self, name: str) -> dict[str, Any]:
        return self._parsed(name, json.loads)

    def yaml(self, name: str) -> dict[str, Any]:
        import yaml

        try:
            return self._parsed(name, lambda text: yaml.load(text, yaml.BaseLoader))
        except yaml.YAMLError:
            return {}

    def _parsed(self, name: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        """Reads a file as a table. One that does not parse is empty: the tool that owns it will name the fault."""
        try:
            return table(parse(self.text(name)))
        except (ValueError, RecursionError):
            return {}

    def from_root(self, command: str) -> str:
        """The command, to be run at the root of a checkout."""
        return command if self.path == "." else f"cd {shlex.quote(f'./{self.path}')} && {command}"


def table(data: Any, *keys: str) -> dict[str, Any]:
    """The table under these keys. Empty if it is missing, or is something else."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def children(data: Any) -> list[Any]:
    """Returns the values of a table or the items of a list. Anything else has none."""
    if isinstance(data, dict):
        return list(data.values())
    return data if isinstance(data, list) else []


def texts(value: Any) -> list[str]:
    """Returns the strings in a list. Many formats allow one string in place of a list, and so does this."""
    return [entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, str)]
