"""A Python environment that has all of the owner's packages, and takes the project itself from another folder."""

import ast
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

_MARK = "# fmt: skip # noqa # remit take added this line, and remit return takes it out"
_ACTIVATE = """REMIT_EARLIER_PATH="${{REMIT_EARLIER_PATH:-$PATH}}"
deactivate() {{ PATH="$REMIT_EARLIER_PATH"; unset VIRTUAL_ENV UV_NO_SYNC REMIT_EARLIER_PATH; hash -r; }}
export VIRTUAL_ENV={} UV_NO_SYNC=1
export PATH="$VIRTUAL_ENV/bin:$PATH"
hash -r
"""


def create(place: Path, owners: Path, first: Sequence[Path]) -> None:
    """Makes an environment that sees the owner's packages.

    Nothing is installed or copied. `first` are the folders that come ahead of the owner's packages.
    """
    packages = next(
        (folder for folder in owners.glob("lib/python*/site-packages") if not folder.parent.is_symlink()), None
    )
    python = (owners / "bin/python").resolve()
    if packages is None or not python.exists():
        return
    (place / "bin").mkdir(parents=True)
    own_packages = place / packages.relative_to(owners)
    own_packages.mkdir(parents=True)
    (place / ".gitignore").write_text("*\n")
    settings = owners / "pyvenv.cfg"
    (place / "pyvenv.cfg").write_text(settings.read_text() if settings.exists() else f"home = {python.parent}\n")
    lines = [*map(str, first), f"import site; site.addsitedir({str(packages)!r})"]
    (own_packages / "remit.pth").write_text("\n".join(lines) + "\n")
    for program in (owners / "bin").iterdir():
        _add_program(program, place / "bin" / program.name, python)
    (place / "bin/activate").write_text(_ACTIVATE.format(shlex.quote(str(place))))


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


def with_the_line(conftest: str, folders: Sequence[str]) -> str:
    """Adds a line to a conftest.py, before its imports, that makes pytest import from these folders beside it."""
    first = f"[__import__('os').path.abspath(f'{{__file__}}/../{{one}}') for one in {list(folders)!r}]"
    rows = conftest.splitlines(keepends=True)
    statements = ast.parse(conftest).body
    futures = [
        statement
        for statement in statements
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
    ]
    at = max((statement.end_lineno or 0 for statement in futures), default=0)
    if rows[:at] and not rows[at - 1].endswith("\n"):
        return conftest
    return "".join([*rows[:at], f"__import__('sys').path[:0] = {first}  {_MARK}\n", *rows[at:]])


def without_the_line(conftest: str) -> str:
    """Removes the line that `with_the_line` added, even if a formatter has spread it over several lines."""
    if _MARK not in conftest:
        return conftest
    return re.sub(rf"""(?ms)^__import__\(.sys.\)\.path\[:0\] = .*?{re.escape(_MARK)}\r?\n""", "", conftest, count=1)
