"""The files, and parts of files, that tell a test runner what to run."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterable
from typing import Any

from remit.rules import paths

_WHOLE = (
    "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "noxfile.py", "jest.config.*", "jest.setup.*",
    "vitest.config.*", "vitest.workspace.*", "vitest.setup.*", "setupTests.*", ".mocharc*", "mocha.opts",
    "ava.config.*", "karma.conf.*", "nextest.toml",
)  # fmt: skip
_SHARED = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json")
_BY_PROGRAM = {"make": ("Makefile", "makefile", "GNUmakefile", "*.mk"), "just": ("justfile", "Justfile", ".justfile")}
_PACKAGE_KEYS = ("jest", "mocha", "vitest", "ava")
_SECTION = re.compile(r"^\[(?:tool:)?pytest\].*?(?=^\[|\Z)", re.M | re.S)


def is_configuration(path: str, commands: Iterable[str]) -> bool:
    words = set(map(posixpath.basename, re.findall(r"[\w./-]+", " ".join(commands))))
    used: list[str] = []
    for program, names in _BY_PROGRAM.items():
        if program in words:
            used += names
    return paths.matches(path, (*_WHOLE, *_SHARED, "vite.config.*", *used))


def runners_part(path: str, text: str | None) -> str:
    """What the file says about running tests, one setting to a line. Empty if it says nothing, or does not parse."""
    name = posixpath.basename(path)
    text = (text or "").replace("\r\n", "\n")
    if name in ("setup.cfg", "tox.ini"):
        return "\n".join(section.strip() for section in _SECTION.findall(text))
    if name.startswith("vite.config."):
        return text if re.search(r"\btest\b", text) else ""
    if name not in _SHARED:
        return text
    try:
        if name == "pyproject.toml":
            table = tomllib.loads(text)["tool"]["pytest"]
            settings = {**table.pop("ini_options", {}), **table}
        else:
            package = json.loads(text)
            settings = {key: value for key, value in package.get("scripts", {}).items() if "test" in key}
            settings |= {key: package[key] for key in _PACKAGE_KEYS if key in package}
        return "\n".join(f"{key} = {json.dumps(value, default=str)}" for key, value in sorted(settings.items()))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""


def restored(path: str, old: str | None, new: str | None) -> str | None:
    """The new file with the old one's test settings, and its own dependencies. None for no file."""
    name = posixpath.basename(path)
    try:
        if name == "package.json" and new is not None:
            return _package(json.loads(old or "{}"), json.loads(new)) or new
        if runners_part(path, old) == runners_part(path, new):
            return new
        if name == "pyproject.toml" and new is not None:
            return _pyproject(old or "", new)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return old
    if name in _SHARED and new is not None:
        return "\n".join([_SECTION.sub("", new), *_SECTION.findall(old or "")])
    return old


def _package(old: dict[str, Any], new: dict[str, Any]) -> str | None:
    """Returns the new package.json with the old one's test settings, or None if it has them already.

    A new script stays, unless npm would run it unasked around an old one.
    """
    scripts = old.get("scripts", {})
    hooks = {f"{when}{name}" for name in scripts for when in ("pre", "post")}
    mixed = {key: value for key, value in new.items() if key not in _PACKAGE_KEYS}
    mixed |= {key: old[key] for key in _PACKAGE_KEYS if key in old}
    if scripts:
        mixed["scripts"] = {
            name: value for name, value in new.get("scripts", {}).items() if name not in hooks
        } | scripts
    return None if mixed == new else json.dumps(mixed, indent=2) + "\n"


def _pyproject(old: str, new: str) -> str:
    import tomlkit

    document = tomllib.loads(new)
    document.setdefault("tool", {}).pop("pytest", None)
    if table := tomllib.loads(old).get("tool", {}).get("pytest"):
        document["tool"]["pytest"] = table
    return tomlkit.dumps(document)
