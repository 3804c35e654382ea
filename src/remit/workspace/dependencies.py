"""The owner's installed dependencies, and whether they still fit a commit."""

from pathlib import Path

from remit.folders import files_in
from remit.git import changes
from remit.git.repo import Repo, names
from remit.rules import paths
from remit.toolchains import TOOLCHAINS, manifests
from remit.toolchains.python.environments import is_environment

_FOLDERS = tuple(name for toolchain in TOOLCHAINS for name in toolchain.dependency_folders)
_BUILT = ("node_modules", "target", "__pycache__")


def untracked(repo: Repo) -> list[Path]:
    """Lists untracked paths, ignored or not, with each wholly untracked folder as one entry."""
    return [Path(name) for name in names(repo.raw("ls-files", "-z", "--others", "--directory"))]


def ignored(repo: Repo) -> list[Path]:
    """Lists ignored paths. A folder that holds nothing but ignored files stands for them."""
    found = [
        Path(name)
        for name in names(repo.raw("ls-files", "-z", "--others", "--directory", "--ignored", "--exclude-standard"))
    ]
    folders = set(found)
    return [path for path in found if not folders.intersection(path.parents)]


def last_edited(folder: Path) -> int:
    """The time of the newest file in the folder, apart from what is installed or built there."""
    files = files_in(folder, is_skipped=lambda name: name in _BUILT or name.startswith("."))
    return max((file.edited_ns for file in files), default=0)


def is_installed(root: Path, path: Path) -> bool:
    """Whether an untracked path holds installed packages."""
    return (root / path).is_dir() and (paths.matches(str(path), _FOLDERS) or is_environment(root / path))


def _texts(repo: Repo, old: str, new: str) -> list[tuple[str, str | None, str | None]]:
    touched = [edit.path for edit in changes.edits(repo, old, new) if manifests.is_manifest(edit.path)]
    return [(path, repo.read(old, path), repo.read(new, path)) for path in touched]


def changed(repo: Repo, old: str, new: str) -> list[str]:
    """The manifests and lock files by which two commits install different things."""
    return [] if old == new else [texts[0] for texts in _texts(repo, old, new) if manifests.differs(*texts)]


def added(repo: Repo, old: str, new: str) -> tuple[str, ...]:
    return tuple(sorted({name for texts in _texts(repo, old, new) for name in manifests.added(*texts)}))
