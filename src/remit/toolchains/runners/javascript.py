"""What the JavaScript runners have in common."""

import re
from collections.abc import Sequence

from remit.toolchains.runners import reasons
from remit.toolchains.runners.base import Case, Results, tally


def with_load_error(results: Results | None, output: str, root: str) -> Results | None:
    """One file that does not load ends the whole run. It is the last of the project's files that the error names."""
    error = reasons.of_crash(output.replace("Exception during run: ", ""))
    if not results or results.tests or results.complete or not error:
        return results
    files = re.findall(
        rf"{re.escape(root)}/((?!(?:.*/)?node_modules/)[^:\n']+\.[cm]?[jt]sx?)\b", output.replace("%20", " ")
    )
    return tally([Case(files[-1], "fail", files[-1], error)], complete=False) if files else results


def has_pattern(files: Sequence[str]) -> bool:
    """Whether a runner that reads its operands as patterns would misread one of these names."""
    return bool(re.search(r"[*?\[{(]", "".join(files)))
