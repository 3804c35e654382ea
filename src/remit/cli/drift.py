"""What `remit audit` prints."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from remit.audit.all import Result
from remit.audit.findings import ACCEPTED
from remit.cli.terminal import STATUS_STYLES, line
from remit.rules.words import counted


def report(results: Sequence[Result]) -> Iterator[Text]:
    for result in results:
        accepted = f"; {len(result.accepted)} accepted" if result.accepted else ""
        yield line(f"{result.status}  {result.name:<12}  {result.detail}{accepted}", STATUS_STYLES[result.status])
        for finding in result.findings:
            yield line(f"{finding.path}:{finding.line}: {finding.text}", indent=6)
            yield line(finding.id, "dim", indent=8)
    findings = sum(len(result.findings) for result in results)
    skipped = sum(result.status == "skip" for result in results)
    unjudged = f" {counted(skipped, 'check')} could not judge." if skipped else ""
    if findings:
        yield line(f"{counted(findings, 'finding')}.{unjudged} To accept one, copy its second line into {ACCEPTED}.")
    else:
        yield line(f"No findings.{unjudged}", "" if skipped else "green")
