"""Just enough shell to add an option to a plain command. Anything cleverer is not understood, and so left alone."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

Words = tuple[str, ...]
"""Shell text as its author wrote it, quotes and all."""

_TOKEN = re.compile(
    r"""[ \t]*+(?:(&&|;|\n)|(2>&1|(?!\#)(?:'[^']*+'|"(?:\\.|(?!\$\()[^"\\`])*+"|\\.|[^\s'"\\`;&|<>(){}])++))"""
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_KEYWORDS = {"if", "for", "while", "until", "case", "!", "pushd", "exit"}
# Programs that run the rest of their arguments here, in the same folder.
_LAUNCHER = re.compile(
    r"(?:env|exec|cross-env|c8|nyc|bunx|timeout \d+[smh]?|npx(?: --no-install| --yes| -y)?|(?:pnpm|yarn) exec"
    r"|(?:pnpm|yarn)(?= (?:jest|vitest|mocha|ava|tape?|jasmine) )|(?:poetry|pdm|pipenv|hatch|rye) run|bundle exec"
    r"|pixi run(?: --(?:frozen|locked|as-is|no-install)| (?:-e|--environment)[ =]\S+)*"
    r"|(?:conda|mamba|micromamba) run(?: --(?:no-capture-output|live-stream)| (?:-[np]|--name|--prefix)[ =]\S+)*"
    r"|php[\d.]*(?: -d ?\S+)*(?= [^-])|xvfb-run(?: -a)?"
    r"|uv run(?: --(?:frozen|locked|offline|no-sync|all-extras|all-groups|dev|(?:extra|group|with)[ =]\S+))*"
    r"|(?:python[\d.]*|pypy3?)(?: -[BEIOsub]+| -[WX] ?\S+)* -m|coverage run(?: --\S+)*(?: -m|(?= manage\.py ))) "
)


@dataclass(frozen=True)
class Step:
    """One simple command: `uv run pytest -x` has the lead `uv run pytest`, the program `pytest` and one argument."""

    lead: Words
    program: str
    args: Words
    folder: str
    then: str = ""
    """The operator that follows it."""

    def with_args(self, *args: str) -> "Step":
        return replace(self, args=args)

    def with_variables(self, *assignments: str) -> "Step":
        return replace(self, lead=(*assignments, *self.lead))


class Arguments(NamedTuple):
    options: Words
    operands: Words


def parse(command: str, folder: str = ".") -> list[Step] | None:
    """The steps of a list joined by `&&`, `;` or line breaks. None for pipes, substitutions, loops and the like."""
    steps: list[Step] = []
    words: list[str] = []
    text = command.strip() + "\n"
    at = 0
    while at < len(text):
        token = _TOKEN.match(text, at)
        if not token:
            return None
        at = token.end()
        if token[2]:
            words.append(token[2])
        elif words:
            step = _step(words, folder, token[1])
            if step.program in _KEYWORDS:
                return None
            if step.program == "cd":
                if len(step.args) != 1 or re.search(r"^['\"]?[/~-]|[$*?]", step.args[0]):
                    return None
                folder = posixpath.normpath(posixpath.join(folder, unquote(step.args[0])))
            steps.append(step)
            words = []
    return [*steps[:-1], replace(steps[-1], then="")] if steps else None


def _step(words: list[str], folder: str, then: str) -> Step:
    names = [posixpath.basename(unquote(word)).replace(" ", "_") for word in words]
    at = 0
    while at < len(words) - 1:
        if _ASSIGNMENT.match(words[at]):
            length = 1
        elif launcher := _LAUNCHER.match(" ".join(names[at:]) + " "):
            length = launcher[0].count(" ")
        else:
            break
        if at + length == len(words):
            break
        at += length
    return Step(tuple(words[: at + 1]), names[at], tuple(words[at + 1 :]), folder, then)


def render(steps: Iterable[Step]) -> str:
    glue = {"&&": " && ", ";": "; ", "\n": "\n", "": ""}
    return "".join(" ".join(step.lead + step.args) + glue[step.then] for step in steps)


def unquote(word: str) -> str:
    return "".join(shlex.split(word))


def paths(files: Iterable[str]) -> Words:
    """Quoted, and with `./` in front so that no name reads as an option."""
    return tuple(shlex.quote(f"./{file}") for file in files)


def has(args: Words, *options: str) -> bool:
    return any(unquote(word).partition("=")[0] in options for word in args)


def without(args: Words, *flags: str) -> Words:
    return tuple(word for word in args if word not in flags)


def add(args: Words, *options: str) -> Words:
    """Puts options last, where they win, but before any `--`."""
    at = args.index("--") if "--" in args else len(args)
    return (*args[:at], *options, *args[at:])


def split(args: Words, valued: Collection[str], flags: Collection[str]) -> Arguments | None:
    """Tells options from operands. Returns None if a word follows an unknown option, whose value it may be."""
    options: list[str] = []
    operands: list[str] = []
    for before, word in zip(("", *args), args, strict=False):
        if word == "--" or word.startswith("$"):
            return None
        if word.startswith("-") or word == "2>&1" or before in valued:
            options.append(word)
        elif before.startswith("-") and "=" not in before and before not in flags:
            return None
        else:
            operands.append(word)
    return Arguments(tuple(options), tuple(operands))
