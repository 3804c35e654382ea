"""What `check`, `review` and `verify` print."""

import json
import shlex
from collections.abc import Callable, Iterable, Iterator

from rich.text import Text

from remit.app.examining.results import CheckReport, ReviewReport
from remit.app.examining.verify import VerifiedCommits, VerifiedLedger
from remit.cli import formats, terminal, views
from remit.cli.terminal import line
from remit.rules.receipt import Receipt, SeatEntry
from remit.rules.words import short


def emit(report: CheckReport | ReviewReport, form: str, for_people: Callable[[], Iterable[Text]]) -> None:
    if form == "markdown":
        print(formats.markdown(report))
    elif form == "sarif":
        print(json.dumps(formats.sarif(report), indent=2))
    else:
        terminal.emit(report, form == "json", for_people)


def check_ending(report: CheckReport) -> Iterator[Text]:
    if report.kind is None:
        yield line("There is nothing to check.")
    elif report.failed:
        yield line(f"Failed: {', '.join(check.name for check in report.failed)}.", "red")
    elif any(check.examples for check in report.without_evidence):
        yield line("A broken example shows nothing, so this is no pass.", "yellow")
        yield line("A probe exits 0 if the code is right, and 42 if it is wrong. Mend it, or the code.", indent=2)
    elif report.without_evidence:
        yield line("No test speaks for this change, so this is no pass.", "yellow")
        yield line(
            'Set test under [project] in .remit/config.toml, to "" if there are none. For this once: --accept tests',
            indent=2,
        )
    elif report.open_flags:
        accepts = []
        for flag in report.open_flags:
            if 0 < len(flag.paths) <= 3:
                accepts += [f"{flag.name}:{path}" for path in flag.paths]
            else:
                accepts.append(flag.name)
        yield line("A person must look at the flags. To accept them, add:", "yellow")
        yield line(" ".join(f"--accept {shlex.quote(accept)}" for accept in accepts), "bold", 2)
    else:
        yield line("Nothing failed.", "green")


def review(report: ReviewReport) -> Iterator[Text]:
    for item in report.items:
        yield line()
        yield line(item.title, "bold")
        yield from views.checks([check for check in report.checks if check.item == item.id])
        yield from views.findings([finding for finding in report.findings if finding.item == item.id])
        for gap in item.gaps:
            if gap.is_gate:
                yield line(f"{gap.id}: {short(gap.text)}", "red", 2)
    for asked in report.questions:
        yield from views.question(asked)
    blocking = sum(finding.blocks for finding in report.findings)
    tally = f"{blocking} of {len(report.findings)} findings block; {views.cost(report.spending)}"
    yield line(f"{'Passes' if report.ok else 'Does not pass'}: {tally}.", "green" if report.ok else "red")
    yield from views.next_lines([report])


def commits_verified(report: VerifiedCommits) -> Iterator[Text]:
    for verified in report.receipts:
        receipt = verified.receipt
        yield line(f"{verified.commit[:7]}: verified; {receipt.verdict}. {short(receipt.title)}", "green")
        yield from _receipt(receipt)
    for same in report.same_changes:
        yield line(same.text, "yellow")
        for original in same.receipts:
            yield line(f"{original.commit[:7]}: {original.receipt.verdict}. {short(original.receipt.title)}", indent=2)
            yield from _receipt(original.receipt)
    for failure in report.failures:
        yield line(failure, "red")


def ledger_verified(report: VerifiedLedger) -> Iterator[Text]:
    for problem in report.problems:
        yield line(problem, "red")
    if report.ok:
        yield line(f"The ledger is whole: {report.facts} facts. Receipts that agree: {report.anchors}.", "green")


def _receipt(receipt: Receipt) -> Iterator[Text]:
    gates = ", ".join(_gate(gate) for gate in receipt.gates) or "none"
    yield line(f"gates: {short(gates, 600)}{' (a quick run)' if receipt.quick else ''}", indent=2)
    for name, roles in receipt.mcp_servers.items():
        yield line(f"MCP server {name}: {', '.join(roles)}", indent=2)
    for caveat in receipt.caveats:
        yield line(f"caveat: {short(caveat)}", "dim", 2)


def _gate(gate: SeatEntry) -> str:
    objection = "" if gate.stance in (None, "passes") else f": {gate.stance}"
    return f"{gate.role} ({gate.model}{objection})"
