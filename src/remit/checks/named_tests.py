"""Files that are tests, whatever they are called, because a test command runs them."""

import posixpath
import re
from collections.abc import Iterator

from remit.checks.imported import SCRIPTS
from remit.git import lines
from remit.git.repo import Repo
from remit.toolchains import runners
from remit.toolchains.runners import shell
from remit.toolchains.runners.base import join
from remit.toolchains.runners.shell import Step

_INTERPRETER = re.compile(
    r"(?:python|pypy|ruby|perl|php|lua)[\d.]*|(?:ba|da|z)?sh|source|\.|node|deno|bun|tsx|ts-node|Rscript"
)
_ONLY_CHECKS_THE_SYNTAX = ("--check", "-c", "-n")
_BETWEEN_COMMANDS = re.compile(r"[|&;()<>`\n]+|\b(?:if|then|else|do)\b")
_SHELL = (".sh", ".bash", ".zsh", ".bats")
_PERL = (".pl", ".pm", ".t")
_LOADING = "require|require_relative|require_once|include|include_once|use|load|dofile|source"
"""How Ruby, PHP, Perl, Lua and R name another file."""


def of(repo: Repo, commit: str, command: str) -> set[str]:
    """A file that the command only lints or compiles is source. So is one that has doctests, or that is imported."""
    run = {path for step in _steps(command) for path in _files_run_by(step)}
    return {path for path in run if not _is_source(repo, commit, path)}


def _steps(command: str) -> list[Step]:
    if steps := shell.parse(command):
        return steps
    return [step for part in _BETWEEN_COMMANDS.split(command) for step in shell.parse(part) or ()]


def _files_run_by(step: Step) -> Iterator[str]:
    operands = [word for word in step.args if not word.startswith("-")]
    words = [step.lead[-1]]
    if runners.is_runner(step):
        words += operands
    elif _INTERPRETER.fullmatch(step.program) and not shell.has(step.args[:1], *_ONLY_CHECKS_THE_SYNTAX):
        words += [word for word in operands if "." in word or "/" in word][:1] or operands[:1]
    elif step.program == "coverage":
        words += operands[1:2]
    for word in words:
        yield join(step.folder, shell.unquote(word))


def _is_source(repo: Repo, commit: str, path: str) -> bool:
    text = repo.read(commit, path)
    if text is None:
        return False
    stem, ending = posixpath.splitext(posixpath.basename(path))
    if ending == ".py" and (stem == "__init__" or re.search(r"^\s*>>> ", text, re.M)):
        return True
    endings, importing = _how_it_is_imported(path)
    others = (other for other in lines.files_with_words(repo, commit, [stem], endings) if other != path)
    return any(re.search(importing, repo.read(commit, other) or "", re.M) for other in others)


def _how_it_is_imported(path: str) -> tuple[tuple[str, ...], str]:
    """The endings of the files that could import this one, and a pattern for a line that does."""
    stem, ending = posixpath.splitext(posixpath.basename(path))
    name = re.escape(stem)
    if ending == ".py":
        package = re.escape(posixpath.basename(posixpath.dirname(path)))
        by_its_name = r"from +(?:[\w.]*\.)?|import [\w., ]*\b"
        from_its_package = rf"from +(?:[\w.]*\.|(?:[\w.]*\.)?{package}) +import +(?:\([^)]*|[\w, ]*)\b"
        return (".py",), rf"^\s*(?:{by_its_name}|{from_its_package}){name}\b"
    if ending in SCRIPTS:
        return SCRIPTS, rf"""(?:from|require\(|import\(?)\s*['"]\.[^'"]*/{name}(?:\.\w+)?['"]"""
    file = rf"{name}(?:{re.escape(ending)})?"
    if not ending or ending in _SHELL:
        sourcing = r"^(?:[^#\n]*[;&|])?\s*(?:source|\.|load) +"
        return _SHELL, rf"""{sourcing}(?:[^#\n]*/|['"])?{file}(?:[\s'";]|$)"""
    endings = _PERL if ending in _PERL else (ending,)
    return endings, rf"""^[^#\n]*\b(?:{_LOADING})[ (](?:[^#\n]*[/:.'"])?{file}['"; ]"""
