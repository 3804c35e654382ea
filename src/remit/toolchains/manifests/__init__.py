"""What manifests and lock files say about the packages that get installed."""

import configparser
import re

import yaml

from remit.toolchains.manifests import go, javascript, jvm, other, php, python, ruby, rust
from remit.toolchains.manifests.reading import Meaning, Reader

_ECOSYSTEMS: dict[str, dict[str, Reader]] = {
    "python": python.READERS,
    "javascript": javascript.READERS,
    "rust": rust.READERS,
    "go": go.READERS,
    "ruby": ruby.READERS,
    "jvm": jvm.READERS,
    "php": php.READERS,
    "other": other.READERS,
}
_KINDS = [
    (re.compile(f"(?:.*/)?(?:{name})"), ecosystem, reader)
    for ecosystem, readers in _ECOSYSTEMS.items()
    for name, reader in readers.items()
]
# A document of the wrong shape fails in whichever way its first misfit does.
_UNREADABLE = (
    *(ValueError, TypeError, AttributeError, LookupError, RecursionError, MemoryError, SyntaxError),
    *(configparser.Error, yaml.YAMLError),
)


def is_manifest(path: str) -> bool:
    return ecosystem(path) is not None


def ecosystem(path: str) -> str | None:
    """Returns the ecosystem of a manifest or a lock file, and None for any other file."""
    return next((name for pattern, name, _ in _KINDS if pattern.fullmatch(path)), None)


def differs(path: str, old: str | None, new: str | None) -> bool:
    """Whether what gets installed can differ. None stands for no file."""
    if old == new or (old and new and _plain(old) == _plain(new)):
        return False
    before = _meaning(path, old)
    after = _meaning(path, new)
    return before is None or after is None or before.installs != after.installs


def declared(path: str, text: str | None) -> set[str]:
    """The normalised names of the direct dependencies. Lock files name none."""
    meaning = _meaning(path, text)
    return set(meaning.direct) if meaning else set()


def added(path: str, old: str | None, new: str | None) -> set[str]:
    """The names of new direct dependencies."""
    return declared(path, new) - declared(path, old)


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _meaning(path: str, text: str | None) -> Meaning | None:
    """Reads a manifest. Returns None if the text cannot be understood."""
    reader = next((reader for pattern, _, reader in _KINDS if pattern.fullmatch(path)), None)
    try:
        return reader(_plain(text or "")) if reader else None
    except _UNREADABLE:
        return None
