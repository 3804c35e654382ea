"""C and C++, with Meson."""

import configparser
import re
import shlex

from remit.toolchains import cmake
from remit.toolchains.base import Command, Owner, Toolchain
from remit.toolchains.folder import Folder

_BUILD = '"$TMPDIR/build"'
_TEST_OPTION = re.compile(r"option\s*\(\s*'((?:\w+[-_])?tests?)'\s*,[^)]*?type\s*:\s*'(boolean|feature)'")


def tests(project: Folder, owner: Owner) -> list[Command]:
    if not any(re.search(r"\btest\s*\(", project.text(file)) for file in project.named("meson.build")):
        return []
    declared = _TEST_OPTION.findall(project.text("meson.options") + project.text("meson_options.txt"))
    options = {name: "true" if kind == "boolean" else "enabled" for name, kind in declared} | _owners_options(
        project, owner
    )
    defines = "".join(f" {shlex.quote(f'-D{name}={value}')}" for name, value in options.items())
    return [Command(f"meson setup {_BUILD}{defines} && meson test -C {_BUILD} --print-errorlogs", "meson.build")]


def _owners_options(project: Folder, owner: Owner) -> dict[str, str]:
    """The options with which the owner has set up their own build."""
    parser = configparser.ConfigParser(interpolation=None, delimiters=("=",))
    parser.read(owner.place(project) / path / "meson-private/cmd_line.txt" for path in owner.untracked_in(project))
    return dict(parser["options"]) if "options" in parser else {}


TOOLCHAIN = Toolchain(
    name="Meson",
    marks=("meson.build",),
    sources=cmake.TOOLCHAIN.sources,
    tests=tests,
    version=("meson", "--version"),
    dependency_folders=("**/subprojects/*",),
)
