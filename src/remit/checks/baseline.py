"""Whether the owner's commands run at all in a fresh checkout, before anything is spent."""

import re
from collections.abc import Iterator

from remit.checks.bench import Bench, Outcome
from remit.errors import Refusal

IN_CONFIG = "in .remit/config.toml (remit init writes one)"

_MISSING_MODULE = re.compile(r"ModuleNotFoundError: .*|.*Cannot find (?:module|package) .*")


def test_base(bench: Bench, commit: str, *, may_be_red: bool) -> Iterator[Outcome]:
    """Each suite's outcome, then each lint command's. A red base is allowed; one that cannot run is not."""
    project = bench.site.settings.project
    for suite in project.all_suites:
        outcome = bench.test(commit, suite.test, reuse="green")
        if not may_be_red or outcome.did_not_run or outcome.code is None:
            require_it_ran(outcome, "If the missing module is what you are asking for, add --red-base.")
        yield outcome
    for command in project.lint:
        outcome = bench.run(commit, command, reuse="green")
        require_it_ran(outcome)
        yield outcome


def cannot_start(outcome: Outcome) -> str | None:
    missing = None if outcome.green or outcome.having("pass") else _MISSING_MODULE.search(outcome.output)
    return outcome.did_not_run or (missing[0].strip() if missing else None)


def require_it_ran(outcome: Outcome, if_intended: str = "") -> None:
    if outcome.code is None:
        raise Refusal(f"`{outcome.command}` timed out on the base.", f"Raise check_seconds under [limits] {IN_CONFIG}.")
    if why := cannot_start(outcome):
        tail = "\n".join(f"  | {line}" for line in outcome.output.strip().splitlines()[-8:] if line[:9] != "Traceback")
        raise Refusal(
            f"`{outcome.command}` does not run in a fresh checkout: {why}\n{tail}",
            f"Install what it needs, or mend it {IN_CONFIG}: under [project], test is the command, "
            "setup prepares a checkout and copy brings ignored files; read under [sandbox] shows more folders."
            + (f"\n{if_intended}" if if_intended and not outcome.did_not_run else ""),
        )
