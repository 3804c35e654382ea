"""What a folder that the owner edits in needs, so that the project's tests run there, and on its own source."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from remit import folders
from remit.git import changes
from remit.git.repo import Repo
from remit.rules import paths
from remit.toolchains.python import layering
from remit.toolchains.python.environments import is_environment
from remit.workspace.spec import WorkspaceSpec

_CONFTEST = "conftest.py"
_RECORD = "remit-furnished"
"""In git's own folder for the working tree."""


def furnish(spec: WorkspaceSpec, folder: Path) -> None:
    tree = Repo(folder, spec.repo.common)
    if tree.git_path(_RECORD).exists():
        return
    root = spec.repo.root
    added = []
    for path in (*spec.copies, *spec.dependency_folders):
        source = root / path
        place = folder / path
        if place.resolve() != place or place.exists() or is_environment(source):
            continue
        place.parent.mkdir(parents=True, exist_ok=True)
        # Packages are copied too. Through a link, an install here would run their scripts in the owner's own folder.
        folders.copy(source, place)
        added.append(path)
    if spec.environment and not (folder / ".venv").exists():
        layering.create(folder / ".venv", spec.environment, spec.python_path(folder))
    if own := [str(place.relative_to(folder)) for place in spec.python_path(folder) if place.is_relative_to(folder)]:
        _lead_pytest_to(own, folder / _CONFTEST)
    stamps = {str(path): None if path in spec.dependency_folders else _digest(folder / path) for path in added}
    tree.git_path(_RECORD).write_text(json.dumps(stamps))


def _lead_pytest_to(folders: list[str], conftest: Path) -> None:
    """The owner's usual pytest would import the project from where they have installed it."""
    if not conftest.is_symlink():
        with suppress(SyntaxError, ValueError):
            text = conftest.read_bytes().decode() if conftest.exists() else ""
            conftest.write_bytes(layering.with_the_line(text, folders).encode())


def _digest(place: Path) -> str:
    files = sorted(file.path for file in folders.files_in(place))
    return hashlib.sha256(b"".join(hashlib.sha256(folders.content(file)).digest() for file in files)).hexdigest()


def furniture(tree: Repo) -> tuple[str, ...]:
    """Patterns for what Remit has put into the folder, and the owner has not edited."""
    record = tree.git_path(_RECORD)
    stamps: dict[str, str | None] = json.loads(record.read_text()) if record.exists() else {}
    return tuple(f"/{path}" for path, stamp in stamps.items() if stamp is None or stamp == _digest(tree.root / path))


def without_furniture(tree: Repo, head: str) -> str:
    """A commit like `head`, without what Remit put into the folder. The owner may have added all files at once."""
    patterns = furniture(tree)
    conftest = tree.read(head, _CONFTEST) or ""
    own_text = layering.without_the_line(conftest)
    edits = []
    for path, entry in changes.entries(tree, head).items():
        was_only_the_line = path == _CONFTEST and conftest and not own_text and not _had(tree, path)
        if was_only_the_line or (patterns and paths.matches(path, patterns)):
            edits.append(changes.Edit(path, entry.mode, "000000", entry.blob, "0" * len(entry.blob)))
        elif path == _CONFTEST and own_text != conftest:
            stored = layering.without_the_line(tree.raw("cat-file", "blob", entry.blob).decode(errors="replace"))
            blob = tree.git("hash-object", "-w", "--stdin", stdin=stored.encode())
            edits.append(changes.Edit(path, entry.mode, entry.mode, entry.blob, blob))
    return changes.with_edits(tree, head, edits) if edits else head


def _had(tree: Repo, path: str) -> bool:
    """Whether the path was there when the folder was opened."""
    opened = tree.reflog("HEAD", "%H")[-1:]
    return bool(opened) and tree.read(opened[0], path) is not None
