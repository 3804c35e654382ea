"""node:test, through a reporter of our own, or else through what it prints."""

import re
import shlex
from collections.abc import Sequence
from urllib.parse import quote

from remit.toolchains.runners import events, javascript, shell, tap
from remit.toolchains.runners.base import Case, Read, Report, Results, relative, reporter, status_of, tally
from remit.toolchains.runners.shell import Step

_VALUED = {"-r", "--require", "--import", "--loader", "--test-reporter", "--test-name-pattern", "--env-file"}
_VALUED |= {"--test-reporter-destination"}
_FLAGS = {"--test", "--no-warnings", "--experimental-strip-types", "--experimental-test-coverage"}
_TO_STDOUT = "--test-reporter-destination=stdout"
_TAP_OPEN = re.compile(r"( *)# Subtest: (.*)")
_TAP_RESULT = re.compile(r"( *)(not )?ok \d+ - (.*?)( # (?:SKIP|TODO)\b.*)?")
_SPEC_OPEN = re.compile(r"( *)▶ (.*)")
_SPEC_RESULT = re.compile(r"( *)(?:(✖)|[✔▶⚠\ufe63]) (.*) \([\d.]+ms\)( # .*)?")
_TOTALS = re.compile(r"^([#\u2139]) tests \d+\n(?:\1 \w+ \d+\n)+\1 duration_ms ", re.M)


def matches(step: Step) -> bool:
    return step.program in ("node", "tsx") and "--test" in step.args


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    options = [f"--test-reporter=file://{quote(reporter('node.cjs', report))}", _TO_STDOUT]
    # Of several reporters, each needs a destination.
    if not shell.has(step.args, "--test-reporter"):
        options.append("--test-reporter=spec")
    if not shell.has(step.args, "--test-reporter-destination"):
        options.append(_TO_STDOUT)
    # Early versions of Node 18 refuse to start with these options.
    if_known = f"NODE_OPTIONS={shlex.quote(options[0])} node -e 0 2>/dev/null && echo {shlex.join(options)}"
    step = step.with_variables(events.variable(report))
    # Node ignores options after a file's name, so behind a script only a variable can carry them.
    if not _sets_options(step):
        return step.with_variables(f'NODE_OPTIONS="${{NODE_OPTIONS-}} $({if_known})"')
    parts = shell.split(step.args, _VALUED, _FLAGS)
    if parts and not parts.operands:
        return step.with_args(*step.args, f"$({if_known})")
    return step.with_args(f"$({if_known})", *step.args)


def _sets_options(step: Step) -> bool:
    return any(word.startswith("NODE_OPTIONS=") for word in step.lead)


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    # Behind a script, a file's name would then keep our reporter out, and so change the ids.
    if _sets_options(step):
        return None
    # Node 21 and later read operands as patterns.
    parts = None if javascript.has_pattern(files) else shell.split(step.args, _VALUED, _FLAGS)
    return step.with_args(*parts.options, *shell.paths(files)) if parts else None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    if any(report.content for report in reports):
        return events.parse(reports, root)
    return _parse_printed(output, reports, root)


def _parse_printed(output: str, reports: Sequence[Report], root: str) -> Results | None:
    """What Node prints unasked: TAP up to Node 22, then the spec reporter. Neither names a test's file."""
    totals = _TOTALS.findall(output)
    if not totals:
        return None
    opening, result = (_TAP_OPEN, _TAP_RESULT) if totals[0] == "#" else (_SPEC_OPEN, _SPEC_RESULT)
    groups: list[tuple[int, str]] = []
    cases: list[Case] = []
    details: list[str] = []
    details_end = ""
    in_recap = False
    for line in output.split("\n"):
        if details_end:
            details.append(line)
            if line == details_end:
                details_end = ""
                if cases and cases[-1].outcome == "fail":
                    cases[-1] = cases[-1]._replace(reason=tap.reason(details))
        elif opening is _TAP_OPEN and line.strip() == "---":
            details_end = line.replace("---", "...")
            details = []
        elif in_recap or line == "✖ failing tests:":
            in_recap = True
        elif match := result.fullmatch(line) or opening.fullmatch(line):
            depth = len(match[1])
            groups = [group for group in groups if group[0] < depth]
            if match.re is opening:
                groups.append((depth, match[2]))
                continue
            name = re.sub(r"\\([\\#])", r"\1", " > ".join((*(title for _, title in groups), match[3])))
            # Node 18 closes a group with no verdict.
            closes = line.lstrip().startswith("▶")
            holds_a_failure = closes and any(
                case.outcome == "fail" and case.id.startswith(f"{name} > ") for case in cases
            )
            outcome = status_of(failed=bool(match[2]) or holds_a_failure, skipped=bool(match[4]))
            # A file that fails to load, or holds no test, is reported as a test of its own.
            file = relative(name, root) if name.startswith(f"{root}/") else None
            cases.append(Case(name.replace(f"{root}/", ""), outcome, file, (match[4] or "").removeprefix(" # ")))
    return tally(cases, complete=len(totals) >= len(reports))
