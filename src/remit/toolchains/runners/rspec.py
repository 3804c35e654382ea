"""RSpec."""

import re
from collections.abc import Sequence

from remit.toolchains.runners import ruby, shell
from remit.toolchains.runners.base import Read
from remit.toolchains.runners.shell import Step

_VALUED = {"-I", "-r", "--require", "-f", "--format", "-t", "--tag", "--order", "--seed", "-o", "--out"}
_FLAGS = {"--color", "--no-color", "--fail-fast", "-b", "--backtrace", "-w", "--warnings"}

instrument = ruby.instrument
parse = ruby.parse


def matches(step: Step) -> bool:
    return step.program == "rspec"


def folder(step: Step, read: Read) -> str:
    return step.folder


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    parts = shell.split(step.args, _VALUED, _FLAGS)
    usable = all(re.fullmatch(r"[^\[:]+_spec\.rb", file) for file in files)
    return step.with_args(*parts.options, *shell.paths(files)) if parts and usable else None
