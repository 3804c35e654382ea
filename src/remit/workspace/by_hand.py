"""What a folder that the owner edits in needs, so that the project's tests run there, and on its own source."""

import json
import shutil
from pathlib import Path

from remit.git.repo import Repo
from remit.toolchains.python import layering
from remit.toolchains.python.environments import is_environment
from remit.workspace.site import Site

_RECORD = "remit-furnished"
"""In git's own folder for the working tree."""


def furnish(site: Site, folder: Path) -> None:
    tree = Repo(folder, site.repo.common)
    if tree.git_path(_RECORD).exists():
        return
    root, added = site.repo.root, []
    for path in (*site.copies, *site.dependency_folders):
        source, place = root / path, folder / path
        if place.resolve() != place or place.exists() or is_environment(source):
            continue
        place.parent.mkdir(parents=True, exist_ok=True)
        if path in site.dependency_folders and source.is_dir():
            _link_each(source, place)
        elif source.is_dir():
            shutil.copytree(source, place, symlinks=True)
        else:
            shutil.copy2(source, place)
        added.append(path)
    if site.environment and not (folder / ".venv").exists():
        layering.create(folder / ".venv", site.environment, site.python_path(folder))
    guard = folder / "conftest.py"
    if (
        site.environment
        and not guard.exists()
        and (own := [one for one in site.python_path(folder) if one.is_relative_to(folder)])
    ):
        guard.write_text(layering.conftest([str(place.relative_to(folder)) for place in own]))
        added.append(Path(guard.name))
    tree.git_path(_RECORD).write_text(
        json.dumps({str(path): _stamp(folder / path, path in site.dependency_folders) for path in added})
    )


def _link_each(source: Path, place: Path) -> None:
    """A link is copied as it is, so that one to a package of the repository leads to the folder's own."""
    place.mkdir()
    for entry in source.iterdir():
        if entry.is_symlink():
            (place / entry.name).symlink_to(entry.readlink())
        elif entry.is_dir() and entry.name.startswith(("@", ".bin")):
            _link_each(entry, place / entry.name)
        else:
            (place / entry.name).symlink_to(entry)


def _stamp(place: Path, is_installed: bool) -> int | None:
    if is_installed:
        return None
    return max(file.lstat().st_mtime_ns for file in (place, *place.rglob("*")) if file.is_file() or file == place)


def furniture(tree: Repo) -> tuple[str, ...]:
    """Patterns for what Remit has put into the folder, and the owner has not edited."""
    record = tree.git_path(_RECORD)
    stamps: dict[str, int | None] = json.loads(record.read_text()) if record.exists() else {}
    present = {path: stamp for path, stamp in stamps.items() if (tree.root / path).exists()}
    return tuple(f"/{path}" for path, stamp in present.items() if stamp == _stamp(tree.root / path, stamp is None))
