"""Python's manifests: pip, setuptools, uv, Poetry, PDM, Hatch, Pipenv, conda and pixi."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterable
from typing import Any

from remit.toolchains.manifests import setup_py
from remit.toolchains.manifests.reading import Meaning, Reader, pick, unordered, whole_toml, without, yaml_documents

_NAME = re.compile(r"(?:.*#egg=)?([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@&]|--)")
_CONDA_NAME = re.compile(r"(?:.*::)?([\w.-]+)")
_PIXI_DESCRIPTIVE = (
    *("version", "description", "authors", "license", "license-file", "readme", "homepage", "repository"),
    "documentation",
)


def _names(requirements: Iterable[object]) -> set[str]:
    matches = (_NAME.match(line.strip()) for line in requirements if isinstance(line, str))
    return {re.sub(r"[-_.]+", "-", match[1]).lower() for match in matches if match}


def _requirement_lines(text: str) -> list[str]:
    lines = [re.sub(r"(?:^|\s)#.*", "", line) for line in text.replace("\\\n", " ").splitlines()]
    return sorted(re.sub(r" ?([<>=!~,]+) ?", r"\1", " ".join(line.split())) for line in lines if line.strip())


def _requirements(text: str) -> Meaning:
    lines = _requirement_lines(text)
    return Meaning(lines, _names(lines))


def _pyproject(text: str) -> Meaning:
    data = tomllib.loads(text)
    project = data.get("project", {})
    tool = data.get("tool", {})
    poetry = tool.get("poetry", {})
    uv = tool.get("uv", {})
    pdm = tool.get("pdm", {})
    hatch = _hatch(tool.get("hatch", {}))
    pixi = _pixi(tool.get("pixi", {}))
    lists = [
        project.get("dependencies", []),
        *project.get("optional-dependencies", {}).values(),
        *data.get("dependency-groups", {}).values(),
        data.get("build-system", {}).get("requires", []),
        uv.get("dev-dependencies", []),
        *pdm.get("dev-dependencies", {}).values(),
        poetry.get("dependencies", {}),
        poetry.get("dev-dependencies", {}),
        *(group.get("dependencies", {}) for group in poetry.get("group", {}).values()),
    ]
    installs = (
        unordered(pick(project, "dependencies", "optional-dependencies", "requires-python")),
        # Installing writes these out, so an old install lacks a new one.
        pick(project, "scripts", "gui-scripts", "entry-points"),
        unordered(pick(data, "dependency-groups", "build-system")),
        pick(poetry, "dependencies", "dev-dependencies", "group", "extras", "source", "scripts", "plugins"),
        pick(pdm, "dev-dependencies", "source", "resolution"),
        pick(tool.get("setuptools", {}).get("dynamic", {}), "dependencies", "optional-dependencies"),
        uv,
        hatch.installs,
        pixi.installs,
    )
    names = {*_names(entry for entries in lists for entry in entries), *hatch.direct, *pixi.direct}
    return Meaning(installs, names - {"python"} - _names([project.get("name")]))


def _hatch(table: dict[str, Any]) -> Meaning:
    environments = {name: without(env, "scripts", "description") for name, env in table.get("envs", {}).items()}
    build = table.get("build", {})
    builders = [build, *build.get("targets", {}).values()]
    hooks = [hook for builder in builders for hook in builder.get("hooks", {}).values()]
    requirements = []
    for part in (*environments.values(), *builders, *hooks):
        requirements += [*part.get("dependencies", []), *part.get("extra-dependencies", [])]
    installs = (
        {name: unordered(env) for name, env in environments.items() if env},
        sorted(requirements),
        table.get("env"),
        table.get("metadata", {}).get("hooks"),
    )
    return Meaning(installs, _names(requirements))


def _pixi(table: dict[str, Any]) -> Meaning:
    kept = without(table, "tasks", "feature", "target")
    for key in kept.keys() & {"project", "workspace", "package"}:
        kept[key] = without(kept[key], *_PIXI_DESCRIPTIVE)
    names: set[str] = set()
    for key in kept:
        if key.endswith("dependencies"):
            names |= _names(kept[key]) - {"python"}
    for key in ("feature", "target"):
        for name, inner in table.get(key, {}).items():
            meaning = _pixi(inner)
            names.update(meaning.direct)
            if meaning.installs:
                kept[f"{key}.{name}"] = meaning.installs
    return Meaning(kept, names)


def _setup_cfg(text: str) -> Meaning:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    data = {}
    for name, section in parser.items():
        data[name] = {key: _requirement_lines(value) for key, value in section.items()}
    options = pick(data.get("options", {}), "install_requires", "setup_requires", "tests_require", "python_requires")
    lists = (*options.values(), *data.get("options.extras_require", {}).values())
    installs = options, pick(data, "options.extras_require", "options.entry_points")
    return Meaning(installs, _names(line for lines in lists for line in lines))


def _setup_py(text: str) -> Meaning:
    statements, requirements = setup_py.read(text)
    return Meaning(statements, _names(requirements))


def _pipfile(text: str) -> Meaning:
    data = without(tomllib.loads(text), "scripts")
    return Meaning(data, _names([*data.get("packages", {}), *data.get("dev-packages", {})]))


def _pipfile_lock(text: str) -> Meaning:
    data = json.loads(text or "{}")
    data.get("_meta", {}).pop("hash", None)
    return Meaning(data)


def _uv_lock(text: str) -> Meaning:
    data = tomllib.loads(text)
    for package in data.get("package", []):
        if package.get("source", {}).keys() & {"editable", "virtual"}:
            package.pop("version", None)
    return Meaning(data)


def _poetry_or_pdm_lock(text: str) -> Meaning:
    data = tomllib.loads(text)
    packages = [without(package, "description", "summary") for package in data.pop("package", [])]
    metadata = without(data.pop("metadata", {}), "content-hash", "content_hash")
    return Meaning((packages, metadata, data))


def _pixi_lock(text: str) -> Meaning:
    documents = yaml_documents(text)
    for document in documents:
        for package in document.get("packages", []):
            if package.get("pypi", package.get("path")) in (".", "./"):
                package.pop("version", None)
                # For the project itself, this is a hash of its manifest.
                package.pop("sha256", None)
    return Meaning(documents)


def _conda_environment(text: str) -> Meaning:
    [data] = yaml_documents(text) or [{}]
    entries = data.get("dependencies", [])
    conda = sorted(entry for entry in entries if isinstance(entry, str))
    nested = [entry for entry in entries if not isinstance(entry, str)]
    names = [match[1] for match in map(_CONDA_NAME.match, conda) if match]
    names += [line for entry in nested for line in entry.get("pip", [])]
    installs = conda, list(map(unordered, nested)), without(data, "name", "prefix", "dependencies")
    return Meaning(installs, _names(names) - {"python", "pip"})


READERS: dict[str, Reader] = {
    r"(?:(?:[\w.-]+[-_.])?(?:requirements|constraints)(?:[-_.][\w.-]+)?|requirements/[\w.-]+)\.(?:txt|in)": (
        _requirements
    ),
    r"pyproject\.toml": _pyproject,
    r"setup\.cfg": _setup_cfg,
    r"setup\.py": _setup_py,
    r"Pipfile": _pipfile,
    r"Pipfile\.lock": _pipfile_lock,
    r"uv\.lock": _uv_lock,
    r"uv\.toml|pylock(?:\.[^/]+)?\.toml": whole_toml,
    r"(?:poetry|pdm)\.lock": _poetry_or_pdm_lock,
    r"hatch\.toml": lambda text: _hatch(tomllib.loads(text)),
    r"pixi\.toml": lambda text: _pixi(tomllib.loads(text)),
    r"pixi\.lock": _pixi_lock,
    r"environment\.ya?ml": _conda_environment,
}
