"""Mocha, through a reporter of our own."""

import re
import shlex
from collections.abc import Sequence

from remit.toolchains.runners import events, javascript, shell
from remit.toolchains.runners.base import Read, Report, Results, join, reporter
from remit.toolchains.runners.shell import Step

_VALUED = {"-r", "--require", "-R", "--reporter", "-t", "--timeout", "-u", "--ui", "-g", "--grep", "--extension"}
_FLAGS = {"--recursive", "--exit", "--bail", "-b", "--check-leaks", "--parallel", "--forbid-only", "--colors"}
_CONFIGS = ("package.json", *(f".mocharc.{kind}" for kind in ("js", "cjs", "mjs", "json", "jsonc", "yml", "yaml")))


def matches(step: Step) -> bool:
    return step.program in ("mocha", "_mocha")


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    if shell.has(step.args, "-O", "--reporter-option", "--reporter-options"):
        return None
    args = shell.add(step.args, shlex.quote(f"--reporter={reporter('mocha.cjs', report)}"), "--no-bail")
    return step.with_args(*args).with_variables(events.variable(report))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    # Mocha adds the files that its configuration names to those on the command line.
    configured = any(re.search(r"\bspec['\"]?\s*:", read(join(step.folder, name)) or "") for name in _CONFIGS)
    parts = None if configured or shell.has(step.args, "--config") else shell.split(step.args, _VALUED, _FLAGS)
    # The files go first because some options take every word that follows.
    return step.with_args(*shell.paths(files), *parts.options) if parts else None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    return javascript.with_load_error(events.parse(reports, root), output, root)
