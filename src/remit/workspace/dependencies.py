"""The owner's installed dependencies, and whether they still fit a commit."""

import ast
import json
import re
from pathlib import Path
from urllib.parse import unquote, urlparse

from remit.git import changes
from remit.git.repo import Repo, names
from remit.toolchains import manifests

_FOLDERS = ("node_modules", "vendor", ".bundle", "__pypackages__", ".pixi")


def untracked(repo: Repo) -> list[Path]:
    """Ignored or not, and each wholly untracked folder as one entry."""
    return [Path(name) for name in names(repo.raw("ls-files", "-z", "--others", "--directory"))]


def is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").is_file() or (folder / "conda-meta").is_dir()


def is_installed(path: Path) -> bool:
    return path.is_dir() and (path.name in _FOLDERS or path.suffix == ".egg-info" or is_environment(path))


def is_generated(path: Path) -> bool:
    """Written at install time by setuptools-scm and hatch-vcs, and imported by the package."""
    return path.name == "_version.py" and path.is_file()


def _texts(repo: Repo, old: str, new: str) -> list[tuple[str, str | None, str | None]]:
    paths = [edit.path for edit in changes.edits(repo, old, new) if manifests.is_manifest(edit.path)]
    return [(path, repo.read(old, path), repo.read(new, path)) for path in paths]


def changed(repo: Repo, old: str, new: str) -> list[str]:
    """The manifests and lock files by which two commits install different things."""
    return [] if old == new else [texts[0] for texts in _texts(repo, old, new) if manifests.differs(*texts)]


def added(repo: Repo, old: str, new: str) -> tuple[str, ...]:
    return tuple(sorted({name for texts in _texts(repo, old, new) for name in manifests.added(*texts)}))


def installed_copy(environment: Path, root: Path) -> str | None:
    """A distribution that was installed from the repository as a copy, which tests would load in place of it."""
    for record in environment.glob("lib/python*/site-packages/*.dist-info/direct_url.json"):
        origin = json.loads(record.read_bytes())
        local = "dir_info" in origin and Path(unquote(urlparse(origin["url"]).path)).resolve().is_relative_to(root)
        if local and not origin["dir_info"].get("editable"):
            return record.parent.name.partition("-")[0]
    return None


def editable_folders(environment: Path, root: Path) -> list[Path]:
    """Where an editable install points inside the repository, relative to its root."""
    site = "lib/python*/site-packages"
    lines = [line for file in environment.glob(f"{site}/*.pth") for line in file.read_text().splitlines()]
    folders = list(map(Path, lines))
    for finder in environment.glob(f"{site}/__editable__*_finder.py"):
        for mapping in re.findall(r"^MAPPING\b.*?= (\{.*\})$", finder.read_text(), re.M):
            folders += [Path(place).parent for name, place in ast.literal_eval(mapping).items() if "." not in name]
    return [folder.relative_to(root) for folder in dict.fromkeys(folders) if folder.is_relative_to(root)]
