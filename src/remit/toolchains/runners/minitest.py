"""Minitest and test-unit, started by Ruby or Rails, and whichever framework a Rake task starts."""

import re
from collections.abc import Sequence

from remit.toolchains.runners import ruby, shell
from remit.toolchains.runners.base import Read
from remit.toolchains.runners.shell import Step

_TEST_FILE = re.compile(r"(?:^|/)(?:test|spec)s?/.*\.rb$|(?:^|/)(?:tests?|test_\w+|\w+_(?:test|spec))\.rb$")
_TEST_TASK = re.compile(r"(?:default|tests?|specs?|rspec)(?::[\w:]+)?")

instrument = ruby.instrument
parse = ruby.parse


def matches(step: Step) -> bool:
    words = [shell.unquote(word) for word in step.args]
    if step.program == "ruby":
        return "-c" not in words and any(
            _TEST_FILE.search(word) or re.fullmatch(r"-I.*\btest\b.*", word) for word in words
        )
    tasks = [word for word in words if not word.startswith("-") and "=" not in word]
    if step.program == "rake" and not tasks:
        return True
    return step.program in ("rake", "rails") and any(map(_TEST_TASK.fullmatch, tasks))


def folder(step: Step, read: Read) -> str:
    return step.folder


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """A task or a script decides for itself which files it loads."""
    return None
