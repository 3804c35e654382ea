"""node:test, through what it prints unasked: TAP up to Node 22, then the spec reporter.

Asking for a reporter could break the command: older versions reject the option. Neither form names a test's file.
"""

import re
from collections.abc import Sequence

from remit.toolchains.runners import shell
from remit.toolchains.runners.base import Case, Outcome, Read, Report, Results, relative, tally
from remit.toolchains.runners.shell import Step, Words

_VALUED = {"-r", "--require", "--import", "--loader", "--test-reporter", "--test-name-pattern", "--env-file"}
_FLAGS = {"--test", "--no-warnings", "--experimental-strip-types", "--experimental-test-coverage"}
_TAP_OPEN = re.compile(r"( *)# Subtest: (.*)")
_TAP_RESULT = re.compile(r"( *)(not )?ok \d+ - (.*?)( # (?:SKIP|TODO)\b.*)?")
_SPEC_OPEN = re.compile(r"( *)▶ (.*)")
_SPEC_RESULT = re.compile(r"( *)(?:(✖)|[✔▶⚠\ufe63]) (.*) \([\d.]+ms\)( # .*)?")
_TOTALS = re.compile(r"^([#\u2139]) tests \d+\n(?:\1 \w+ \d+\n)+\1 duration_ms ", re.M)


def matches(step: Step) -> bool:
    return step.program in ("node", "tsx") and "--test" in step.args


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Words | None:
    return None if shell.has(step.args, "--test-reporter") else step.args


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    # Node 21 and later read operands as patterns.
    parts = None if re.search(r"[*?\[{(]", "".join(files)) else shell.split(step.args, _VALUED, _FLAGS)
    return parts and step.with_args(*parts[0], *shell.paths(files))


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    if not (totals := _TOTALS.findall(output)):
        return None
    opening, result = (_TAP_OPEN, _TAP_RESULT) if totals[0] == "#" else (_SPEC_OPEN, _SPEC_RESULT)
    groups: list[tuple[int, str]] = []
    cases: list[Case] = []
    details_end, in_recap = "", False
    for line in output.split("\n"):
        if details_end:
            details_end = "" if line == details_end else details_end
        elif opening is _TAP_OPEN and line.strip() == "---":
            details_end = line.replace("---", "...")
        elif in_recap or line == "✖ failing tests:":
            in_recap = True
        elif found := result.fullmatch(line) or opening.fullmatch(line):
            depth = len(found[1])
            groups = [group for group in groups if group[0] < depth]
            if found.re is opening:
                groups.append((depth, found[2]))
                continue
            name = re.sub(r"\\([\\#])", r"\1", " > ".join((*(title for _, title in groups), found[3])))
            # Node 18 closes a group with no verdict.
            closes = line.lstrip().startswith("▶")
            failed = found[2] or (closes and any(c.outcome == "fail" and c.id.startswith(f"{name} > ") for c in cases))
            outcome: Outcome = "skip" if found[4] else "fail" if failed else "pass"
            # A file that fails to load, or holds no test, is reported as a test of its own.
            file = relative(name, root) if name.startswith(f"{root}/") else None
            cases.append(Case(name.replace(f"{root}/", ""), outcome, file))
    return tally(cases, complete=len(totals) >= len(reports))
