"""Recognises a linter in a shell command."""

import posixpath
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from remit.toolchains.linters.table import LINTERS, PROSE, SOURCES, Linter
from remit.toolchains.runners import shell

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
# What runs the rest of its arguments, with its own options. The group holds those that take a value.
_LAUNCHER = re.compile(
    r"(?:(?:uv(?: tool)?|poetry|pdm|pipenv|hatch|pixi|pipx|rye) run|(?:npm|pnpm|yarn|bundle|composer) exec"
    r"|uvx|npx|bunx|pnpm|yarn|env|exec|cross-env|php|(?:python[\d.]*|pypy3?)(?: -[BEIOsub]+)* -m) "
    r"(?:(?:--(?:with[\w-]*|extra|(?:only-|no-)?group|python|from|package|spec|environment)|-[ped]) \S+ |-\S+ )*"
)
_OPTION_TO_REWRITE = {
    "ruff format": "", "black": "", "isort": "", "cargo fmt": "", "prettier": "--write", "biome format": "--write",
    "gofmt": "-w",
}  # fmt: skip


@dataclass(frozen=True)
class Call:
    linter: Linter
    args: tuple[str, ...] = ()
    """The arguments, without shell quotes."""
    variables: tuple[str, ...] = ()
    """The assignments in front of the program."""


def recognise(command: str) -> Call | None:
    """Returns the call if this is one simple command that runs a known linter."""
    try:
        words = shlex.split(command, comments=True)
    except ValueError:
        return None
    variables = []
    while words:
        names = " ".join(posixpath.basename(word).replace(" ", "_") or "." for word in words) + " "
        if _ASSIGNMENT.match(words[0]):
            variables.append(words.pop(0))
        elif launcher := _LAUNCHER.match(names):
            del words[: launcher[0].count(" ")]
        else:
            break
    if not words:
        return None
    program = posixpath.basename(words[0]).partition("@")[0]
    args = words[2:] if words[1:2] == ["+stable"] else words[1:]
    for linter in LINTERS:
        if linter.program != program:
            continue
        if linter.subcommand and args and args[0] in (linter.subcommand, *linter.other_subcommands):
            return Call(linter, tuple(args[1:]), tuple(variables))
        if not linter.subcommand or ("" in linter.other_subcommands and (not args or args[0].startswith("-"))):
            return Call(linter, tuple(args), tuple(variables))
    return None


def concerns(command: str, changed_files: Iterable[str]) -> bool:
    """Whether the files can affect the command. Only prose, and code that its known linters do not read, cannot."""
    steps = [step for step in shell.parse(command) or () if step.program != "cd"]
    if not steps:
        return True
    read: tuple[str, ...] = ()
    for step in steps:
        call = recognise(" ".join(step.lead + step.args))
        if call is None:
            return True
        read += (*call.linter.suffixes, *call.linter.also_reads)
    return any(
        file.endswith(read) or not file.endswith((*SOURCES, *PROSE)) or posixpath.basename(file) in command
        for file in changed_files
    )


def folder_of(command: str) -> str:
    """Where the command starts its work, relative to the repository's root."""
    start = re.match(r"\s*cd [^;&|]+", command)
    steps = shell.parse(command) or (shell.parse(start[0]) if start else None)
    return steps[-1].folder if steps else "."


def stops_at_first_failure(command: str) -> bool:
    """Whether one program's failure keeps a later one from running, as in `ruff check && mypy`.

    A task runner may do the same, out of sight.
    """
    steps = shell.parse(command) or ()
    chained = (step.then == "&&" and recognise(" ".join(step.lead + step.args)) for step in steps)
    hidden = (
        step.program in ("make", "just", "tox") or (step.program in ("npm", "pnpm", "yarn") and "exec" not in step.args)
        for step in steps
    )
    return any(chained) or any(hidden)


def rewriting(command: str) -> str | None:
    """If the command only asks one formatter for its opinion, the command that has it mend the files."""
    steps = [step for step in shell.parse(command) or () if step.program not in ("cd", "export")]
    call = recognise(" ".join(steps[0].lead + steps[0].args)) if len(steps) == 1 else None
    if call is None or call.linter.name not in _OPTION_TO_REWRITE:
        return None
    before, name, after = re.sub(r" --(?:check|check-only|diff)(?= |$)", "", command).rpartition(call.linter.name)
    return f"{before}{name} {_OPTION_TO_REWRITE[name]}{after}" if name and after[:1] in ("", " ") else None
