"""Django's test command, which runs unittest."""

import posixpath
import re
from collections.abc import Sequence

from remit.toolchains.runners import script, shell, unittest
from remit.toolchains.runners.base import (
    Read,
    join,
)
from remit.toolchains.runners.shell import Step, Words

_VALUED = {"-v", "--verbosity", "--settings", "--pythonpath", "--parallel", "--tag", "--exclude-tag", "-k"}
_FLAGS = {"--noinput", "--no-input", "--keepdb", "--failfast", "-b", "--buffer", "--debug-mode", "--no-color"}
_PROGRAMS = ("manage.py", "django-admin", "django")

parse = unittest.parse


def _words(step: Step) -> Words:
    """Django's program, and its arguments."""
    return script.operands(step) or (step.lead[-1], *step.args)


def matches(step: Step) -> bool:
    program, *args = _words(step)
    return posixpath.basename(shell.unquote(program)) in _PROGRAMS and args[:1] == ["test"]


def folder(step: Step, read: Read) -> str:
    program = shell.unquote(_words(step)[0])
    return join(step.folder, posixpath.dirname(program)) if program.endswith("manage.py") else step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    step = step.with_args(*shell.without(step.args, "--failfast"))
    if script.operands(step):
        return script.instrument(step, read, report)
    return step.with_args(*shell.add(step.args, "--verbosity=2"))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    args = _words(step)[2:]
    parts = shell.split(args, _VALUED, _FLAGS)
    if not parts or folder(step, read) != step.folder or not all(re.fullmatch(r"[\w/]+\.py", file) for file in files):
        return None
    # Below a folder that is no package, such as src, a module's name does not follow from its path.
    if any("/" in file and read(join(step.folder, file.split("/")[0], "__init__.py")) is None for file in files):
        return None
    labels = (file.removesuffix(".py").replace("/", ".") for file in files)
    return step.with_args(*step.args[: len(step.args) - len(args)], *labels, *parts.options)
