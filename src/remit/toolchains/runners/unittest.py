"""unittest, through its verbose output."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

from remit.toolchains.runners import shell
from remit.toolchains.runners.base import Case, Outcome, Read, Report, Results, join, only_folder, tally
from remit.toolchains.runners.shell import Step, Words

_VALUED = {"-s", "--start-directory", "-t", "--top-level-directory", "-p", "--pattern", "-k"}
_FLAGS = {"-v", "--verbose", "-q", "--quiet", "-b", "--buffer", "-f", "--failfast", "-c", "--catch", "--locals"}
_NAME = r"([\w.]+) \(([\w.-]+)\)"
_STARTED = re.compile(rf"^{_NAME}(?= \.\.\. |\n.* \.\.\. )", re.M)
_FAILED = re.compile(rf"^={{70}}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): {_NAME}", re.M)
_SKIPPED = re.compile(r"^(?:(?!  ).* \.\.\. )?(?:skipped ['\"].*|expected failure)$", re.M)
_RAN = re.compile(r"^Ran (\d{1,9}) tests? in ", re.M)
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")


def matches(step: Step) -> bool:
    return step.program == "unittest"


def _value(args: Words, *names: str) -> str | None:
    words = [part for word in args for part in shell.unquote(word).split("=", 1)]
    return next((value for name, value in pairwise(words) if name in names), None)


def _top(step: Step) -> str | None:
    """The folder from which the tests are imported."""
    if not (parts := shell.split(step.args, _VALUED, _FLAGS)):
        return None
    if parts[1][:1] != ("discover",):
        return "."
    start, _, top = (*map(shell.unquote, parts[1][1:4]), "", "", "")[:3]
    top = _value(step.args, "-t", "--top-level-directory") or top
    return top or _value(step.args, "-s", "--start-directory") or start or "."


def folder(step: Step, read: Read) -> str | None:
    top = _top(step)
    return top and join(step.folder, top)


def instrument(step: Step, read: Read, report: str) -> Words | None:
    return shell.add(tuple(word for word in step.args if word not in ("-f", "--failfast")), "-v")


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """Filters discovery. Naming the modules would import them differently, and crash on one that does not compile."""
    top, parts = _top(step), shell.split(step.args, _VALUED, _FLAGS)
    if not top or not parts or shell.has(step.args, "-k") or (parts[1] and step.args[0] != "discover"):
        return None
    prefix = f"{join(top)}/".removeprefix("./")
    if not all(re.fullmatch(rf"{re.escape(prefix)}[\w/]+\.py", file) for file in files):
        return None
    modules = (file.removeprefix(prefix).removesuffix(".py").replace("/", ".") for file in files)
    filters = [word for module in modules for word in ("-k", shlex.quote(f"{module}.*"))]
    # With several files every module is still imported, so one that is broken is still reported.
    names = {posixpath.basename(file) for file in files}
    pattern = ("-p", *names) if len(names) == 1 else ()
    return step.with_args("discover", *step.args[bool(parts[1]) :], *pattern, *filters)


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    started = list(_STARTED.finditer(output))
    totals = _RAN.findall(output)
    if not (reports or (started and totals)):
        return None
    top = only_folder(reports)
    cases = [_case(failed[1], failed[2], "fail", top) for failed in _FAILED.finditer(output)]
    for start, end in zip(started, [*(later.start() for later in started[1:]), len(output)], strict=False):
        text = output[start.end() : end].split("\n" + "=" * 70)[0]
        died = end == len(output) and not _RAN.search(output, start.end())
        outcome: Outcome = "skip" if _SKIPPED.search(text) else "pass"
        if died or text.startswith((" ... FAIL\n", " ... ERROR\n", " ... unexpected success\n")):
            outcome = "fail"
        cases.append(_case(start[1], start[2], outcome, top))
    seen = sum(start[1] not in _FIXTURES for start in started)
    # Python 3.12.1 leaves skipped tests out of its total, so more may be seen than ran.
    return tally(cases, complete=len(totals) >= max(len(reports), 1) and seen >= sum(map(int, totals)))


def _case(name: str, where: str, outcome: Outcome, top: str | None) -> Case:
    # Python 3.11 and later repeat the name inside the brackets.
    where = where.removesuffix(f".{name}")
    if where.startswith("unittest.loader."):
        module, rest = name, []
    elif name.endswith("Module") and name in _FIXTURES:
        module, rest = where, [name]
    elif "." in where:
        module, group = where.rsplit(".", 1)
        rest = [group, name]
    else:
        return Case(f"{where}.{name}", outcome)
    if top is None:
        return Case(".".join((module, *rest)), outcome)
    file = join(top, module.replace(".", "/") + ".py")
    return Case("::".join((file, *rest)), outcome, file)
