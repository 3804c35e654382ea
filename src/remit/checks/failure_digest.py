"""A few distinct failures out of many, each with its place and its assertion."""

import re
from collections.abc import Sequence

from remit.checks import failures
from remit.checks.command_runner import CommandResult
from remit.rules.words import counted
from remit.toolchains.runners import reasons

MOST_KINDS = 5
LONGEST_EXCERPT = 1500

_VALUES = re.compile(r"""'[^']*'|"[^"]*"|\d+""")
_PARAMETERS = re.compile(r"\[.*| \(.*=.*\)$")
_AFTER_THE_FAILURES = re.compile(r"(?m)^[-=_]{3,}.*(?:benchmark|coverage|warnings summary|short test summary|slowest)")


def of(outcome: CommandResult, tests: Sequence[str]) -> str:
    """Lists the failures, with cases of one test that fail alike as one, and then quotes the runner on the first."""
    kinds: dict[tuple[str, str], list[str]] = {}
    for test in tests:
        alike = _VALUES.sub("", failures.signature(outcome, test))[:30]
        kinds.setdefault((_PARAMETERS.sub("", test), alike), []).append(test)
    lines = [_line(outcome, alike) for alike in list(kinds.values())[:MOST_KINDS]]
    if len(kinds) > MOST_KINDS:
        left_out = sum(len(alike) for alike in list(kinds.values())[MOST_KINDS:])
        lines.append(f"and {counted(left_out, 'more failure')}")
    return "\n".join([*lines, "", _excerpt(outcome.output)]).strip()


def _line(outcome: CommandResult, alike: list[str]) -> str:
    first = alike[0]
    place = outcome.places.get(first)
    if not place and outcome.results:
        place = outcome.results.files.get(first)
    more = f" (and {len(alike) - 1} like it)" if len(alike) > 1 else ""
    return ": ".join(filter(None, (place, f"{first}{more}", reasons.shorten(outcome.reason(first)))))


def _excerpt(output: str) -> str:
    """Cuts off the tables after the failures, and keeps two of a run of lines that differ only in their values."""
    kept: list[str] = []
    shapes: list[str] = []
    for line in _AFTER_THE_FAILURES.split(output)[0].split("\n"):
        shapes.append(_VALUES.sub("", line).strip())
        if shapes[-3:] != [shapes[-1]] * 3:
            kept.append(line)
        elif kept[-1] != "...":
            kept.append("...")
    text = "\n".join(kept)
    return text if len(text) <= LONGEST_EXCERPT else text[:LONGEST_EXCERPT].rpartition("\n")[0] + "\n..."
