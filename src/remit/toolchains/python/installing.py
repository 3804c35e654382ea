"""Installing a Python project's changed dependencies, and building its extensions, in a checkout."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import Distribution
from pathlib import Path

from remit.toolchains import manifests
from remit.toolchains.base import Owner
from remit.toolchains.folder import Folder, table, texts
from remit.toolchains.python import environments
from remit.toolchains.python.environments import normal

_FOR_TESTS = ("test", "tests", "testing")
_NATIVE_SOURCES = (".c", ".cc", ".cpp", ".pyx", ".rs")
_BUILD_REQUIREMENTS = '"$TMPDIR/build-requirements"'


def install(project: Folder, owner: Owner, changed: Sequence[str]) -> str | None:
    """Installs into the checkout's private view of the owner's environment, or else into a new one at VIRTUAL_ENV."""
    environment = environments.of(project, owner)
    installed = environments.installed(environment)
    is_private = environment is not None and owner.has_private_layers
    extras = _extras(environments.own_distribution(project, owner), installed)
    if "pixi.lock" in project.files:
        if not (is_private and environment):
            return None
        return f"pixi install --locked --environment {shlex.quote(environment.name)}"
    if conda_file := next((name for name in changed if name.startswith("environment.y")), None):
        manager = next(filter(owner.has, ("conda", "mamba", "micromamba")), None)
        update = f"{manager} env update --prefix {shlex.quote(str(environment))} --file {conda_file}"
        return f"CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true {update}" if is_private and manager else None
    command = _from_the_lock(project, owner, extras, installed) or _with_pip(
        project, owner, changed, extras, is_private
    )
    if is_private or not command or command.startswith("uv sync"):
        return command
    venv = "python3 -m venv" if environment else "python3 -m venv --system-site-packages"
    return f'{venv} "$VIRTUAL_ENV" && {command}'


def _from_the_lock(project: Folder, owner: Owner, extras: list[str], installed: dict[str, Distribution]) -> str | None:
    groups = list(_groups(project, owner, installed))
    if "uv.lock" in project.files and owner.has("uv"):
        members = ["--all-packages"] if table(project.toml("pyproject.toml"), "tool", "uv", "workspace") else []
        options = [*members, *(f"--extra={name}" for name in extras), *(f"--group={name}" for name in groups)]
        return shlex.join(["uv", "sync", "--locked", *options])
    if owner.has("poetry") and (
        "poetry.lock" in project.files or table(project.toml("pyproject.toml"), "tool", "poetry")
    ):
        root = [] if environments.own_distribution(project, owner) else ["--no-root"]
        return shlex.join(["poetry", "install", "--no-interaction", *root, *(f"--extras={name}" for name in extras)])
    if "pdm.lock" in project.files and owner.has("pdm"):
        return "pdm lock --check && pdm sync"
    if "Pipfile" in project.files and owner.has("pipenv"):
        return "pipenv install --dev --deploy" if "Pipfile.lock" in project.files else "pipenv install --dev"
    return None


def _with_pip(project: Folder, owner: Owner, changed: Sequence[str], extras: list[str], is_private: bool) -> str | None:
    environment = environments.of(project, owner)
    installed = environments.installed(environment)
    place = owner.place(project)
    lists = [name for name in project.files if name.endswith(".txt") and manifests.is_manifest(name)]
    used = [name for name in sorted(lists) if _is_used(name, place / name, installed if environment else None)]
    wanted = []
    for name in used:
        if name in changed or not is_private:
            wanted += ["-r", name]
    if not is_private or any(not name.endswith((".txt", ".in")) for name in changed):
        pyproject = project.toml("pyproject.toml")
        if "setup.py" in project.files or "build-system" in pyproject or environments.own_distribution(project, owner):
            wanted += ["-e", f".[{','.join(extras)}]" if extras else "."]
        else:
            wanted += texts(table(pyproject, "project").get("dependencies"))
        for entries in _groups(project, owner, installed).values():
            wanted += entries
        wanted += _of_hatch_environments(project, installed)
    if not wanted:
        return "" if all(name.endswith((".txt", ".in")) for name in changed) else None
    pip = _pip(owner, installed) if is_private else "python -m pip install"
    return f"{pip} {shlex.join(wanted)}"


def _pip(owner: Owner, installed: dict[str, Distribution]) -> str:
    """Returns the command that installs packages. uv and Hatch make environments that have no pip."""
    if "pip" in installed:
        return "python -m pip install"
    return "uv pip install" if owner.has("uv") else "python -m ensurepip && python -m pip install"


def _is_used(name: str, owners_copy: Path, installed: dict[str, Distribution] | None) -> bool:
    """Whether the owner installs from this list of requirements. With no environment to ask, its name decides."""
    names = manifests.declared(name, owners_copy.read_text(errors="replace")) if owners_copy.is_file() else set()
    if names and installed is not None:
        return _are_mostly_installed(names, installed)
    return name.count("/") < 2 and not re.search(r"doc|lint|release|bench|constraint|example", name)


def _are_mostly_installed(names: Iterable[str], installed: dict[str, Distribution]) -> bool:
    """Whether more than half of the packages are installed. Some may be for other platforms."""
    present = [normal(name) in installed for name in names]
    return 2 * sum(present) > len(present)


def _name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement.strip())[0]


def _extras(own: Distribution | None, installed: dict[str, Distribution]) -> list[str]:
    """Returns the project's extras that the owner has installed."""
    if own is None:
        return []
    by_extra: dict[str, list[str]] = {}
    for requirement in own.requires or ():
        if extra := re.search(r"""extra *== *["'](.+?)["']""", requirement):
            by_extra.setdefault(extra[1], []).append(_name(requirement))
    return [extra for extra, names in by_extra.items() if _are_mostly_installed(names, installed)]


def _groups(project: Folder, owner: Owner, installed: dict[str, Distribution]) -> dict[str, list[str]]:
    """Returns the dependency groups for tests, and those that the owner had installed before the change."""
    owners_copy = owner.place(project) / "pyproject.toml"
    declared_before = set()
    if owners_copy.is_file():
        declared_before = manifests.declared(owners_copy.name, owners_copy.read_text(errors="replace"))
    wanted = {}
    for name, group in table(project.toml("pyproject.toml"), "dependency-groups").items():
        entries = texts(group)
        old = [_name(entry) for entry in entries if normal(_name(entry)) in declared_before]
        if name in _FOR_TESTS or _are_mostly_installed(old, installed) or (name == "dev" and not old):
            wanted[name] = entries
    return wanted


def _of_hatch_environments(project: Folder, installed: dict[str, Distribution]) -> Iterator[str]:
    settings = table(project.toml("pyproject.toml"), "tool", "hatch") | project.toml("hatch.toml")
    for name, env in table(settings, "envs").items():
        entries = [*texts(table(env).get("dependencies")), *texts(table(env).get("extra-dependencies"))]
        if name in (*_FOR_TESTS, "default", "hatch-test") and any(
            normal(_name(entry)) in installed for entry in entries
        ):
            yield from entries


def _has_extensions(project: Folder, owner: Owner) -> bool:
    """Whether the owner's tests load compiled code that was made from this project."""
    if not any(file.endswith(_NATIVE_SOURCES) for file in project.files):
        return False
    if any(path.suffix == ".so" for path in owner.untracked_in(project)):
        return "setup.py" in project.files or "pyproject.toml" in project.files
    own = environments.own_distribution(project, owner)
    return own is not None and any(file.name.endswith((".so", "_editable_loader.py")) for file in own.files or ())


def _build_system(project: Folder) -> tuple[str, list[str]]:
    system = table(project.toml("pyproject.toml"), "build-system")
    return str(system.get("build-backend", "setuptools")), texts(system.get("requires")) or ["setuptools"]


def build(project: Folder, owner: Owner) -> str | None:
    own = environments.own_distribution(project, owner)
    origin = environments.installed_from(own) if own else None
    is_a_copy = origin is not None and not origin.is_editable
    if not is_a_copy and not _has_extensions(project, owner):
        return None
    tools = f'PATH={_BUILD_REQUIREMENTS}/bin:"$PATH" PYTHONPATH={_BUILD_REQUIREMENTS}'
    if not is_a_copy and _build_system(project)[0].startswith("setuptools"):
        setup = "setup.py" if "setup.py" in project.files else "-c 'import setuptools; setuptools.setup()'"
        return f'{tools} python {setup} build_ext --inplace --build-temp "$TMPDIR/build" --build-lib "$TMPDIR/built"'
    if not owner.has_private_layers:
        return None
    pip = _pip(owner, environments.installed(environments.of(project, owner)))
    what = "--force-reinstall ." if is_a_copy else "--editable ."
    return f"export {tools} && {pip} --quiet --no-deps --no-build-isolation {what}"


def build_needs(project: Folder, owner: Owner) -> str | None:
    """Installs the build's requirements.

    pip gives each build its requirements for the moment only, so the owner's environment often lacks them.
    """
    if build(project, owner) is None:
        return None
    installed = environments.installed(environments.of(project, owner))
    (backend, requirements) = _build_system(project)
    if backend.startswith("setuptools") and not _are_met(requirements, installed):
        requirements = [*requirements, "wheel"]
    elif backend.startswith("hatchling"):
        requirements = [*requirements, "editables"]
    if _are_met(requirements, installed):
        return None
    pip = _pip(owner, installed) if installed else "python3 -m pip install"
    return f"{pip} --quiet --target {_BUILD_REQUIREMENTS} {shlex.join(requirements)}"


def _are_met(requirements: list[str], installed: dict[str, Distribution]) -> bool:
    from packaging.requirements import InvalidRequirement, Requirement

    def is_met(text: str) -> bool:
        try:
            needed = Requirement(text)
        except InvalidRequirement:
            return False
        distribution = installed.get(normal(needed.name))
        return distribution is not None and needed.specifier.contains(distribution.version, prereleases=True)

    return all(map(is_met, requirements))


def version_files(project: Folder) -> Iterator[str]:
    """Finds the version files that setuptools-scm and its like write at install time, and the package imports."""
    settings = "\n".join(project.text(name) for name in ("pyproject.toml", "setup.py", "setup.cfg", "hatch.toml"))
    for name in re.findall(r"""(?:write_to|version[-_]file)["']? *[=:] *["']?([\w./-]+)""", settings):
        yield from (posixpath.normpath(name), posixpath.normpath(f"src/{name}"))
    yield "**/_version.py"
