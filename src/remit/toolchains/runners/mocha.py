"""Mocha, through its TAP output. It takes one reporter only, and those that name files hide why a test failed."""

import re
from collections.abc import Sequence

from remit.toolchains.runners import shell
from remit.toolchains.runners.base import Case, Read, Report, Results, join, tally
from remit.toolchains.runners.shell import Step, Words

_VALUED = {"-r", "--require", "-R", "--reporter", "-t", "--timeout", "-u", "--ui", "-g", "--grep", "--extension"}
_FLAGS = {"--recursive", "--exit", "--bail", "-b", "--check-leaks", "--parallel", "--forbid-only", "--colors"}
_CONFIGS = ("package.json", *(f".mocharc.{kind}" for kind in ("js", "cjs", "mjs", "json", "jsonc", "yml", "yaml")))
_RESULT = re.compile(r"^(not )?ok \d+ (.*?)( # SKIP -)?$", re.M)
_TOTALS = re.compile(r"^# tests \d+\n# pass \d+\n# fail \d+$", re.M)


def matches(step: Step) -> bool:
    return step.program in ("mocha", "_mocha")


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Words | None:
    if shell.has(step.args, "-O", "--reporter-option", "--reporter-options"):
        return None
    return shell.add(step.args, "--reporter=tap", "--no-bail")


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    # Mocha adds the files that its configuration names to those on the command line.
    configured = any(re.search(r"\bspec['\"]?\s*:", read(join(step.folder, name)) or "") for name in _CONFIGS)
    parts = None if configured or shell.has(step.args, "--config") else shell.split(step.args, _VALUED, _FLAGS)
    # The files go first because some options take every word that follows.
    return parts and step.with_args(*shell.paths(files), *parts[0])


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    if not reports:
        return None
    cases = [
        Case(title.strip().replace(f"{root}/", ""), "fail" if failed else "skip" if skipped else "pass")
        for failed, title, skipped in _RESULT.findall(output)
    ]
    # One file that does not load ends the whole run.
    crash = output.partition("Exception during run:")[2]
    if file := re.search(rf"{re.escape(root)}/((?!node_modules/)[^:\n]+\.[cm]?[jt]sx?)\b", crash):
        cases.append(Case(file[1], "fail", file[1]))
    return tally(cases, complete=len(_TOTALS.findall(output)) >= len(reports))
