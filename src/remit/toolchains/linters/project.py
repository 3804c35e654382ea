"""The files of one project folder, as a linter's settings and targets."""

import fnmatch
import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from remit.toolchains import manifests
from remit.toolchains.linters.table import Linter


@dataclass(frozen=True)
class Project:
    files: Collection[str]
    read: Callable[[str], str | None]

    def files_for(self, linter: Linter) -> list[str]:
        return [file for file in self.files if file.endswith(linter.suffixes)]

    def settings_file(self, linter: Linter) -> str | None:
        at_the_top = sorted(file for file in self.files if "/" not in file)
        for entry in linter.configured_by:
            glob, _, pattern = entry.partition(":")
            for file in fnmatch.filter(at_the_top, glob):
                if not pattern or self.holds(file, pattern):
                    return file
        return None

    def holds(self, file: str, pattern: str) -> bool:
        return file in self.files and bool(re.search(pattern, self.read(file) or "", re.M))

    def depends_on(self, package: str, *globs: str) -> bool:
        at_the_top = [file for file in self.files if "/" not in file]
        files = [file for glob in globs for file in fnmatch.filter(at_the_top, glob)]
        return any(package in manifests.declared(file, self.read(file)) for file in files)

    def python_code(self) -> list[str]:
        """Names the Python code for a linter.

        `.` would take in a virtual environment, and scripts that share a module's name.
        """
        code = [file for file in self.files if file.endswith(".py")]
        if any(file.startswith("src/") for file in code):
            return ["src"]
        packages = {file.partition("/")[0] for file in code if re.fullmatch(r"\w+/__init__\.py", file)}
        if own := sorted(packages - {"test", "tests", "docs", "examples"}):
            return own
        if any("/" not in file for file in code):
            return ["*.py"]
        return sorted({file.partition("/")[0] for file in code})


def covering(chosen: Collection[str], everything: Iterable[str]) -> list[str]:
    """The fewest folders, globs and files that name the chosen files and no others, so that new files count too."""
    left_out = set(everything) - set(chosen)
    too_wide = {name for file in left_out for name in _names_for(file)}
    names = set()
    for file in chosen:
        widest = next(name for name in _names_for(file) if name not in too_wide)
        names.add(widest)
    return sorted(names)


def _names_for(file: str) -> list[str]:
    """Returns the folders, the glob and the path that name the file, from the widest to the narrowest."""
    *folders, name = file.split("/")
    wide = ["/".join(folders[: depth + 1]) for depth in range(len(folders))]
    # The shell's `*` leaves out names that start with a dot.
    glob = [] if name.startswith(".") else [posixpath.join(*folders, "*" + posixpath.splitext(name)[1])]
    return [*wide, *glob, file]
