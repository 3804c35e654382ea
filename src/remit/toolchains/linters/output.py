"""Reads what linters print, in their default formats and as `path:line:column: message`."""

import posixpath
import re

from remit.rules.values import Value

_LONGEST_LINE = 1000
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
# A name may hold spaces only if it ends in a suffix.
_PATH = r"(?P<path>[^\s:|>*\"'`][^:|\"'`]*?\.[A-Za-z]\w*|[\w./-]*[A-Za-z][\w-]*)"
_UNFORMATTED = "is not formatted"

_ON_ONE_LINE = [
    re.compile(pattern)
    for pattern in (
        # pyright, and tsc --pretty
        rf"\s*{_PATH}:(?P<line>\d+):\d+ - (?P<message>.+)",
        # tsc
        rf"{_PATH}\((?P<line>\d+),\d+\): (?P<message>.+)",
        # ruff's concise format, flake8, mypy, pylint, standard, the Go tools, rubocop and compilers
        rf"(?:vet: |  (?=/))?{_PATH}(?::cell \d+)?:(?P<line>\d+)(?::\d+){{0,3}}: (?P<message>.+)",
        # phpstan's raw format
        r"(?P<path>/[^:]+\.php):(?P<line>\d+):(?P<message>.+)",
        # The formatters: ruff and black, isort, prettier, rustfmt, gofmt
        r"[Ww]ould reformat:? (?P<path>.+)",
        r"ERROR: (?P<path>.+) Imports are incorrectly sorted.*",
        r"\[warn\] (?P<path>[^:]+\.\w+)",
        r"Diff in (?P<path>.+?)(?: at line |:)(?P<line>\d+):",
        r"(?P<path>[^\s:]+\.go)",
        # A file that a formatter cannot parse
        r"\[error\] (?P<path>[^:]+\.\w+): (?P<message>\w*Error: .+)",
        r"error: (?:cannot format|Failed to parse) (?P<path>[^:]+\.\w+):(?P<message>.+)",
    )
]
# The message comes first in rustc's format, which ruff has too.
_ARROW = re.compile(rf"\s*--> {_PATH}(?::cell \d+)?:(?P<line>\d+):\d+")
# ESLint and XO put the file above its messages.
_HEADING = re.compile(rf"\s*{_PATH}(?::\d+:\d+)?")
_UNDER_HEADING = re.compile(r"\s+(?P<sign>[✖⚠] +)?(?P<line>\d+):\d+ +(?P<message>.+)")
# Biome puts the message two lines below.
_BIOME = re.compile(rf"{_PATH}(?::(?P<line>\d+):\d+)? (?P<rule>[\w/]+) +(?:FIXABLE +)?━+")

_NOTE = re.compile(r"(?:note|help|info|information):|i ")
_WARNING = re.compile(r"warning\b|[⚠!] |\w+Warning: |.*\(warning\)$")
_STOPPED_EARLY = re.compile(
    r".*(?:errors prevented further checking|number of diagnostics exceeds|error TS(?:1005|2688|5\d{3}|6053|18003):).*"
)
_MISSING = re.compile(r"npx canceled due to missing packages.*|'[\w-]+' is not installed for the toolchain.*")


class Diagnostic(Value):
    path: str
    """The path as printed, but relative to the repository's root if it was printed in full."""
    line: int
    """The line's number, or 0 for the whole file."""
    message: str
    is_warning: bool = False


def diagnostics(output: str, root: str) -> tuple[Diagnostic, ...]:
    plain = _COLOUR.sub("", output)
    lines = [line.rstrip()[:_LONGEST_LINE] for line in plain.splitlines()]
    prefix = re.compile(rf"(?<![\w./-]){re.escape(root.rstrip('/'))}/")
    parsed = []
    heading = ""
    for at, line in enumerate(lines):
        if heading and (match := _UNDER_HEADING.fullmatch(line)):
            path = heading
            message = (match["sign"] or "") + match["message"]
        elif at and (match := _ARROW.fullmatch(line)):
            path = match["path"]
            message = lines[at - 1]
        elif match := _BIOME.fullmatch(line):
            path = match["path"]
            message = " ".join([*lines[at + 1 : at + 3], match["rule"]])
        elif match := next(filter(None, (pattern.fullmatch(line) for pattern in _ON_ONE_LINE)), None):
            path = match["path"]
            message = match.groupdict().get("message", _UNFORMATTED)
        else:
            if match := _HEADING.fullmatch(line):
                heading = match["path"]
            continue
        message = " ".join(prefix.sub("", message).split())
        if not _NOTE.match(message):
            number = int(match.groupdict().get("line") or 0)
            path = posixpath.normpath(prefix.sub("", path))
            parsed.append(Diagnostic(path=path, line=number, message=message, is_warning=bool(_WARNING.match(message))))
    return tuple(parsed)


def stopped_early(output: str) -> str | None:
    """The line in which a linter says that it did not judge everything."""
    match = _STOPPED_EARLY.search(_COLOUR.sub("", output))
    return match[0].strip() if match else None


def missing_program(output: str) -> str | None:
    """The words with which npx or rustup, which do start, say that the linter is not there."""
    match = _MISSING.search(output)
    return match[0].strip() if match else None
