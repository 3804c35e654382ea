"""The parts of the owner's machine and environment that any program needs, and no more."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from remit.sandbox.base import Mount

_PLAIN = ("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME")
_PLACES = ("LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE")
_SYSTEM_BINS = tuple(map(Path, ("/usr/bin", "/usr/sbin", "/bin", "/sbin")))
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy")


def variables(host: Mapping[str, str]) -> dict[str, str]:
    return {name: host[name] for name in (*_PLAIN, *_PLACES) if name in host}


def proxies(host: Mapping[str, str]) -> dict[str, str]:
    return {name: host[name] for name in PROXIES if host.get(name)}


def search_path(host: Mapping[str, str], name: str = "PATH") -> list[Path]:
    return [Path(os.path.normpath(entry)) for entry in host.get(name, "").split(os.pathsep) if entry.startswith("/")]


def mounts(
    host: Mapping[str, str], home: Path, more: Sequence[Path] = (), interpreters: Sequence[Path] = ()
) -> list[Mount]:
    """The programs on PATH, and `more`. `interpreters` are virtual environments, whose Python may live anywhere."""
    folders = [folder for folder in search_path(host) if folder.is_dir()]
    readable = [*more, *(path for name in _PLACES for path in search_path(host, name))]
    readable += [_installation(folder, home) for folder in folders]
    readable += [path for folder in folders if folder not in _SYSTEM_BINS for path in _linked_from(folder, home)]
    readable += [path for folder in (*readable, *interpreters) for path in _base_python(folder, home)]
    shown = {form for path in readable if path.exists() for form in (path, path.resolve())}
    return [Mount(path, path) for path in sorted(shown) if not home.is_relative_to(path)]


def link_into(scratch: Path, home: Path, shown: list[Mount]) -> None:
    """Version managers look for their toolchains under HOME, so a scratch home at another path needs links."""
    for path in sorted(mount.target for mount in shown if home in mount.target.parents):
        place = scratch / path.relative_to(home)
        if place.resolve() == place and not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(path)


def _installation(folder: Path, home: Path) -> Path:
    """A `bin` folder's programs need what is installed beside it."""
    if "node_modules" in folder.parts:
        return Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    parent = folder.parent
    personal = home.is_relative_to(parent) or parent == home / ".local" or (parent / ".git").exists()
    installed = any((parent / name).exists() for name in ("pyvenv.cfg", "lib", "libexec", "pkg/tool"))
    return parent if folder.name == "bin" and installed and not personal else folder


def _linked_from(folder: Path, home: Path) -> Iterator[Path]:
    """What the folder's links lead to, with every step on the way. `Path.is_file` would raise on a forbidden one."""
    # Most links lead into the same few folders.
    resolved = cache(Path.resolve)
    installation_of = cache(_installation)
    for link in folder.glob("*"):
        steps: list[Path] = []
        while os.path.isfile(link) and link.is_symlink() and link not in steps:  # noqa: PTH113
            steps.append(link)
            link = Path(os.path.normpath(resolved(link.parent) / link.readlink()))
            installation = installation_of(link.parent, home)
            # Mounted alone, a link would turn into a file, and its program would not find what lies beside it.
            whole = installation != link.parent or (link.is_symlink() and link.parent.name == "bin")
            yield installation if whole else link


def _base_python(environment: Path, home: Path) -> Iterator[Path]:
    link = environment / "bin" / "python"
    while (environment / "pyvenv.cfg").is_file() and link.exists() and link.is_symlink():
        link = Path(os.path.normpath(link.parent / link.readlink()))
        if not link.is_relative_to(environment):
            yield _installation(link.parent, home)
