"""unittest, through its verbose output."""

import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from itertools import pairwise

from remit.toolchains.runners import reasons, shell
from remit.toolchains.runners.base import (
    Case,
    Read,
    Report,
    Results,
    join,
    once_each,
    only_folder,
    relative,
    tally,
)
from remit.toolchains.runners.shell import Step, Words

_VALUED = {"-s", "--start-directory", "-t", "--top-level-directory", "-p", "--pattern", "-k"}
_FLAGS = {"-v", "--verbose", "-q", "--quiet", "-b", "--buffer", "-f", "--failfast", "-c", "--catch", "--locals"}
_NAME = r"([\w.]+) \(([\w.-]+)\)"
_STARTED = re.compile(rf"^{_NAME}(?= \.\.\. |\n.* \.\.\. )", re.M)
_FAILED = re.compile(
    rf"^={{70}}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): {_NAME}(.*)"
    r"(?:\n(?:(?!={70}).*\n)??-{70}\n(?!Ran \d)((?:(?!={70}$|-{70}\nRan \d).*\n)*))?",
    re.M,
)
_SKIPPED = re.compile(r"^(?:(?!  ).* \.\.\. )?(?:skipped ['\"](.*).|(expected failure))$", re.M)
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_RAN = re.compile(r"^Ran (\d{1,9}) tests? in ", re.M)
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")


def matches(step: Step) -> bool:
    return step.program == "unittest"


def _value(args: Words, *names: str) -> str | None:
    words = [part for word in args for part in shell.unquote(word).split("=", 1)]
    return next((value for name, value in pairwise(words) if name in names), None)


def _top(step: Step) -> str | None:
    """The folder from which the tests are imported."""
    parts = shell.split(step.args, _VALUED, _FLAGS)
    if not parts:
        return None
    if parts.operands[:1] != ("discover",):
        return "."
    start, _, top = (*map(shell.unquote, parts.operands[1:4]), "", "", "")[:3]
    top = _value(step.args, "-t", "--top-level-directory") or top
    return top or _value(step.args, "-s", "--start-directory") or start or "."


def folder(step: Step, read: Read) -> str | None:
    top = _top(step)
    return join(step.folder, top) if top else None


def instrument(step: Step, read: Read, report: str) -> Step | None:
    return step.with_args(*shell.add(shell.without(step.args, "-f", "--failfast"), "-v"))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """Filters discovery. Naming the modules would import them differently, and crash on one that does not compile."""
    top = _top(step)
    parts = shell.split(step.args, _VALUED, _FLAGS)
    if not top or not parts or shell.has(step.args, "-k") or (parts.operands and step.args[0] != "discover"):
        return None
    prefix = f"{join(top)}/".removeprefix("./")
    if not all(re.fullmatch(rf"{re.escape(prefix)}[\w/]+\.py", file) for file in files):
        return None
    modules = (file.removeprefix(prefix).removesuffix(".py").replace("/", ".") for file in files)
    filters = []
    for module in modules:
        filters += ["-k", shlex.quote(f"{module}.*")]
    # With several files every module is still imported, so one that is broken is still reported.
    names = {posixpath.basename(file) for file in files}
    pattern = ("-p", *names) if len(names) == 1 else ()
    args = step.args[1:] if parts.operands else step.args
    return step.with_args("discover", *args, *pattern, *filters)


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    """Django and scripts share these reports. A script's holds the file of each module."""
    started = list(_STARTED.finditer(output))
    totals = _RAN.findall(output)
    if not (reports or (started and totals)):
        return None
    file_of = _module_files(reports, root)
    cases = []
    for start, end in zip(started, [*(later.start() for later in started[1:]), len(output)], strict=False):
        text = output[start.end() : end].split("\n" + "=" * 70)[0]
        died = end == len(output) and not _RAN.search(output, start.end())
        skipped = _SKIPPED.search(text)
        case = _case(start[1], start[2], file_of)
        if died or text.startswith((" ... FAIL\n", " ... ERROR\n", " ... unexpected success\n")):
            case = case._replace(outcome="fail")
        elif skipped:
            case = case._replace(outcome="skip", reason=skipped[1] or skipped[2] or "")
        cases.append(case)
    for failed in _FAILED.finditer(output):
        case = _case(failed[1], failed[2], file_of)._replace(outcome="fail")
        reason = reasons.of_traceback(re.split(r"\nStd(?:out|err):\n", failed[4] or "")[0])
        if subtest := _ADDRESS.sub("", failed[3].strip()):
            cases += [case._replace(reason=subtest), case._replace(id=f"{case.id} {subtest}", reason=reason)]
        else:
            cases.append(case._replace(reason=reason))
    seen = sum(start[1] not in _FIXTURES for start in started)
    # Python 3.12.1 leaves skipped tests out of its total, so more may be seen than ran.
    complete = len(totals) >= max(len(reports), 1) and seen >= sum(map(int, totals))
    return tally(once_each(cases), complete)


def _module_files(reports: Sequence[Report], root: str) -> Callable[[str], str | None]:
    lines = [line for report in reports for line in report.content.decode(errors="replace").split("\n")]
    listed = dict(line.split("\t", 1) for line in lines if "\t" in line)
    top = only_folder(reports)

    def file_of(module: str) -> str | None:
        if module in listed:
            return relative(listed[module], root)
        return join(top, module.replace(".", "/") + ".py") if top else None

    return file_of


def _case(name: str, where: str, file_of: Callable[[str], str | None]) -> Case:
    # Python 3.11 and later repeat the name inside the brackets.
    where = where.removesuffix(f".{name}")
    if where.startswith("unittest.loader."):
        module = name
        rest = []
    elif name.endswith("Module") and name in _FIXTURES:
        module = where
        rest = [name]
    elif "." in where:
        module, group = where.rsplit(".", 1)
        rest = [group, name]
    else:
        return Case(f"{where}.{name}", "pass")
    file = file_of(module)
    return Case("::".join((file, *rest)) if file else ".".join((module, *rest)), "pass", file)
