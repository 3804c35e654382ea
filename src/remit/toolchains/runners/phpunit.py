"""PHPUnit, through its JUnit report. Only its TeamCity log says how many tests there are, and why one skipped."""

import re
import shlex
from collections.abc import Sequence
from functools import partial
from xml.etree.ElementTree import Element

from remit.toolchains.runners import junit, reasons, shell
from remit.toolchains.runners.base import Case, Read, Report, Results, merge, relative, tally
from remit.toolchains.runners.shell import Step

_VALUED = {"-c", "--configuration", "--bootstrap", "-d", "--group", "--exclude-group", "--filter"}
_FLAGS = {"--no-coverage", "--testdox", "-v", "--verbose", "--stop-on-failure"}
_STOPPING = ("--stop-on-failure", "--stop-on-error", "--stop-on-defect")
_SKIPPED = re.compile(
    r"locationHint='[^\n]*?::\\([^\n]*?)' flowId[^\n]*\n+"
    r"##teamcity\[testIgnored name='(?:\|.|[^'|])*' message='((?:\|.|[^'|])*)'"
)


def matches(step: Step) -> bool:
    return step.program in ("phpunit", "phpunit.phar", "simple-phpunit")


def folder(step: Step, read: Read) -> str:
    return step.folder


def instrument(step: Step, read: Read, report: str) -> Step | None:
    if shell.has(step.args, "--log-junit", "--log-teamcity", "--no-logging"):
        return None
    # Old versions read no option after a file's name.
    logs = ("--log-junit", shlex.quote(report), "--log-teamcity", shlex.quote(f"{report}.teamcity"))
    return step.with_args(*logs, *shell.without(step.args, *_STOPPING))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    """Versions before 10 take one file only."""
    parts = shell.split(step.args, _VALUED, _FLAGS)
    usable = len(files) == 1 and files[0].endswith("Test.php") and not shell.has(step.args, "--testsuite")
    return step.with_args(*parts.options, *shell.paths(files)) if parts and usable else None


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    results = merge([_parse_report(report, root) for report in reports])
    fatal = re.search(rf"^(?:PHP )?(?:Fatal|Parse) error: +(.*?) in {re.escape(root)}/(.+?\.php)", output, re.M)
    if results and not results.tests and fatal:
        return tally([Case(fatal[2], "fail", fatal[2], fatal[1])], complete=False)
    return results


def _parse_report(report: Report, root: str) -> Results:
    log = report.beside.get("teamcity", b"").decode(errors="replace")
    skipped = {_unescape(test): _unescape(why) for test, why in _SKIPPED.findall(log)}
    results = junit.parse(report.content, lambda entries: map(partial(_case, skipped, root), entries))
    planned = re.search(r"testCount count='(\d{1,9})'", log)
    if not results:
        return tally([], complete=False)
    return results.complete_only_if(planned is None or len(results.tests) >= int(planned[1]))


def _unescape(text: str) -> str:
    return re.sub(r"\|(.)", lambda escape: "\n" if escape[1] in "nr" else escape[1], text)


def _case(skipped: dict[str, str], root: str, entry: junit.Entry) -> Case:
    file = relative(entry.file, root) if entry.file else None
    name = f"{entry.element.get('class', entry.group)}::{entry.name}"
    test = f"{file}::{name}" if file else name
    if entry.outcome == "skip":
        return Case(test, "skip", file, skipped.get(name, ""))
    # A risky test, such as one with no assertion, is reported as an error, but does not fail the run.
    verdicts = [verdict for verdict in entry.verdicts if "Risky" not in verdict.get("type", "")]
    return Case(test, "fail" if verdicts else "pass", file, reasons.several(list(map(_reason, verdicts))))


def _reason(verdict: Element) -> str:
    """The text is the test's name, the message, and a line for each frame."""
    message = "\n".join(
        line for line in (verdict.text or "").split("\n")[1:] if not re.fullmatch(r"\S.*\.php:\d+", line)
    )
    kind = verdict.get("type", "")
    return message if message.startswith(kind) else f"{kind}: {message}"
