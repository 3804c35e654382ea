"""Finds an agent's program on the host, and the paths that a sandbox must show for it to start."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from remit.agents.base import Environment
from remit.errors import Refusal
from remit.rules.settings import Agent


@dataclass(frozen=True)
class Program:
    argv: tuple[str, ...]
    read: tuple[Path, ...]


def home(host: Environment) -> Path:
    return Path(host.get("HOME") or "/nonexistent")


def passed(agent: Agent, host: Environment) -> dict[str, str]:
    return {name: host[name] for name in agent.pass_env if name in host}


def which(name: str, host: Environment) -> Path | None:
    """Relative paths and PATH entries are not searched: they would name a file that a seat can change."""
    name = expand(name, host)
    folders = [folder for folder in host.get("PATH", "").split(os.pathsep) if Path(folder).is_absolute()]
    path = shutil.which(name, path=os.pathsep.join(folders))
    return Path(path) if path and Path(path).is_absolute() else None


def locate(agent: Agent, host: Environment) -> Program:
    name, *words = agent.command or (agent.preset or agent.kind,)
    executable = which(name, host)
    if executable is None:
        raise Refusal(
            f"The program {name} was not found, or is not executable.",
            "Install it on PATH, or give its absolute path as the agent's `command` in .remit/config.toml.",
        )
    argv = [str(_entry(executable))]
    read = list(_needs(executable, host))
    for word in words:
        word = expand(word, host)
        # Unlike Path.is_file, this accepts a word that is too long to be a file name.
        if word.startswith("/") and os.path.isfile(word):  # noqa: PTH113
            word = os.path.realpath(word)
            read.append(_package(Path(word)))
        argv.append(word)
    # Every sandbox shows /usr.
    outside_usr = [path for path in dict.fromkeys(read) if not path.resolve().is_relative_to("/usr")]
    return Program(tuple(argv), tuple(outside_usr))


def expand(word: str, host: Environment) -> str:
    return str(home(host) / word[2:]) if word.startswith("~/") else word


def _entry(executable: Path) -> Path:
    """The path to start it by. A sandbox may hide a link's steps, so it is followed, unless its own path matters."""
    real = executable.resolve()
    named = executable.parent.resolve() / executable.name
    is_venv = executable.name.startswith("python") and (named.parent.parent / "pyvenv.cfg").is_file()
    is_system_alias = real.parent == named.parent and real.is_relative_to("/usr")
    return named if is_venv or is_system_alias or named.parent.name == "shims" else real


def _needs(executable: Path, host: Environment, is_interpreter: bool = False) -> Iterator[Path]:
    real = executable.resolve()
    yield _package(real)
    if real.parent.name == "bin" and (real.parent.parent / "lib").is_dir():
        yield real.parent.parent / "lib"
    root = executable.parent.resolve().parent
    if (root / "pyvenv.cfg").is_file():
        yield root
        # The environment reaches its Python through links, and each step must be there.
        while executable.is_symlink():
            executable = Path(os.path.normpath(executable.parent / executable.readlink()))
            if executable.parent.name == "bin" and not executable.is_relative_to(root):
                yield from filter(Path.is_dir, (executable.parent, executable.parent.parent / "lib"))
    elif executable.parent.name == "shims":
        yield root
    if not is_interpreter and (interpreter := _interpreter(real, host)):
        yield from _needs(interpreter, host, is_interpreter=True)


def _package(file: Path) -> Path:
    """The installed tree that the file cannot run without, or else the file."""
    for folder in reversed(file.parents):
        if folder.name == "node_modules" or (folder / "codex-package.json").is_file():
            return folder
    return file


def _interpreter(script: Path, host: Environment) -> Path | None:
    with script.open("rb") as file:
        line = os.fsdecode(file.readline(256))
    words = line[2:].split() if line.startswith("#!") else []
    name = next((word for word in words if Path(word).name != "env" and word[0] != "-" and "=" not in word), None)
    return which(name, host) if name else None
