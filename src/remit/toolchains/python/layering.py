"""A Python environment that has all of the owner's packages, and takes the project itself from another folder."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path


def create(place: Path, owners: Path, first: Sequence[Path]) -> None:
    """Nothing is installed or copied. `first` are the folders that come ahead of the owner's packages."""
    packages = next(
        (folder for folder in owners.glob("lib/python*/site-packages") if not folder.parent.is_symlink()), None
    )
    python = (owners / "bin/python").resolve()
    if packages is None or not python.exists():
        return
    (place / "bin").mkdir(parents=True)
    (own_packages := place / packages.relative_to(owners)).mkdir(parents=True)
    (place / ".gitignore").write_text("*\n")
    settings = owners / "pyvenv.cfg"
    (place / "pyvenv.cfg").write_text(settings.read_text() if settings.exists() else f"home = {python.parent}\n")
    lines = [*map(str, first), f"import site; site.addsitedir({str(packages)!r})"]
    (own_packages / "remit.pth").write_text("\n".join(lines) + "\n")
    for program in (owners / "bin").iterdir():
        _add_program(program, place / "bin" / program.name, python)
    activate = [f"export VIRTUAL_ENV={shlex.quote(str(place))}", 'export PATH="$VIRTUAL_ENV/bin:$PATH" UV_NO_SYNC=1']
    (place / "bin/activate").write_text("\n".join([*activate, "hash -r\n"]))


def _add_program(program: Path, place: Path, python: Path) -> None:
    """A script names the owner's Python in its first lines, and gets the new one's instead."""
    if program.name.lower().startswith("activate") or not program.is_file():
        return
    with program.open("rb") as file:
        start = file.read(400)
    if re.fullmatch(r"python[\d.]*", program.name):
        place.symlink_to(python)
    elif start.startswith(b"#!") and b"/python" in start:
        own_python = shlex.quote(str(place.with_name("python")))
        place.write_text(f'#!/bin/sh\nexec {own_python} {shlex.quote(str(program))} "$@"\n')
        place.chmod(0o755)
    else:
        place.symlink_to(program)


def conftest(folders: Sequence[str]) -> str:
    return f"""# Written by `remit take`, and left out by `remit return`. It makes pytest test this folder's source.
import pathlib
import sys

sys.path[:0] = [str(pathlib.Path(__file__).parent / folder) for folder in {list(folders)!r}]
"""
