"""Perl's prove, through its verbose output."""

import re
from collections.abc import Sequence

from remit.toolchains.runners import shell, tap
from remit.toolchains.runners.base import Case, Read, Report, Results, join, only_folder, relative, tally
from remit.toolchains.runners.shell import Step

_VALUED = {"-I", "-j", "--jobs", "-e", "--exec", "--ext"}
_FLAGS = {"-l", "--lib", "-b", "--blib", "-r", "--recurse", "-v", "--verbose", "-lr", "-lv", "-lvr", "-w"}
_FILE = re.compile(r"^(?:\[[\d:]+\] )?([^\s#].*?\.\w+) \.{2,} (skipped: .*|)$", re.M)
_FAILED = re.compile(
    r"^(?:Dubious, test returned|Failed \d+/\d+ subtests|No subtests run|All \d+ subtests passed).*", re.M
)


def matches(step: Step) -> bool:
    return step.program == "prove"


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    if shell.has(step.args, "::", "--formatter", "-q", "-Q", "--quiet", "--QUIET", "--dry"):
        return None
    # Merging keeps each message next to its test, and one job keeps each file's lines together.
    return step.with_args(*shell.add(step.args, "--verbose", "--merge", "--jobs=1"))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    parts = shell.split(step.args, _VALUED, _FLAGS)
    usable = all(file.endswith(".t") for file in files) and "::" not in step.args
    return step.with_args(*parts.options, *shell.paths(files)) if parts and usable else None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    if not reports:
        return None
    sections = _FILE.split(output)
    cases = []
    complete = (
        len(re.findall(r"^Result: \w+$", output, re.M)) >= len(reports) and "Further testing stopped" not in output
    )
    for path, skipped, text in zip(sections[1::3], sections[2::3], sections[3::3], strict=True):
        file = relative(join(only_folder(reports) or ".", path), root)
        failed = _FAILED.search(text)
        points = tap.points(text if failed else _without_verdict(text))
        cases += [Case(f"{file or path}::{point.title}", point.outcome, file, point.reason) for point in points]
        whole = tap.is_whole(text, points)
        if skipped:
            cases.append(Case(file or path, "skip", file, skipped.removeprefix("skipped: ")))
        elif failed and not (whole and any(point.outcome == "fail" for point in points)):
            messages = [
                line for line in text[: failed.start()].split("\n") if not re.match(r" *(?:$|#|ok|not ok|1\.\.)", line)
            ]
            cases.append(Case(file or path, "fail", file, "\n".join(messages) or failed[0]))
            if points and not whole:
                complete = False
    return tally(cases, complete)


def _without_verdict(text: str) -> str:
    """prove ends a passing file's lines with an `ok` of its own, which would read as one more test."""
    before, verdict, after = text.rpartition("\nok\n")
    return f"{before}\n{after}" if verdict else text
