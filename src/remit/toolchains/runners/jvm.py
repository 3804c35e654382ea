"""What Maven and Gradle have in common: they leave JUnit files in the tree, which `gather.sh` copies."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from remit.toolchains.runners import junit
from remit.toolchains.runners.base import (
    Case,
    Report,
    Results,
    join,
    merge,
    once_each,
    reporter,
    tally,
)
from remit.toolchains.runners.shell import Step

# As Maven, javac and kotlinc write it after the repository's folder.
_COMPILER_ERROR = r"/([^:\n]+\.(?:java|kt))(?::\[\d+,\d+\]|:\d+: error:|:\d+:\d+) (.*)"


def gathering(step: Step, report: str) -> Step:
    script = ("sh", shlex.quote(reporter("gather.sh", report)), shlex.quote(report))
    return replace(step, lead=(*step.lead[:-1], *script, step.lead[-1]))


def parse(output: str, reports: Sequence[Report], root: str, whole: bool) -> Results | None:
    """`whole` says that the build ended, and that nothing but tests failed in it."""
    parts = []
    for report in reports:
        sources = report.beside.get("sources")
        parts.append(tally([], complete=whole and sources is not None))
        by_name: dict[str, list[str]] = {}
        for source in (sources or b"").decode(errors="replace").splitlines():
            by_name.setdefault(posixpath.splitext(posixpath.basename(source))[0], []).append(source)
        for line in report.content.decode(errors="replace").splitlines():
            copy, _, path = line.partition("\t")
            module = re.split(r"/(?:target|build)/(?!.*/(?:target|build)/)", path)[0]
            cases = partial(_cases, report.folder or ".", module, by_name)
            parts.append(junit.parse(report.beside.get(copy, b""), cases) or tally([], complete=False))
    if reports and not whole:
        no_warnings = re.sub(r"(?m)^(?:\[WARNING\]|\[INFO\]|w:) .*", "", output)
        errors = dict.fromkeys(re.findall(re.escape(root) + _COMPILER_ERROR, no_warnings))
        parts.append(tally(once_each(Case(file, "fail", file, error) for file, error in errors), complete=False))
    return merge(parts)


def _cases(folder: str, module: str, sources: dict[str, list[str]], entries: list[junit.Entry]) -> list[Case]:
    cases = []
    for entry in entries:
        path = entry.group.partition("$")[0].replace(".", "/")
        named = sources.get(posixpath.basename(path), [])
        source = next(
            (source for source in named if source.startswith(f"{module}/src/") and f"/{path}." in source), None
        )
        file = join(folder, source) if source else None
        where = f"{file}::{entry.group.rpartition('.')[2]}" if file else join(folder, module, entry.group)
        cases.append(Case(f"{where}::{entry.name}", entry.outcome, file, entry.reason))
    return cases
