"""The projects that a commit holds, each with its toolchain."""

import fnmatch
import posixpath
import re
from dataclasses import dataclass

from remit.toolchains import TOOLCHAINS
from remit.toolchains.base import Toolchain
from remit.toolchains.folder import Folder

DEEPEST = 3

_NOT_A_PROJECT = re.compile(
    r"(?:^|/)(?:\.[^/]+|node_modules|vendor|third[-_]?party|external|extern|deps|subprojects|docs?|website|examples?"
    r"|samples?|demos?|templates?|bench(?:es|marks?)?|fuzz(?:ing)?|tests?|spec|e2e|testdata|_*fixtures?_*|debian)/"
)
_MARKS = [re.compile("|".join(map(fnmatch.translate, toolchain.marks))) for toolchain in TOOLCHAINS]


@dataclass(frozen=True)
class Project:
    toolchain: Toolchain
    folder: Folder


def is_aside(path: str) -> bool:
    """Whether a file lies among examples, fixtures, docs or vendored code."""
    return _NOT_A_PROJECT.search(path) is not None


def marked(root: Folder) -> list[Project]:
    """Outermost first, and also those that an outer one takes in."""
    near = [file for file in root.all_files if file.count("/") <= DEEPEST and not is_aside(file)]
    found = []
    for toolchain, mark in zip(TOOLCHAINS, _MARKS, strict=True):
        folders = {posixpath.dirname(file) or "." for file in near if mark.match(posixpath.basename(file))}
        found += [Project(toolchain, root.at(folder)) for folder in sorted(folders)]
    return sorted(found, key=lambda project: len(project.folder.path.removeprefix(".")))


def find(root: Folder) -> list[Project]:
    """Python needs no manifest, so a commit with no other project at its root counts as one."""
    found: list[Project] = []
    for project in marked(root):
        outer = (other.folder for other in found if other.toolchain is project.toolchain)
        around = [folder for folder in outer if folder.holds(project.folder.path)]
        if not any(project.toolchain.covers_nested(folder, project.folder) for folder in around):
            found.append(project)
    if not any(project.toolchain is TOOLCHAINS[0] for project in found) and any(
        f.endswith(".py") for f in root.all_files
    ):
        found.append(Project(TOOLCHAINS[0], root))
    return found
