"""pytest, through its JUnit report."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from remit.toolchains.runners import junit, reasons, shell
from remit.toolchains.runners.base import Case, Read, Report, Results, join, merge, once_each, relative, tally
from remit.toolchains.runners.shell import Step, Words

_SECTIONS = {
    "pytest.toml": "",
    ".pytest.toml": "",
    "pytest.ini": "",
    ".pytest.ini": "",
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}
_VALUED = {"-k", "-m", "-n", "-o", "-p", "-c", "-r", "-W", "--cov", "--cov-report", "--deselect", "--dist"}
_VALUED |= {"--durations", "--ignore", "--import-mode", "--maxfail", "--rootdir", "--tb", "--timeout"}
_FLAGS = {"-q", "-qq", "-v", "-vv", "-x", "-s", "-l", "-ra", "-rA", "--quiet", "--verbose", "--exitfirst"}
_FLAGS |= {"--doctest-modules", "--strict-markers"}
_FILE_OR_FUNCTION = re.compile(r"[^\[:]+\.py(?:::\w+)*")
_STOPPED = re.compile(r"^(?:!+ (?:stopping after|.*(?:Interrupt|Exit)).* !+$|INTERNALERROR>)", re.M)
_TOTALS = re.compile(r"^(?:=+ )?\d+ (?:passed|failed|skipped|errors?)\b[\w, ]* in [\d.]+s", re.M)
_BROKEN_CONFTEST = re.compile(r"^ImportError while loading conftest '(.+)'\.((?:\n.+)*)", re.M)


def config(read: Read, folder: str = ".") -> str | None:
    """The text of the file that configures pytest in this folder."""
    texts = ((read(join(folder, name)), section) for name, section in _SECTIONS.items())
    return next((text for text, section in texts if text is not None and section in text), None)


def options(report: str) -> Words:
    # Only the xunit1 family names each test's file.
    wanted = (f"--junitxml={report}", "-o", "junit_family=xunit1", "--continue-on-collection-errors", "--maxfail=0")
    return tuple(map(shlex.quote, wanted))


def stopping_at_a_failure(instrumented: str) -> str:
    """Nobody reads that failure, and for its own tracebacks pytest parses each source file in them."""
    return instrumented.replace("--maxfail=0", "--maxfail=1 --tb=native")


def can_report(command: str, read: Read, folder: str = ".") -> bool:
    """Whether pytest can write a report. With its JUnit plug-in turned off, it would reject the options."""
    texts = (command, config(read, folder), read(join(folder, "Makefile")))
    return not any("no:junitxml" in text for text in texts if text)


def without_captured_output(output: str) -> str:
    """What a failing test printed may look like another runner's results."""
    kept = []
    inside = False
    for line in output.split("\n"):
        if re.fullmatch(r"=+ (?:FAILURES|ERRORS|PASSES) =+", line):
            inside = True
        elif "= short test summary info =" in line or _TOTALS.match(line):
            inside = False
        if not inside:
            kept.append(line)
    return "\n".join(kept)


def matches(step: Step) -> bool:
    return step.program in ("pytest", "py.test")


def split(args: Words) -> shell.Arguments | None:
    return shell.split(args, _VALUED, _FLAGS)


def folder(step: Step, read: Read) -> str:
    """pytest's rootdir: the nearest configured folder at or above its operands."""
    parts = split(step.args)
    operands = parts.operands if parts else ()
    targets = [join(step.folder, shell.unquote(word).partition("::")[0]) for word in operands]
    start = PurePosixPath(
        posixpath.commonpath([target for target in targets if not target.startswith("/")] or [step.folder])
    )
    above = [str(path) for path in (start, *start.parents) if path.suffix != ".py"]
    candidates = [path for path in above if config(read, path) is not None]
    for name in ("pyproject.toml", "setup.py"):
        candidates += [path for path in above if read(join(path, name)) is not None]
    return candidates[0] if candidates else step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    if shell.has(step.args, "--junitxml", "--junit-xml"):
        return None
    usable = can_report(shell.render([step]), read, folder(step, read))
    return step.with_args(*shell.add(step.args, *options(report))) if usable else None


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """A test function, as `FILE::CLASS::NAME`, may stand for a file."""
    parts = split(step.args)
    if not parts or shell.has(step.args, "--pyargs") or not all(map(_FILE_OR_FUNCTION.fullmatch, files)):
        return None
    # A bare --cov would take the first file as its value.
    if parts.options[-1:] == ("--cov",):
        return step.with_args(*shell.paths(files), *parts.options)
    return step.with_args(*parts.options, *shell.paths(files))


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    # A script that starts pytest twice overwrites the first report.
    whole = not _STOPPED.search(output) and len(_TOTALS.findall(output)) <= len(reports)
    parts = [junit.parse(report.content, partial(_cases, report.folder or ".")) for report in reports]
    conftest = _BROKEN_CONFTEST.search(output)
    if reports and conftest:
        file = relative(conftest[1], root)
        if file:
            parts.append(tally([Case(file, "fail", file, _raised(conftest[2]))], complete=False))
    results = merge([part or tally([], complete=False) for part in parts])
    return results.complete_only_if(whole) if results else None


def _cases(rootdir: str, entries: list[junit.Entry]) -> list[Case]:
    """A test that fails, and then fails to tear down, has two entries."""
    return once_each(
        _identify(rootdir, entry)._replace(reason=reasons.several(list(map(_reason, entry.verdicts))))
        for entry in entries
    )


def _reason(verdict: Element) -> str:
    message = verdict.get("message", "")
    text = verdict.text or ""
    if message == "collection failure":
        return _raised(text)
    if message == "collection skipped":
        return text.partition("Skipped: ")[2][:-2] or text
    return message


def _raised(traceback: str) -> str:
    """The last exception in a traceback of pytest's, which marks its lines with an E."""
    marked = re.findall(r"(?:^E(?:   .*)?\n)+", f"{traceback}\n", re.M)
    return reasons.of_traceback(re.sub(r"(?m)^E(?:   )?", "", marked[-1]) if marked else traceback)


def _identify(rootdir: str, entry: junit.Entry) -> Case:
    """Undoes the report's dotted form of a node id."""
    dotted = entry.group or entry.name
    module = entry.file.removesuffix(".py").replace("/", ".")
    if module and f"{dotted}.".startswith(f"{module}."):
        file = entry.file
        classes = dotted[len(module) :].split(".")[1:]
    elif not entry.group:
        return Case(entry.name, entry.outcome)
    else:
        # An inherited or wrapped test names the file that defines it, not the one that collected it.
        parts = dotted.split(".")
        classes = []
        while len(parts) > 1 and parts[-1].lstrip("_")[:1].isupper():
            classes.insert(0, parts.pop())
        file = "/".join(parts) + ".py"
    file = join(rootdir, file)
    return Case("::".join((file, *classes, entry.name)) if entry.group else file, entry.outcome, file)
