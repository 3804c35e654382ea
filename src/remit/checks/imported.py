"""Which of a repository's own packages its Python and JavaScript tests import as soon as they load."""

import posixpath
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from remit.rules import paths

SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
MOST_TESTS = 100

_PYTHON = re.compile(r"^(?:from|import) +(\w+)", re.M)
_SCRIPT = re.compile(r"""^(?!import type|\s|//|/\*).*?(?:\bfrom +|\brequire\()['"]([^'"]+)['"]""", re.M)
_NAME = re.compile(r'"name"\s*:\s*"([^"]+)"')


@dataclass(frozen=True)
class Package:
    name: str
    files: tuple[str, ...]
    test: str
    """A test that imports it."""
    is_everything: bool = False
    """A relative import says only that some script is loaded."""


def packages(
    read: Callable[[str], str], files: Sequence[str], sources: Sequence[str], tests: Sequence[str]
) -> list[Package]:
    modules = _python_modules(files, sources)
    scripts = tuple(path for path in sources if path.endswith(SCRIPTS))
    stems = {posixpath.splitext(path)[0].removesuffix("/index") for path in scripts}
    named = dict(_script_packages(read, files, scripts))
    by_files: dict[tuple[str, ...], Package] = {}
    for test in tests[:MOST_TESTS]:
        for name in (_PYTHON if test.endswith(".py") else _SCRIPT).findall(read(test)):
            if test.endswith(".py"):
                imported_files = tuple(modules.get(name, ()))
            elif name.startswith("."):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(test), name))
                imported_files = scripts if posixpath.splitext(target)[0] in stems else ()
            else:
                imported_files = named.get(name, ())
            if imported_files:
                by_files.setdefault(
                    imported_files, Package(name, imported_files, test, is_everything=name.startswith("."))
                )
    return list(by_files.values())


def _python_modules(files: Sequence[str], sources: Sequence[str]) -> dict[str, list[str]]:
    """Groups sources by the name that imports them, except names of test helpers or the standard library."""
    all_paths = [PurePosixPath(path) for path in files]
    projects = {PurePosixPath(), *(path.parent for path in all_paths if path.name in ("pyproject.toml", "setup.py"))}
    roots = {project / inner for project in projects for inner in ("", "src", "lib")}
    helpers: set[str] = set()
    for path in all_paths:
        if paths.is_test(str(path)):
            helpers.update((path.stem, *_below_tests(path)))
    modules: dict[str, list[str]] = {}
    python_sources = [PurePosixPath(path) for path in sources if path.endswith(".py")]
    for source in python_sources:
        for root in roots.intersection(source.parents):
            name = source.relative_to(root).parts[0].removesuffix(".py")
            if name not in helpers and name not in sys.stdlib_module_names:
                modules.setdefault(name, []).append(str(source))
    return modules


def _below_tests(path: PurePosixPath) -> list[str]:
    return [folder.name for folder in path.parents if paths.is_test(f"{folder}/")]


def _script_packages(
    read: Callable[[str], str], files: Sequence[str], scripts: Sequence[str]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    for manifest in files:
        if posixpath.basename(manifest) != "package.json":
            continue
        if name := _NAME.search(read(manifest)):
            yield name[1], tuple(path for path in scripts if path.startswith(manifest.removesuffix("package.json")))
