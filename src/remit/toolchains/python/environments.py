"""Which Python environment the owner uses for a project, and what is installed in it."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlparse

from remit.toolchains.base import Owner
from remit.toolchains.folder import Folder, table, texts

_PACKAGES = "lib/python*/site-packages"
_FOR_TESTS = ("test", "tests", "dev", "default")


class Origin(NamedTuple):
    folder: Path
    is_editable: bool


def is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").is_file() or (folder / "conda-meta").is_dir()


def of(project: Folder, owner: Owner) -> Path | None:
    """Returns the owner's environment for the project, or None if they use the Python on their PATH."""
    return next(filter(is_environment, _candidates(project, owner)), None)


def _candidates(project: Folder, owner: Owner) -> Iterator[Path]:
    """Yields the possible environments lazily, since asking a package manager takes a second."""
    place = owner.place(project)
    active = [Path(owner.variables[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if owner.variables.get(name)]
    yield from (path for path in active if path.is_relative_to(owner.root))
    if named := owner.variables.get("UV_PROJECT_ENVIRONMENT"):
        yield place / named
    for folder in (place, *(parent for parent in place.parents if parent.is_relative_to(owner.root))):
        beside = (owner.root / path for path in owner.untracked if (owner.root / path).parent == folder)
        yield from sorted(beside, key=lambda path: path.name != ".venv")
    yield from _from_package_managers(project, owner)
    yield from active


def _from_package_managers(project: Folder, owner: Owner) -> Iterator[Path]:
    place = owner.place(project)
    tool = table(project.toml("pyproject.toml"), "tool")

    def ask(*argv: str) -> list[Path]:
        if not owner.has(argv[0]):
            return []
        lines = [line.strip() for line in (owner.ask(argv, place) or "").splitlines()]
        return [Path(line) for line in lines if line.startswith("/")]

    if "poetry" in tool or (place / "poetry.lock").exists():
        yield from ask("poetry", "env", "info", "--path")
    if (place / ".pdm-python").is_file():
        yield Path((place / ".pdm-python").read_text().strip()).parent.parent
    if "Pipfile" in project.files:
        yield from ask("pipenv", "--venv")
    yield from _best_for_tests(sorted(place.glob(".pixi/envs/*")))
    if "hatch" in tool or "hatch.toml" in project.files or "hatchling" in project.text("pyproject.toml"):
        own = {*table(tool, "hatch", "envs"), *table(project.toml("hatch.toml"), "envs")}
        names = [*(name for name in _FOR_TESTS[:-1] if name in own), "default", "hatch-test"]
        yield from _best_for_tests([path for name in names for path in ask("hatch", "env", "find", name)])
    if manifest := project.first("environment.yml", "environment.yaml"):
        yield from _conda(texts(project.yaml(manifest).get("name")), owner)


def _best_for_tests(environments: list[Path]) -> list[Path]:
    def rank(environment: Path) -> tuple[bool, bool]:
        return not any(environment.glob(f"{_PACKAGES}/pytest")), environment.name not in _FOR_TESTS

    return sorted(environments, key=rank)


def _conda(names: list[str], owner: Owner) -> Iterator[Path]:
    """Finds environments in the list that conda and mamba keep of all that they have made."""
    with suppress(OSError):
        known = map(Path, (owner.home / ".conda/environments.txt").read_text().splitlines())
        yield from (path for path in known if path.name in names)


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed(environment: Path | None) -> dict[str, Distribution]:
    folders = environment.glob(_PACKAGES) if environment else ()
    return dict(_installed_in(tuple((str(folder), folder.stat().st_mtime_ns) for folder in folders)))


@lru_cache(maxsize=16)
def _installed_in(folders_and_times: tuple[tuple[str, int], ...]) -> dict[str, Distribution]:
    """Returns the installed packages by name. This is slow, so it is cached until a folder's time changes."""
    installed = distributions(path=[folder for folder, _ in folders_and_times])
    named = ((distribution.name, distribution) for distribution in installed)
    return {normal(name): distribution for name, distribution in named if name}


def installed_from(distribution: Distribution) -> Origin | None:
    """The local folder that it was installed from, and whether it is editable."""
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if "dir_info" not in origin:
        return None
    folder = Path(unquote(urlparse(origin["url"]).path)).resolve()
    return Origin(folder, is_editable=bool(origin["dir_info"].get("editable")))


def own_distribution(project: Folder, owner: Owner) -> Distribution | None:
    """The project itself, as the owner has installed it."""
    place = owner.place(project).resolve()
    for distribution in installed(of(project, owner)).values():
        origin = installed_from(distribution)
        if origin and origin.folder == place:
            return distribution
    return None


def editable_folders(environment: Path) -> list[Path]:
    """Where the environment's editable installs point."""
    lines = [line for file in environment.glob(f"{_PACKAGES}/*.pth") for line in file.read_text().splitlines()]
    folders = [Path(line) for line in lines if line.startswith("/")]
    for finder in environment.glob(f"{_PACKAGES}/__editable__*_finder.py"):
        for mapping in re.findall(r"^MAPPING\b.*?= (\{.*\})$", finder.read_text(), re.M):
            folders += [Path(place).parent for name, place in ast.literal_eval(mapping).items() if "." not in name]
    return list(dict.fromkeys(folders))


def neighbours(project: Folder, owner: Owner) -> list[Path]:
    environment = of(project, owner)
    return editable_folders(environment) if environment else []
