"""unittest behind a script of the project's own, such as `python runtests.py`."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from remit.toolchains.runners import events, shell, unittest
from remit.toolchains.runners.base import (
    Read,
    join,
    reporter,
)
from remit.toolchains.runners.shell import Step, Words

_NAME = re.compile(r"(?:run_?tests?|(?:all_?)?tests?|test_\w+|\w+_tests?)\.py")

parse = unittest.parse


def operands(step: Step) -> Words:
    """The script that this step has Python run, and its arguments. Empty for any other step."""
    if not re.fullmatch(r"python[\d.]*|pypy3?", step.program):
        return ()
    for at, word in enumerate(step.args):
        if not re.fullmatch(r"-[BEIOsub]+|-[WX].*", word) and step.args[at - 1 : at] not in (("-W",), ("-X",)):
            return step.args[at:]
    return ()


def matches(step: Step) -> bool:
    words = operands(step)
    return bool(words and _NAME.fullmatch(posixpath.basename(shell.unquote(words[0]))))


def folder(step: Step, read: Read) -> str:
    return join(step.folder, posixpath.dirname(shell.unquote(operands(step)[0])))


def instrument(step: Step, read: Read, report: str) -> Step | None:
    script = operands(step)
    wrapper = shlex.quote(reporter("remit_unittest.py", report))
    return step.with_args(*step.args[: -len(script)], wrapper, *script).with_variables(events.variable(report))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """Never narrows: only the script knows what its arguments mean."""
    return None
