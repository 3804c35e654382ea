"""The projects that a commit holds, each with its toolchain."""

import fnmatch
import posixpath
import re
from dataclasses import dataclass

from remit.toolchains import TOOLCHAINS, python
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
    """Returns every folder that has a toolchain's mark, outermost first, even if an outer project covers it."""
    near = [file for file in root.all_files if file.count("/") <= DEEPEST and not is_aside(file)]
    projects = []
    for toolchain, mark in zip(TOOLCHAINS, _MARKS, strict=True):
        folders = {posixpath.dirname(file) or "." for file in near if mark.match(posixpath.basename(file))}
        projects += [Project(toolchain, root.at(folder)) for folder in sorted(folders)]
    return sorted(projects, key=lambda project: len(project.folder.path.removeprefix(".")))


def find(root: Folder) -> list[Project]:
    """Returns the projects that no outer one covers. Python files with no Python project make one at the root."""
    projects: list[Project] = []
    for project in marked(root):
        outer = (earlier.folder for earlier in projects if earlier.toolchain is project.toolchain)
        around = [folder for folder in outer if folder.holds(project.folder.path)]
        if not any(project.toolchain.covers_nested(folder, project.folder) for folder in around):
            projects.append(project)
    has_python_project = any(project.toolchain is python.TOOLCHAIN for project in projects)
    if not has_python_project and any(file.endswith(".py") for file in root.all_files):
        projects.append(Project(python.TOOLCHAIN, root))
    return projects
