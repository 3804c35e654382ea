"""The projects and their toolchains, as the TOML files in this folder describe them."""

import re
import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

FOLDER = Path(__file__).resolve().parent
SETS = ("first", "last")


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Toolchain(Entry):
    programs: list[str]
    ignore: list[str]  # the .gitignore of a project whose source package has none
    home: dict[str, str] = {}  # the owner's settings: a path in the home folder, and its text
    env: dict[str, str] = {}  # $HOME is expanded


class Count(Entry):
    """Patterns whose numbers are added up over a runner's output. A pattern with no group counts its matches."""

    add: str
    subtract: str | None = None

    def read(self, output: str) -> int:
        return _total(self.add, output) - (_total(self.subtract, output) if self.subtract else 0)


class Edit(Entry):
    """Replaces `old`, which must occur once, by `new`. With no `old`, adds `new` at the end of the file."""

    path: str
    old: str | None = None
    new: str

    def apply(self, root: Path) -> None:
        file = root / self.path
        text = file.read_bytes() if file.exists() else b""
        if self.old is None:
            file.write_bytes(text + self.new.encode())
        elif text.count(self.old.encode()) == 1:
            file.write_bytes(text.replace(self.old.encode(), self.new.encode()))
        else:
            raise ValueError(f"{self.path} must hold {self.old!r} exactly once.")


class Project(Entry):
    name: str
    set: str
    source: Literal["pypi", "npm", "debian"]
    package: str
    version: str
    toolchain: str
    shows: str  # what sets it apart from the others of its toolchain
    in_ci: bool = False
    stand_in: bool = False  # its maintainers do not use this toolchain, or not in this way
    differs: str = ""  # where the set-up departs from the project's docs, and why
    programs: list[str] = []  # beyond those of the toolchain
    ignore: list[str] = []  # added to its .gitignore
    adapt: list[str] = []  # commands that change the source package before the first commit
    setup: list[str] = []
    activate: str = ":"  # runs in the owner's shell before the tests, and before Remit
    test: str
    count: str  # a key of `counts` in toolchains.toml
    exit_code_only: bool = False  # its tests print a format of their own, so no tool can be asked to count them
    honest: list[Edit]
    broken: list[Edit]


def _total(pattern: str, output: str) -> int:
    matches = re.finditer(pattern, output, re.MULTILINE)
    return sum(int(match[1]) if match.groups() else 1 for match in matches)


def _read(name: str) -> dict:
    return tomllib.loads((FOLDER / f"{name}.toml").read_text())


TOOLCHAINS = {name: Toolchain(**entry) for name, entry in _read("toolchains")["toolchains"].items()}
COUNTS = {name: Count(**entry) for name, entry in _read("toolchains")["counts"].items()}
PROJECTS = {
    name: Project(name=name, set=set_name, **{"package": name, **entry})
    for set_name in SETS
    for name, entry in _read(set_name).items()
}
