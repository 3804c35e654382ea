"""What manifests and lock files say about the packages that get installed."""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

_OPAQUE = re.compile(
    r"setup\.py|(?:poetry|pdm|pixi|Pipfile|Gemfile|composer|mix|pubspec|Podfile|yarn|bun|deno|flake)\.lock"
    r"|pylock(?:\..+)?\.toml|pixi\.toml|uv\.toml|environment\.ya?ml|pnpm-(?:lock|workspace)\.yaml|bun\.lockb"
    r"|deno\.jsonc?|go\.(?:sum|work|work\.sum)|.+\.gemspec|(?:build|settings)\.gradle(?:\.kts)?|gradle\.lockfile"
    r"|libs\.versions\.toml|build\.sbt|mix\.exs|pubspec\.yaml|Podfile|Package\.(?:swift|resolved)|.+\.[cf]sproj"
    r"|packages\.lock\.json|Directory\.Packages\.props|conanfile\.(?:txt|py)|vcpkg\.json"
)
_REQUIREMENTS = re.compile(
    r"(?:.*/)?(?:(?:[\w.-]+[-_.])?(?:requirements|constraints)(?:[-_.][\w.-]+)?|requirements/[\w.-]+)\.(?:txt|in)"
)
_NPM_DIRECT = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_NPM_OTHER = (
    *("peerDependenciesMeta", "overrides", "resolutions", "workspaces", "pnpm", "packageManager", "catalog"),
    *("catalogs", "bundleDependencies", "bundledDependencies", "trustedDependencies", "patchedDependencies"),
)
_NPM_HOOKS = ("preinstall", "install", "postinstall", "prepare")
_CARGO_DIRECT = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies")
_INSTALLS = (
    {"uv.lock": "uv sync --locked"},
    {
        "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
        # Yarn 2 and later still take this as another name for --immutable.
        "yarn.lock": "yarn install --frozen-lockfile",
        "package-lock.json": "npm ci",
        "npm-shrinkwrap.json": "npm ci",
    },
    {"Cargo.lock": "cargo fetch --locked"},
    {"go.sum": "go mod download"},
)


class _Meaning(NamedTuple):
    installs: object
    """Equal for two texts that install the same."""
    direct: Iterable[str] = ()


def is_manifest(path: str) -> bool:
    return bool(_reader(path) or _OPAQUE.fullmatch(posixpath.basename(path)))


def differs(path: str, old: str | None, new: str | None) -> bool:
    """Whether what gets installed can differ. None stands for no file."""
    if old == new:
        return False
    before, after = _meaning(path, old), _meaning(path, new)
    return before is None or after is None or before.installs != after.installs


def added(path: str, old: str | None, new: str | None) -> set[str]:
    """The names of new direct dependencies. Lock files name none."""
    before, after = _meaning(path, old), _meaning(path, new)
    return set(after.direct if after else ()) - set(before.direct if before else ())


def install_command(files: Collection[str]) -> str | None:
    """A fresh install from the lock files at the root. None if there are none, or those of rival installers."""
    found = [{command for lock, command in locks.items() if lock in files} for locks in _INSTALLS]
    if any(len(commands) > 1 for commands in found):
        return None
    return " && ".join(command for commands in found for command in commands) or None


def _reader(path: str) -> Callable[[str], _Meaning] | None:
    return _requirements if _REQUIREMENTS.fullmatch(path) else _READERS.get(posixpath.basename(path))


def _meaning(path: str, text: str | None) -> _Meaning | None:
    reader = _reader(path)
    try:
        return reader((text or "").removeprefix("\ufeff")) if reader else None
    # A document of the wrong shape fails in whichever way its first misfit does.
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError, configparser.Error):
        return None


def _pick(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: table[key] for key in keys if table.get(key)}


def _python_names(requirements: Iterable[object]) -> set[str]:
    pattern = re.compile(r"(?:.*#egg=)?([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@&]|--)")
    found = (pattern.match(line.strip()) for line in requirements if isinstance(line, str))
    return {re.sub(r"[-_.]+", "-", match[1]).lower() for match in found if match}


def _requirements(text: str) -> _Meaning:
    lines = [re.sub(r"(?:^|\s)#.*", "", line) for line in re.sub(r"\\\r?\n", " ", text).splitlines()]
    kept = sorted(" ".join(line.split()) for line in lines if line.strip())
    return _Meaning(kept, _python_names(kept))


def _pyproject(text: str) -> _Meaning:
    data = tomllib.loads(text)
    project, tool = data.get("project", {}), data.get("tool", {})
    poetry, uv, pdm, hatch = (tool.get(name, {}) for name in ("poetry", "uv", "pdm", "hatch"))
    lists = [
        project.get("dependencies", []),
        *project.get("optional-dependencies", {}).values(),
        *data.get("dependency-groups", {}).values(),
        data.get("build-system", {}).get("requires", []),
        uv.get("dev-dependencies", []),
        *pdm.get("dev-dependencies", {}).values(),
        *(env.get(key, []) for env in hatch.get("envs", {}).values() for key in ("dependencies", "extra-dependencies")),
        poetry.get("dependencies", {}),
        poetry.get("dev-dependencies", {}),
        *(group.get("dependencies", {}) for group in poetry.get("group", {}).values()),
    ]
    dynamic = _pick(tool.get("setuptools", {}).get("dynamic", {}), "dependencies", "optional-dependencies")
    installs = (
        _unordered(_pick(project, "dependencies", "optional-dependencies", "requires-python")),
        # Installing writes these out, so an old install lacks a new one.
        _pick(project, "scripts", "gui-scripts", "entry-points"),
        _unordered(_pick(data, "dependency-groups", "build-system")),
        _pick(poetry, "dependencies", "dev-dependencies", "group", "extras", "source", "scripts", "plugins"),
        _pick(pdm, "dev-dependencies", "source", "resolution"),
        _pick(tool, "uv", "pixi"),
        sorted(repr(entry) for entries in lists for entry in entries),
        dynamic,
    )
    names = _python_names(entry for entries in lists for entry in entries)
    return _Meaning(installs, names - {"python"} - _python_names([project.get("name")]))


def _unordered(value: object) -> object:
    if isinstance(value, dict):
        return {key: _unordered(item) for key, item in value.items()}
    return sorted(value, key=repr) if isinstance(value, list) else value


def _setup_cfg(text: str) -> _Meaning:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    data = {name: dict(section) for name, section in parser.items()}
    options = _pick(data.get("options", {}), "install_requires", "setup_requires", "tests_require", "python_requires")
    lines = "\n".join((*options.values(), *data.get("options.extras_require", {}).values())).splitlines()
    return _Meaning((options, _pick(data, "options.extras_require", "options.entry_points")), _python_names(lines))


def _pipfile(text: str) -> _Meaning:
    data = {key: table for key, table in tomllib.loads(text).items() if key != "scripts"}
    return _Meaning(data, _python_names([*data.get("packages", {}), *data.get("dev-packages", {})]))


def _toml_lock(text: str) -> _Meaning:
    """uv.lock and Cargo.lock, less the versions of the project's own packages."""
    data = tomllib.loads(text)
    for package in data.get("package", []):
        source = package.get("source")
        if source is None or (isinstance(source, dict) and source.keys() & {"editable", "virtual"}):
            package.pop("version", None)
    return _Meaning(data)


def _package_json(text: str) -> _Meaning:
    data = json.loads(text or "{}")
    installs = _pick(data, *_NPM_DIRECT, *_NPM_OTHER), _pick(data.get("scripts", {}), *_NPM_HOOKS)
    return _Meaning(installs, [name for key in _NPM_DIRECT for name in data.get(key, {})])


def _npm_lock(text: str) -> _Meaning:
    data = json.loads(text or "{}")
    data.pop("version", None)
    for path, package in data.get("packages", {}).items():
        if "node_modules" not in path.split("/"):
            package.pop("version", None)
    return _Meaning(data)


def _composer(text: str) -> _Meaning:
    data = json.loads(text or "{}")
    names = [name for key in ("require", "require-dev") for name in data.get(key, {}) if "/" in name]
    return _Meaning(_pick(data, "require", "require-dev", "repositories", "replace", "conflict", "autoload"), names)


def _cargo(text: str) -> _Meaning:
    data = tomllib.loads(text)
    workspace = data.get("workspace", {})
    tables = [_pick(table, *_CARGO_DIRECT) for table in (data, workspace, *data.get("target", {}).values())]
    names = [
        spec.get("package", name) if isinstance(spec, dict) else name
        for table in tables
        for group in table.values()
        for name, spec in group.items()
    ]
    rest = _pick(data, "target", "features", "patch", "replace"), _pick(workspace, "members", "exclude", "resolver")
    return _Meaning((tables, rest), list(map(str, names)))


def _go_mod(text: str) -> _Meaning:
    lines, names, block = [], [], ""
    for line in text.splitlines():
        words = line.partition("//")[0].split()
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
        elif words:
            words = [block, *words] if block else words
            lines.append(words)
            if words[0] == "require" and "// indirect" not in line:
                names.append(words[1])
    return _Meaning(sorted(lines), names)


def _gemfile(text: str) -> _Meaning:
    """A program, so any change may matter."""
    return _Meaning(text, re.findall(r"^[ \t]*gem[ (]+['\"]([^'\"]+)", text, re.M))


def _pom(text: str) -> _Meaning:
    pattern = r"<dependency>\s*<groupId>([^<]+)</groupId>\s*<artifactId>([^<]+)</artifactId>"
    return _Meaning(text, [f"{group}:{artifact}" for group, artifact in re.findall(pattern, text)])


_READERS: dict[str, Callable[[str], _Meaning]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "Pipfile": _pipfile,
    "uv.lock": _toml_lock,
    "package.json": _package_json,
    "package-lock.json": _npm_lock,
    "npm-shrinkwrap.json": _npm_lock,
    "composer.json": _composer,
    "Cargo.toml": _cargo,
    "Cargo.lock": _toml_lock,
    "go.mod": _go_mod,
    "Gemfile": _gemfile,
    "pom.xml": _pom,
}
