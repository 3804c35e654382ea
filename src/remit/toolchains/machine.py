"""What the toolchains and the version managers need of the owner's home and environment."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from glob import glob
from pathlib import Path
from string import Template

from remit.rules import keys
from remit.sandbox import host
from remit.sandbox.base import Mount
from remit.toolchains import TOOLCHAINS
from remit.toolchains.base import Toolchain

VERSION_FILES = (
    ".tool-versions", "mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml", ".python-version",
    ".node-version", ".nvmrc", ".ruby-version", ".java-version",
)  # fmt: skip
"""A version manager looks for these in the working folder and in each folder above it."""

_MANAGERS = (".asdf", ".local/share/mise", ".nodenv", "$MISE_DATA_DIR", "$ASDF_DATA_DIR")
_MANAGERS_SETTINGS = (".asdfrc", ".config/mise/*.toml", ".config/mise/conf.d/*.toml", "$MISE_GLOBAL_CONFIG_FILE")
_MANAGERS_VARIABLES = ("ASDF_*_VERSION", "ASDF_DATA_DIR", "ASDF_DIR", "MISE_*_VERSION", "MISE_DATA_DIR", "MISE_ENV")
_LINKED_VERSIONS = (".pyenv/versions/*", ".rustup/toolchains/*", ".local/share/mise/installs/*/*")
_XDG = {".config/": "XDG_CONFIG_HOME", ".local/share/": "XDG_DATA_HOME", ".cache/": "XDG_CACHE_HOME"}
_SECRET_SETTING = re.compile(
    r"^[^=:\n]*(?:token|passw|secret|credential(?!-provider)|api_?key|_auth|BUNDLE_\w+__).*\n?", re.M | re.I
)


def _existing(patterns: Iterable[str], variables: Mapping[str, str], home: Path) -> Iterator[tuple[Path, Path]]:
    """Yields each match, with the place where programs will seek it in a checkout, which has no XDG variables."""
    for pattern in patterns:
        named = Template(pattern).safe_substitute({name: value for name, value in variables.items() if value})
        if "$" in named:
            continue
        usual = next((start for start, name in _XDG.items() if named.startswith(start) and variables.get(name)), "")
        folder = Path(variables[_XDG[usual]]) if usual else home
        for match in glob(named.removeprefix(usual), root_dir=folder, include_hidden=True):  # noqa: PTH207
            yield folder / match, home / usual / match


def _of_all_toolchains(field: Callable[[Toolchain], Iterable[str]]) -> list[str]:
    return [entry for toolchain in TOOLCHAINS for entry in field(toolchain)]


def variables(owner_variables: Mapping[str, str], network: bool) -> dict[str, str]:
    wanted = _of_all_toolchains(lambda toolchain: (*toolchain.variables, *toolchain.places))
    values = host.variables(owner_variables) | _matching(owner_variables, (*wanted, *_MANAGERS_VARIABLES))
    if not network:
        for toolchain in TOOLCHAINS:
            values.update(toolchain.offline)
    return values


def _matching(owner_variables: Mapping[str, str], patterns: Iterable[str]) -> dict[str, str]:
    return {name: owner_variables[name] for pattern in patterns for name in fnmatch.filter(owner_variables, pattern)}


def mounts(owner_variables: Mapping[str, str], home: Path, environments: list[Path]) -> list[Mount]:
    program_patterns = _of_all_toolchains(lambda toolchain: toolchain.programs)
    programs = list(_existing((*_MANAGERS, *program_patterns), owner_variables, home))
    readable = [path for path, _ in programs]
    readable += [path for path, _ in _existing(_LINKED_VERSIONS, owner_variables, home) if path.is_symlink()]
    for name in _of_all_toolchains(lambda toolchain: toolchain.places):
        readable += host.search_path(owner_variables, name)
    downloads = dict(_existing(_of_all_toolchains(lambda toolchain: toolchain.downloads), owner_variables, home))
    return [
        *host.mounts(owner_variables, home, readable, environments),
        *(Mount(path, place) for path, place in programs if path != place),
        *(Mount(path.resolve(), place, "cache") for path, place in downloads.items() if path.is_dir()),
    ]


def settings(owner_variables: Mapping[str, str], home: Path, root: Path) -> dict[Path, str]:
    """The owner's settings of their tools, without secrets, by where a checkout must have them."""
    patterns = _of_all_toolchains(lambda toolchain: toolchain.settings)
    files = dict(_existing((*_MANAGERS_SETTINGS, *patterns), owner_variables, home))
    above = (folder / name for folder in (home, *root.parents) for name in VERSION_FILES)
    files |= {file: file for file in above}
    readable = {file: place for file, place in files.items() if file.is_file() and os.access(file, os.R_OK)}
    return {place: without_secrets(file, file.read_text(errors="replace")) for file, place in readable.items()}


def without_secrets(file: Path, text: str) -> str:
    if "mise" in str(file):
        text = re.sub(r"^\[+env\b.*?(?=^\[|\Z)", "", text, flags=re.M | re.S)
    if file.suffix == ".xml":
        text = re.sub(r"<(servers|proxies|\w*[.]?(?:password|token|passphrase))>.*?</\1>", "", text, flags=re.S | re.I)
    else:
        text = _SECRET_SETTING.sub("", text)
    return re.sub(r"(?<=://)[^/@\s]+@", "", text)


def credentials(owner_variables: Mapping[str, str], home: Path) -> list[Mount]:
    """The files by which an install reaches the owner's registries."""
    names = _of_all_toolchains(lambda toolchain: (*toolchain.settings, *toolchain.credentials))
    return [Mount(file, place) for file, place in dict(_existing((".netrc", *names), owner_variables, home)).items()]


def registry_variables(owner_variables: Mapping[str, str], files: Iterable[Path]) -> dict[str, str]:
    """Returns the variables for an install, with those that the files refer to, as `.npmrc` does to `${NPM_TOKEN}`."""
    patterns = _of_all_toolchains(lambda toolchain: toolchain.registry_variables)
    for file in filter(Path.is_file, files):
        patterns += re.findall(r"\$\{(?:env\.)?(\w+)", file.read_text(errors="replace"))
    return _matching(owner_variables, patterns)


def secrets_in(files: Iterable[Path], variables: Mapping[str, str]) -> set[str]:
    """Returns the secrets in an install's files and variables, so that none is recorded if the install prints it."""
    text = "\n".join([*(file.read_text(errors="replace") for file in files if file.is_file()), *variables.values()])
    in_addresses = re.findall(r"://(?:[^/@\s:]*:)?([^/@\s]+)@", text)
    named = re.findall(r"""(?:token|password|secret|_auth)\w*["']?[ \t]*[=:> ][ \t]*["']?([^\s"'<$]+)""", text, re.I)
    return {*in_addresses, *named, *(value for name, value in variables.items() if keys.is_secret(name, value))}
