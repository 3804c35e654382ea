"""What RSpec, Rake and Minitest have in common: one script, which Ruby loads first, reports on them all."""

import posixpath
import shlex
from collections.abc import Sequence

from remit.toolchains.runners import events
from remit.toolchains.runners.base import (
    Read,
    Report,
    Results,
)
from remit.toolchains.runners.shell import Step


def instrument(step: Step, read: Read, report: str) -> Step | None:
    # RUBYOPT cannot hold a path with a space, so the script is found through RUBYLIB.
    scripts = shlex.quote(posixpath.dirname(report))
    return step.with_variables(
        events.variable(report),
        f'RUBYLIB={scripts}"${{RUBYLIB:+:$RUBYLIB}}"',
        'RUBYOPT="-rremit_reporter.rb ${RUBYOPT-}"',
    )


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    results = events.parse(reports, root)
    # Minitest stops early by an interrupt, and then reports as if it had finished.
    return results.complete_only_if("Interrupted. Exiting..." not in output) if results else None
