"""E1: the lint commands find nothing at the head that they do not find on the base."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Mapping

from remit.checks.command_runner import CommandResult
from remit.checks.subject import Subject
from remit.rules.values import CheckResult, Status
from remit.rules.words import counted, short
from remit.toolchains import linters
from remit.toolchains.linters import Diagnostic

NAME = "tests"
NAMED_IN_DETAIL = 5
NAMED_IN_OUTPUT = 60

# Places and measures that move when other code does: `on line 12`, `a.go:3:1`, `==a:[3:9]` and `(130 > 120)`.
_MOVING_NUMBER = re.compile(r"(?:(?<=\bline )|(?<=[\w\[]:)|(?<=:\[))\d+|(?<=\()\d+(?= ?[>/] ?\d)")


def check(subject: Subject) -> list[CheckResult]:
    """One result for each command that the change can affect."""
    return [_run(subject, command) for command in commands(subject)]


def commands(subject: Subject) -> list[str]:
    configured = subject.runner.spec.settings.project.lint or ()
    return [command for command in configured if linters.concerns(command, subject.change.files)]


def files_with_problems_on_the_base(subject: Subject, command: str) -> set[str]:
    base = subject.change.base
    return {diagnostic.path for diagnostic in _located(subject, subject.runner.run(base, command), base)}


def _run(subject: Subject, command: str) -> CheckResult:
    runner = subject.runner
    change = subject.change
    first = _judge(subject, runner.run(change.head, command))
    if first.status == "pass":
        return first
    return _judge(subject, runner.run(change.head, command, reuse="none"))


def _result(status: Status, detail: str, output: str = "") -> CheckResult:
    return CheckResult(name=NAME, status=status, detail=detail, output=output)


def _judge(subject: Subject, head: CommandResult) -> CheckResult:
    command = f"`{head.command}`"
    if head.green:
        return _result("pass", f"{command} exits 0")
    base = subject.runner.run(subject.change.base, head.command)
    why = _cannot_start(head)
    if why and _cannot_start(base):
        detail = f"{command} cannot start: {why}. Install it, or set lint under [project] in .remit/config.toml"
        return _unnamed_failure(subject, detail, head).but(needs_owner=True)
    at_head = _located(subject, head, subject.change.head)
    on_base = [] if base.green else _located(subject, base, subject.change.base)
    base_is_known = base.green or bool(_cannot_start(base)) or (bool(on_base) and base.code is not None)
    if not base_is_known:
        return _result("flag", f"{command} fails on the base too", head.output)
    if new := _new_diagnostics(subject, at_head, _located(subject, base, subject.change.base), head.command):
        return _new_problems(subject, head, new)
    if not on_base or not at_head or head.code is None:
        if base.green:
            base_ending = "passes"
        elif on_base:
            base_ending = "names its problems"
        else:
            base_ending = "cannot start"
        return _unnamed_failure(subject, f"{command} {head.ending}, and {base_ending} on the base", head)
    if why_hidden := _why_more_may_be_hidden(subject, head, base, at_head):
        return _result("flag", f"{command} fails on the base too, and may hide new problems: {why_hidden}", head.output)
    return _result("pass", f"{command} finds nothing new; the base has {counted(len(on_base), 'problem')}")


def _cannot_start(outcome: CommandResult) -> str | None:
    if outcome.green or outcome.diagnostics:
        return None
    return outcome.did_not_run or linters.missing_program(outcome.output)


def _unnamed_failure(subject: Subject, detail: str, head: CommandResult) -> CheckResult:
    """Returns a failure bound to this tree. It may hide others on the next, so no waiver must follow it."""
    return _result("fail", detail, head.output).but(failures=(f"{detail} at {subject.change.tree}",))


def _located(subject: Subject, outcome: CommandResult, commit: str) -> list[Diagnostic]:
    """Returns the diagnostics with paths from the repository's root. A linter may print them from its own folder."""
    files = set(subject.runner.repo.files(commit))
    folder = linters.folder_of(outcome.command)

    def locate(path: str) -> str:
        inside = posixpath.normpath(posixpath.join(folder, path))
        return path if inside not in files and path in files else inside

    return [diagnostic.but(path=locate(diagnostic.path)) for diagnostic in outcome.diagnostics]


def _new_diagnostics(
    subject: Subject, at_head: list[Diagnostic], old: list[Diagnostic], command: str
) -> list[Diagnostic]:
    # Beside errors, a warning is not what makes the command fail.
    if not all(diagnostic.is_warning for diagnostic in at_head) and "warnings" not in command:
        at_head = [diagnostic for diagnostic in at_head if not diagnostic.is_warning]
    renamed = {old_name: name for name, old_name in subject.change.renames.items()}
    unmatched = Counter(_identity(diagnostic, renamed) for diagnostic in old)
    new = []
    # Of several that read the same, the new ones are most likely those on added lines.
    for diagnostic in sorted(
        at_head, key=lambda diagnostic: diagnostic.line in subject.added_lines.get(diagnostic.path, ())
    ):
        identity = _identity(diagnostic, {})
        unmatched[identity] -= 1
        if unmatched[identity] < 0:
            new.append(diagnostic)
    return sorted(new, key=lambda diagnostic: (diagnostic.path, diagnostic.line))


def _identity(diagnostic: Diagnostic, renamed: Mapping[str, str]) -> str:
    path = renamed.get(diagnostic.path, diagnostic.path)
    return f"{path}: {_MOVING_NUMBER.sub('N', diagnostic.message.replace(diagnostic.path, path))}"


def _new_problems(subject: Subject, head: CommandResult, new: list[Diagnostic]) -> CheckResult:
    lines = [_described(diagnostic) for diagnostic in new]
    named = "; ".join(_first([short(line) for line in lines], NAMED_IN_DETAIL))
    detail = f"`{head.command}` finds {counted(len(new), 'new problem')}: {named}"
    # Each repeat gets a name of its own, so that a waiver for one does not cover the next.
    counts = Counter(_identity(diagnostic, {}) for diagnostic in new)
    failures = []
    for name, count in counts.items():
        failures.append(name)
        failures += [f"{name} ({repeat})" for repeat in range(2, count + 1)]
    if head.code is None or linters.stopped_early(head.output) or linters.stops_at_first_failure(head.command):
        failures.append(f"`{head.command}` did not judge everything at {subject.change.tree}")
    return _result("fail", detail, "\n".join(_first(lines, NAMED_IN_OUTPUT))).but(failures=tuple(sorted(failures)))


def _described(diagnostic: Diagnostic) -> str:
    place = f"{diagnostic.path}:{diagnostic.line}" if diagnostic.line else diagnostic.path
    return f"{place}: {diagnostic.message}"


def _first(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"and {len(lines) - most} more"]


def _why_more_may_be_hidden(
    subject: Subject, head: CommandResult, base: CommandResult, at_head: Collection[Diagnostic]
) -> str | None:
    """Returns why the problems that the base has too may hide new ones, or None if they cannot."""
    if stop_message := linters.stopped_early(head.output):
        return short(stop_message)
    if linters.stops_at_first_failure(head.command):
        return "its later steps may not have run. Make each program its own entry of lint under [project]"
    # Pylint's exit code has a bit for each kind of problem, so mending some may lower it.
    if (head.code or 0) & ~(base.code or 0):
        return f"it {head.ending}, and on the base it {base.ending}"
    if set(subject.runner.repo.files(subject.change.head)).isdisjoint(diagnostic.path for diagnostic in at_head):
        return "it names no file of the repository"
    return None
