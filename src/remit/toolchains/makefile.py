"""The rules of a Makefile or a justfile, as far as they can be read without running it."""

import re
from typing import NamedTuple

from remit.toolchains.folder import Folder

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
JUSTFILES = ("justfile", "Justfile", ".justfile")

_MAKE_VARIABLE = re.compile(r"^(?:export +)?(\w+)[ \t]*[:?]{0,2}=[ \t]*(.*?)[ \t]*(?:#.*)?$", re.M)
_MAKE_REFERENCE = re.compile(r"\$[({](\w+)[)}]")
_MAKE_RULE = re.compile(r"^([^\s:=#][^:=#\n]*)::?(?!=)([^\n#]*).*\n((?:(?:\t.*|#.*|)\n)*)", re.M)
_JUST_VARIABLE = re.compile(r"""^(?:export +)?([\w-]+) *:= *["'](.*)["']$""", re.M)
_JUST_REFERENCE = re.compile(r"\{\{ *([\w-]+) *\}\}")
_JUST_RULE = re.compile(r"^@?([A-Za-z_][\w-]*)[^:\n]*:(?!=)(.*)\n((?:(?:[ \t].*|)\n)*)", re.M)
_DEEPEST_REFERENCE = 5


class Rule(NamedTuple):
    target: str
    prerequisites: list[str]
    recipe: list[str]


def make_rules(folder: Folder) -> list[Rule]:
    text = _text(folder, MAKEFILES)
    values = {"MAKE": "make", "CURDIR": ".", "PWD": "."} | dict(_MAKE_VARIABLE.findall(text))
    return _rules(_MAKE_RULE, _expanded(text, _MAKE_REFERENCE, values).replace("$$", "$"))


def just_rules(folder: Folder) -> list[Rule]:
    text = _text(folder, JUSTFILES)
    return _rules(_JUST_RULE, _expanded(text, _JUST_REFERENCE, dict(_JUST_VARIABLE.findall(text))))


def _text(folder: Folder, names: tuple[str, ...]) -> str:
    return re.sub(r"\\\n\s*", " ", folder.text(folder.first(*names) or "")) + "\n"


def _expanded(text: str, reference: re.Pattern[str], values: dict[str, str]) -> str:
    """As in make, a variable that nothing sets is empty."""
    for _ in range(_DEEPEST_REFERENCE):
        if len(text) < 2**20:
            text = reference.sub(lambda match: values.get(match[1], ""), text)
    return text


def _rules(rule: re.Pattern[str], text: str) -> list[Rule]:
    rules = []
    for targets, prerequisites, body in rule.findall(text):
        lines = (line.strip().lstrip("@-+") for line in body.splitlines())
        recipe = [line for line in lines if line and not line.startswith("#")]
        rules += [Rule(target, prerequisites.split(), recipe) for target in targets.split()]
    return rules
