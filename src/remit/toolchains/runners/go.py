"""go test, through its verbose output, which a builder can read too."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Sequence

from remit.toolchains.runners import reasons, shell
from remit.toolchains.runners.base import Case, Read, Report, Results, TestStatus, join, once_each, tally
from remit.toolchains.runners.shell import Step

_VALUED = {"-count", "-timeout", "-tags", "-p", "-parallel", "-coverprofile", "-covermode"}
_FLAGS = {"-v", "-race", "-short", "-cover", "-failfast"}
_PACKAGE = re.compile(r"^(ok  |FAIL)\t(\S+)(.*)$", re.M)
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$", re.M)
_STARTED = re.compile(r"^=== RUN +(\S+)$", re.M)
_OUTCOMES: dict[str, TestStatus] = {"PASS": "pass", "FAIL": "fail", "SKIP": "skip"}


def matches(step: Step) -> bool:
    return step.program == "go" and step.args[:1] == ("test",)


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    # -C has to be the first option.
    if shell.has(step.args, "-json", "-c", "-C"):
        return None
    # Without a count, Go repeats the result of an earlier run from its cache.
    count = () if shell.has(step.args, "-count") else ("-count=1",)
    return step.with_args("test", "-v", *count, *shell.without(step.args[1:], "-v", "-failfast"))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """A file does not compile without its package, so its tests are picked by name."""
    parts = shell.split(step.args[1:], _VALUED, _FLAGS)
    if not parts or shell.has(step.args, "-run", "-args", "-C") or not all(file.endswith("_test.go") for file in files):
        return None
    source = "\n".join(read(join(step.folder, file)) or "" for file in files)
    names = re.findall(r"^func ((?:Test|Example|Fuzz)\w*)\(", source, re.M)
    if not names:
        return None
    packages = shell.paths(sorted({posixpath.dirname(file) for file in files}))
    return step.with_args("test", *parts.options, shlex.quote(f"-run=^({'|'.join(names)})$"), *packages)


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    packages = list(_PACKAGE.finditer(output))
    if not packages or not (reports or _STARTED.search(output)):
        return None
    cases: list[Case] = []
    complete = True
    start = 0
    for package in packages:
        text = output[start : package.start()]
        start = package.end()
        results = _RESULT.findall(text)
        unfinished = set(_STARTED.findall(text)) - {test for _, test in results}
        logs = _logs(text)
        verdicts = [*results, *(("FAIL", test) for test in sorted(unfinished))]
        cases += once_each(
            Case(f"{package[2]}::{test}", _OUTCOMES[word], None, reasons.several(logs[test])) for word, test in verdicts
        )
        if package[1] == "FAIL" and not unfinished and all(word != "FAIL" for word, _ in results):
            cases.append(Case(package[2], "fail", None, _build_errors(output, package[2]) or reasons.of_program(text)))
        # A panic ends its package's tests. In older versions of Go, a failed set-up ends the whole run.
        if unfinished or (package[1] == "FAIL" and re.search(r"^panic: ", text, re.M)) or "[setup" in package[3]:
            complete = False
    return tally(cases, complete and not _STARTED.search(output, start))


def _logs(text: str) -> dict[str, list[str]]:
    """What each test logged, message by message. Go does not mark which of them are errors."""
    logs: dict[str, list[str]] = defaultdict(list)
    test = ""
    for line in text.split("\n"):
        if turn := re.search(r"=== (?:RUN|CONT|NAME) +(\S+)$", line):
            test = turn[1]
        elif message := re.search(r"    \S+\.go:\d+: (.*)|^(panic: .*)", line):
            logs[test].append(message[1] or message[2] or "")
        elif logs[test] and line.startswith(" " * 8) and not _RESULT.search(line):
            logs[test][-1] += f"\n{line}"
    return logs


def _build_errors(output: str, package: str) -> str:
    """The package's own errors, or else those of what it imports."""
    blocks = re.findall(r"^# (\S+).*\n((?:.+:\d+:\d+: .*\n|\t.*\n|package .*\n)+)", output, re.M)
    own = [errors for name, errors in blocks if name.removesuffix("_test") == package]
    return "".join(own or [errors for _, errors in blocks])
