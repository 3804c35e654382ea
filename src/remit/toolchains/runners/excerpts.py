"""The part of a command's output that shows what failed."""

import re
from collections.abc import Mapping

from remit.toolchains.runners import reasons

_MAX_LINE = 2000
_FIRST_LINES = 15
_FAILURE_SECTIONS = (
    r"=+ (?:FAILURES|ERRORS) =+$",  # pytest
    r"(?:FAIL|ERROR): \S+ \(.*\n(?:.*\n)?-{70}$",  # unittest
    r" *● (?!Console$)",  # Jest
    r"⎯+ (?:Failed (?:Tests|Suites)|Unhandled Errors?)",  # Vitest
    r"✖ failing tests:(?!\n\n(?:.+\n){1,2} +'test failed')",  # node:test, which leaves a load error out of this list
    r" +[1-9]\d* failing$",  # Mocha, Jasmine
    r" *not ok\b(?!.*# (?i:todo))",  # TAP
    r"failures:$",  # Cargo
    r".*--- FAIL: ",  # Go
    r"Failures:$|An error occurred while loading ",  # RSpec
    r" *(?:\d+\) )?(?:Failure|Error):(?:$| test)",  # Minitest, test-unit
    r"There (?:was|were) \d+ (?:error|failure)s?:",  # PHPUnit
    r" *\d+/\d+ Test +#\d+: .*\*\*\*(?!Skipped|Not Run \(Disabled)",  # ctest
    r" *\d+/\d+ .* (?<!EXPECTED)(?:FAIL|ERROR|TIMEOUT) +[\d.]+s",  # Meson
    r".*<<< (?:FAILURE|ERROR)!",  # Maven
    r"\S.* > .* FAILED$",  # Gradle
)
_ERRORS = (
    r"Traceback \(most recent call last\):|ImportError while loading conftest",
    r"(?:\[ERROR\] )?\S.*[:(\[]\d+(?:[:,]\d+)?[)\]]?(?::| -)? (?:fatal )?error\b",  # C, Java, TypeScript
    r"\S+\.go:\d+:\d+: |panic: ",
    r"error(?:\[E\d+\])?: |e: \S|CMake Error|.*undefined reference to ",
    r"\[ERROR\] |FAILURE: Build |FAIL:? ",
    r" *(?:Exception during run: )?[\w.]*(?:Error|Exception)(?: \[\w+\])?: ",
    r"(?:PHP )?(?:Fatal|Parse) error: |\S.*\(\w*Error\)$|.*Assertion .* failed|.*\.rb:\d+: syntax error",
)
# A test that passes may log an error, so a runner's own list of failures comes first.
_STARTS = [re.compile(f"^(?:{'|'.join(patterns)})", re.M) for patterns in (_FAILURE_SECTIONS, _ERRORS)]
_MESSAGE = re.compile(r"E   |\s*[\w.]*(?:Error|Exception)\b.*: ")


def plain(output: str) -> str:
    """Removes colour, and cuts lines short enough to keep every pattern quick."""
    lines = reasons.without_escapes(output).split("\n")
    return "\n".join(line.replace("\r", "")[:_MAX_LINE] for line in lines)


def excerpt(output: str, limit: int) -> str:
    """Returns at most `limit` characters from the first failure on, or the output's end if it shows no failure."""
    not_overwritten = (line.rstrip("\r").rpartition("\r")[2] for line in output.split("\n"))
    text = plain("\n".join(not_overwritten)).rstrip()
    start = _first_failure(text)
    if start is None:
        return text[max(len(text) - limit, 0) :]
    lines = text[start:].split("\n")
    if go_test := re.search(r"--- FAIL: (\S+)", lines[0]):
        lines[1:1] = _go_log(text[:start], go_test[1])
    return "\n".join(_with_message_in_view(lines))[:limit]


def _first_failure(text: str) -> int | None:
    for pattern in _STARTS:
        if failure := pattern.search(text):
            return failure.start()
    return None


def _go_log(before: str, test: str) -> list[str]:
    """With -v, Go prints a test's messages before its verdict."""
    _, started, log = before.rpartition(f"=== RUN   {test}\n")
    return [line for line in log.split("\n") if line.startswith("    ")] if started else []


def _with_message_in_view(lines: list[str]) -> list[str]:
    """Python prints its error after the frames and their source, which can be long."""
    if not re.match(r"=+ |Traceback|(?:FAIL|ERROR): \S+ \(", lines[0]):
        return lines
    message = next((at for at, line in enumerate(lines) if _MESSAGE.match(line) and not line.startswith(" ")), 0)
    return lines if message < _FIRST_LINES - 2 else [*lines[:3], "...", *lines[message - 5 :]]


def places(output: str, files: Mapping[str, str]) -> dict[str, str]:
    """For each of these tests, `FILE:LINE` where the output first names a line of its file after naming the test."""
    text = plain(output)
    by_test = {}
    for test, file in files.items():
        name = re.split(r"::| > |\.(?=\w+$)", test)[-1]
        heading = re.search(
            rf"^(?:[_=-]{{2,}} |FAIL|ERROR|not ok|\W*[●✖\u00d7]|\s*\d+\) ).*{re.escape(name)}", text, re.M
        )
        if not heading:
            continue
        base_name = re.escape(file.rpartition("/")[2])
        if line := re.search(rf'{base_name}(?::|", line )(\d+)', text[heading.start() :]):
            by_test[test] = f"{file}:{line[1]}"
    return by_test
