"""Why a test failed, cut down to the error and its message, so that two runs can be compared."""

import re
from collections.abc import Sequence

MAX_LENGTH = 500

# In its XML report, pytest spells the escape character out.
_ESCAPE = re.compile(r"#x1B\[[0-9;]*m|\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])")
_STACK_OR_SOURCE = re.compile(
    r"\s+at (?:.*[:(/].*|<Jasmine>)|\s*(?:from )?\S.*:\d+:in [`'].*|\s*File \".*\", line \d+.*"
    r"|\s*>? *\d* +\|(?: .*)?|\s*[\^~]+\s*|\s*(?:Require stack:|- /.*|● Test suite failed to run)"
)
# Python, Ruby and Node put a line of carets under the source line that they quote.
_UNDERLINED = re.compile(r"^.+\n[ .]*[\^~]+ *$", re.M)
_QUOTED_ASSERTION = re.compile(r"(evaluated to a falsy value):\n\n.*")
_ERROR = re.compile(r"^[ \t]*[\w.$]*(?:Error|Exception)(?: \[\w+\])?: .*(?:\n(?!\s+at ).+)*", re.M)
_TROUBLE = re.compile(r"fail|error|assert|expect|exception|fatal|abort|not ok|cannot|can't|refused", re.I)
_TRACEBACK = "Traceback (most recent call last):\n"


def without_escapes(text: str) -> str:
    return _ESCAPE.sub("", text)


def shorten(text: str) -> str:
    """Cuts a reason down to one line, with no colour, stack frames or quoted source."""
    text = without_escapes(text[: 20 * MAX_LENGTH])
    text = _QUOTED_ASSERTION.sub(r"\1", _UNDERLINED.sub("", text))
    kept = [line for line in text.split("\n") if not _STACK_OR_SOURCE.fullmatch(line[: 2 * MAX_LENGTH])]
    return " ".join(" ".join(kept).split())[:MAX_LENGTH]


def several(reasons: Sequence[str]) -> str:
    """Joins reasons. Their count comes first, so that one more failure shows even when the end is cut off."""
    if len(reasons) < 2:
        return "".join(reasons)
    return f"{len(reasons)} failures: {'; '.join(map(shorten, reasons))}"


def of_traceback(text: str) -> str:
    """The exception that ends the last Python traceback in the text."""
    last = text.rpartition(_TRACEBACK)[2]
    unindented = re.search(r"^\S", last, re.M)
    return last[unindented.start() :] if unindented else last


def of_crash(printed: str) -> str:
    """The first error that a JavaScript or Java program printed. Empty if there is none."""
    error = _ERROR.search(printed)
    return error[0] if error else ""


def of_program(printed: str) -> str:
    """What a test program of any kind printed about its failure, or else its last line."""
    if _TRACEBACK in printed:
        return of_traceback(printed)
    lines = printed.strip().split("\n")
    return several([line for line in lines if _TROUBLE.search(line)]) or lines[-1]
