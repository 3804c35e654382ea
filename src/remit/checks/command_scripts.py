"""The files that a test command runs, and those that the scripts behind it name."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase

from remit.toolchains import makefile, runners
from remit.toolchains.runners import Read, npm, shell
from remit.toolchains.runners.base import join
from remit.toolchains.runners.shell import Step

_SHELL = re.compile(r"(?:ba|da|z)?sh|source|\.")
_INTERPRETER = re.compile(r"(?:python|pypy|ruby|perl|php|lua)[\d.]*|node|deno|bun|tsx|ts-node|Rscript")
_ONLY_CHECKS_THE_SYNTAX = {
    "sh": r"-[a-z]*n[a-z]*",
    "ruby": r"-[wW\d]*cw?",
    "perl": r"-[wWT]*c[wWT]*",
    "php": "-l",
    "node": "-c|--check",
}
_LOADS_THE_NEXT_WORD = ("-r", "--require", "--import", "--loader", "-c", "-e")
_BETWEEN_COMMANDS = re.compile(r"[|&;()<>`\n]+|\b(?:if|then|else|do)\b")
_COMMENT = re.compile(r"^[ \t]*(?:#|//).*", re.M)
_PATH = re.compile(r"[\w.*/-]+")


def run_by(command: str, files: Collection[str], folder: str = ".") -> set[str]:
    """A file that the command only lints, compiles or preloads is not among them."""
    return {path for step in _steps(command, folder) for path in _run_by_a_step(step, files)}


def _steps(command: str, folder: str) -> list[Step]:
    if steps := shell.parse(command, folder):
        return steps
    return [step for part in _BETWEEN_COMMANDS.split(command) for step in shell.parse(part, folder) or ()]


def _run_by_a_step(step: Step, files: Collection[str]) -> Iterator[str]:
    words = [shell.unquote(word) for word in step.args]
    operands = [join(step.folder, word) for word in words if not word.startswith("-")]
    yield join(step.folder, shell.unquote(step.lead[-1]))
    if runners.is_runner(step):
        yield from operands
    elif step.program == "coverage":
        yield from operands[1:2]
    elif _INTERPRETER.fullmatch(step.program) or _SHELL.fullmatch(step.program):
        yield from _interpreted(step, words, files)


def _interpreted(step: Step, words: list[str], files: Collection[str]) -> Iterator[str]:
    """The script is the first file that is not an option's value. What follows it is the script's own business."""
    language = "sh" if _SHELL.fullmatch(step.program) else step.program.rstrip("0123456789.")
    only_the_syntax = _ONLY_CHECKS_THE_SYNTAX.get(language)
    for before, word in zip(("", *words), words, strict=False):
        if only_the_syntax and re.fullmatch(only_the_syntax, word):
            return
        if language == "sh" and re.fullmatch(r"-[a-z]*c", before):
            yield from run_by(word, files, step.folder)
            return
        is_a_value = language != "sh" and before in _LOADS_THE_NEXT_WORD
        could_be_added = re.fullmatch(r"[\w./][\w./-]*\.[A-Za-z]\w*", word)
        if not is_a_value and (join(step.folder, word) in files or could_be_added):
            yield join(step.folder, word)
            return


def named_behind(command: str, wanted: Iterable[str], files: Collection[str], read: Read) -> set[str]:
    """Picks the files that the command, or its Makefile, package scripts or shell scripts, name. Some may never run."""
    by_name: dict[str, list[str]] = {}
    for path in files:
        by_name.setdefault(posixpath.basename(path), []).append(path)
    texts = [command]
    for step in _steps(command, "."):
        texts += recipes_of(step, read) or ()
    names: set[str] = set()
    while texts:
        words = _PATH.findall(without_comments(texts.pop()))
        new = {posixpath.basename(word) for word in words if "." in word or "/" in word} - names
        names |= new
        texts += _shell_scripts((path for name in new for path in by_name.get(name, ())), read)
    # A glob such as `*.py` says nothing about one file.
    telling = [name for name in names if name.partition(".")[0].strip("*")]
    return {path for path in wanted if any(fnmatchcase(posixpath.basename(path), name) for name in telling)}


def _shell_scripts(paths: Iterable[str], read: Read) -> Iterator[str]:
    for path in paths:
        ending = posixpath.splitext(path)[1]
        if ending in (".sh", ".bash") or (not ending and re.match(r"#!.*sh\b", read(path) or "")):
            yield read(path) or ""


def recipes_of(step: Step, read: Read) -> list[str] | None:
    """The package scripts or the Makefile that the step picks from. None if it is no such program."""
    if step.program in ("npm", "pnpm", "yarn", "bun"):
        return list(npm.scripts(read, step.folder).values())
    if step.program in ("make", "just"):
        return [read(join(step.folder, name)) or "" for name in (*makefile.MAKEFILES, *makefile.JUSTFILES)]
    return None


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text)
