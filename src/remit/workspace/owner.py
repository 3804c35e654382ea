"""Asking the owner's own tools a question, in a sandbox that shows them the owner's files and lets them change none."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from remit.git.repo import Repo
from remit.sandbox.base import Mount, Room, Sandbox
from remit.sandbox.process import Watch
from remit.toolchains import machine
from remit.workspace import slots

SECONDS = 60

_answers: dict[object, str | None] = {}
"""A package manager takes a second to start, and each job would ask it again."""


def ask(repo: Repo, sandbox: Sandbox, argv: Sequence[str], folder: Path) -> str | None:
    """Runs one of the owner's tools in a sandbox, and returns its output.

    It reads the settings in the working tree, which may be a stranger's branch, and some load plug-ins.
    """
    key = (tuple(argv), folder, tuple(os.environ.items()))
    if _answers.get(key) is None:
        _answers[key] = _ask(repo, sandbox, argv, folder)
    return _answers[key]


def _ask(repo: Repo, sandbox: Sandbox, argv: Sequence[str], folder: Path) -> str | None:
    home = Path.home().resolve()
    with slots.slot() as scratch:
        (scratch / "tmp").mkdir()
        mounts = (
            Mount(scratch / "tmp", Path("/tmp"), "write"),
            *(Mount(path, path) for path in _tools_folders(home)),
            *(Mount(mount.source, mount.source) for mount in machine.mounts(os.environ, home, [])),
            *(Mount(file, file) for parent in repo.root.parents for file in _version_files(parent)),
            *(Mount(path, path) for path in (repo.root, *_installation(Path(argv[0])))),
        )
        room = Room(mounts, (slots.state_folder(), repo.common), folder, network=None, layers=scratch)
        env = {**os.environ, "TMPDIR": "/tmp" if sandbox.isolates else str(scratch / "tmp"), "NO_COLOR": "1"}
        ran = sandbox.run(room, ["/usr/bin/env", *argv], env, b"", Watch(SECONDS, on_line=lambda _: None))
    return ran.output if ran.code == 0 else None


def _tools_folders(home: Path) -> Iterator[Path]:
    """Where package managers keep their settings and their environments."""
    named = [value for name, value in os.environ.items() if name.startswith(("XDG_", "POETRY_", "HATCH_", "WORKON_"))]
    usual = (home / name for name in (".config", ".cache", ".local", ".virtualenvs", "Library"))
    for path in (*usual, *map(Path, named)):
        if path.is_absolute() and path.is_dir() and not path.is_relative_to("/run") and not home.is_relative_to(path):
            yield path


def _version_files(folder: Path) -> list[Path]:
    return [folder / name for name in machine.VERSION_FILES if (folder / name).is_file()]


def _installation(program: Path) -> list[Path]:
    """A program that is named by its path belongs to an environment, whose interpreter may be anywhere."""
    return [program.parents[1], program.resolve().parents[1]] if program.is_absolute() and program.exists() else []
