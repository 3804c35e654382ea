"""Whether one Python or JavaScript file imports another."""

import posixpath
import re
from collections.abc import Collection, Iterator

from remit.checks.imported import SCRIPTS

_FROM = re.compile(r"^[ \t]*from +([\w.]+) +import +(\([^)]*|[\w, ]*)", re.M)
_IMPORT = re.compile(r"^[ \t]*import +([\w., ]+)", re.M)
_RELATIVE = re.compile(r"""(?:from|require\(|import\(?)\s*['"](\.[^'"]*)['"]""")


def imports(importer: str, text: str, path: str, files: Collection[str]) -> bool:
    folder = posixpath.dirname(importer)
    stem = posixpath.splitext(path)[0]
    if path.endswith(".py") and importer.endswith(".py"):
        return any(_is_the_module(module, folder, stem, files) for module in _python_modules(text))
    if path.endswith(SCRIPTS) and importer.endswith(SCRIPTS):
        targets = (posixpath.normpath(posixpath.join(folder, name)) for name in _RELATIVE.findall(text))
        return any(stem in (target, posixpath.splitext(target)[0]) for target in targets)
    return False


def _python_modules(text: str) -> Iterator[str]:
    for package, names in _FROM.findall(text):
        yield package
        yield from (f"{package.removesuffix('.')}.{name}" for name in re.findall(r"\w+", names))
    for names in _IMPORT.findall(text):
        yield from re.findall(r"[\w.]+", names)


def _is_the_module(module: str, folder: str, stem: str, files: Collection[str]) -> bool:
    name = module.lstrip(".").replace(".", "/")
    levels = len(module) - len(module.lstrip("."))
    beside = posixpath.normpath(posixpath.join(folder, *[".."] * (levels - 1), name))
    if levels or f"{beside}.py" in files:
        return beside == stem
    return f"/{stem}".endswith(f"/{name}")
