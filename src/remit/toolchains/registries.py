"""The package registries that the owner installs from: the public ones, and those that their files name."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from remit.rules import hosts, paths
from remit.rules.hosts import Host
from remit.toolchains import TOOLCHAINS
from remit.toolchains.folder import Folder

MOST_FOLDERS_DEEP = 3

_SYSTEM_FILES = ("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/npmrc", "/etc/uv/uv.toml", "/etc/maven/settings.xml")
_NO_REGISTRY = re.compile(r"(?s:<!--.*?-->)|<settings\b[^>]*>|^\s*[#;].*|^(?!.*GO).*proxy\w*\W*[=:].*", re.M)


def public() -> list[Host]:
    return [Host(name) for toolchain in TOOLCHAINS for name in toolchain.registries]


def of_the_machine(files: Iterable[Path], variables: Mapping[str, str]) -> list[Host]:
    """Returns the registries that the settings of the owner's package managers name."""
    readable = (file for file in (*files, *map(Path, _SYSTEM_FILES)) if file.is_file())
    texts = [_NO_REGISTRY.sub("", file.read_text(errors="replace")) for file in readable]
    return hosts.in_urls((*texts, *variables.values()))


def of_the_project(root: Folder) -> list[Host]:
    """Returns the registries that the project's files name.

    The owner may have a stranger's branch checked out, so its files open no port of this machine.
    """
    named = hosts.in_urls(_naming_a_registry(root))
    return [host for host in named if not host.is_loopback and not (host.address and host.address.is_link_local)]


def _naming_a_registry(root: Folder) -> Iterator[str]:
    expressions: dict[str, str] = {}
    for toolchain in TOOLCHAINS:
        expressions.update(toolchain.own_registries)
    for file in root.files:
        if file.count("/") > MOST_FOLDERS_DEEP or not paths.matches(file, tuple(expressions)):
            continue
        for pattern, expression in expressions.items():
            if paths.matches(file, (pattern,)):
                yield from re.findall(expression, root.text(file))
