"""go test, through its verbose output, which a builder can read too."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from remit.toolchains.runners import shell
from remit.toolchains.runners.base import Case, Outcome, Read, Report, Results, join, tally
from remit.toolchains.runners.shell import Step, Words

_VALUED = {"-count", "-timeout", "-tags", "-p", "-parallel", "-coverprofile", "-covermode"}
_FLAGS = {"-v", "-race", "-short", "-cover", "-failfast"}
_PACKAGE = re.compile(r"^(ok  |FAIL)\t(\S+)(.*)$", re.M)
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$", re.M)
_STARTED = re.compile(r"^=== RUN +(\S+)$", re.M)
_OUTCOMES: dict[str, Outcome] = {"PASS": "pass", "FAIL": "fail", "SKIP": "skip"}


def matches(step: Step) -> bool:
    return step.program == "go" and step.args[:1] == ("test",)


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Words | None:
    # -C has to be the first option.
    if shell.has(step.args, "-json", "-c", "-C"):
        return None
    return ("test", "-v", *(word for word in step.args[1:] if word not in ("-v", "-failfast")))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """A file does not compile without its package, so its tests are picked by name."""
    parts = shell.split(step.args[1:], _VALUED, _FLAGS)
    if not parts or shell.has(step.args, "-run", "-args", "-C") or not all(f.endswith("_test.go") for f in files):
        return None
    source = "\n".join(read(join(step.folder, file)) or "" for file in files)
    if not (names := re.findall(r"^func ((?:Test|Example|Fuzz)\w*)\(", source, re.M)):
        return None
    packages = shell.paths(sorted({posixpath.dirname(file) for file in files}))
    return step.with_args("test", *parts[0], shlex.quote(f"-run=^({'|'.join(names)})$"), *packages)


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    packages = list(_PACKAGE.finditer(output))
    if not packages or not (reports or _STARTED.search(output)):
        return None
    cases: list[Case] = []
    complete, start = True, 0
    for package in packages:
        text, start = output[start : package.start()], package.end()
        results = _RESULT.findall(text)
        unfinished = set(_STARTED.findall(text)) - {test for _, test in results}
        cases += [Case(f"{package[2]}::{test}", _OUTCOMES[word]) for word, test in results]
        cases += [Case(f"{package[2]}::{test}", "fail") for test in sorted(unfinished)]
        if package[1] == "FAIL" and not unfinished and all(word != "FAIL" for word, _ in results):
            cases.append(Case(package[2], "fail"))
        # A panic ends its package's tests. In older versions of Go, a failed set-up ends the whole run.
        if unfinished or (package[1] == "FAIL" and re.search(r"^panic: ", text, re.M)) or "[setup" in package[3]:
            complete = False
    return tally(cases, complete and not _STARTED.search(output, start))
