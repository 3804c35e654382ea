"""The results of `check` and `review` for other programs to show: Markdown and SARIF."""

import re
from collections.abc import Iterator
from importlib.metadata import version
from urllib.parse import quote

from remit.app.examining.results import CheckReport, ReviewReport
from remit.rules.markdown import cell, fenced
from remit.rules.text import safe

_LEVELS = {"fail": "error", "flag": "warning", "note": "note"}


def _unjudged(review: ReviewReport) -> list[tuple[str, str]]:
    """What keeps a review from passing, and shows in neither its checks nor its findings."""
    missing = []
    for item in review.items:
        missing += [(gap.id, gap.text) for gap in item.gaps if gap.is_gate or not review.checks]
    return missing + [("question", asked.text) for asked in review.questions]


def markdown(report: CheckReport | ReviewReport) -> str:
    lines = ["| Check | Result | Detail |", "|---|---|---|"]
    for check in report.checks:
        status = f"{check.status}, accepted" if check.accepted else check.status
        lines.append(f"| {check.name} | {status} | {cell(check.detail)} |")
    if isinstance(report, ReviewReport):
        lines += _review_lines(report)
    for check in report.checks:
        output = safe(check.output).strip()
        if check.status in _LEVELS and output:
            lines += ["", f"### {check.name}", "", fenced(output)]
    return "\n".join(lines)


def _review_lines(review: ReviewReport) -> Iterator[str]:
    if review.findings:
        yield from ("", "| Where | Gate | Severity | Finding | Shown | Blocks |", "|---|---|---|---|---|---|")
    for finding in review.findings:
        flags = " | ".join("yes" if flag else "no" for flag in (finding.shown, finding.blocks))
        yield f"| {cell(finding.place)} | {finding.gate} | {finding.severity} | {cell(finding.title)} | {flags} |"
    yield from ("", "**Passes.**" if review.ok else "**Does not pass.**")
    for rule, text in _unjudged(review):
        yield f"- {cell(f'{rule}: {text}')}"


def _result(rule: str, level: str, text: str, path: str, line: int | None) -> dict[str, object]:
    # SARIF reads braces as placeholders, and brackets as links.
    plain = re.sub(r"([\[\]\\])", r"\\\1", safe(text)).replace("{", "{{").replace("}", "}}")
    where = {"artifactLocation": {"uri": quote(path or ".")}, "region": {"startLine": max(1, line or 1)}}
    return {"ruleId": rule, "level": level, "message": {"text": plain}, "locations": [{"physicalLocation": where}]}


def _results(report: CheckReport | ReviewReport) -> Iterator[dict[str, object]]:
    for check in report.checks:
        if check.status in _LEVELS:
            level = "note" if check.accepted else _LEVELS[check.status]
            for location in check.locations:
                yield _result(check.name, level, location.text, location.path, location.line)
    if isinstance(report, ReviewReport):
        for finding in report.findings:
            text = f"{finding.title}\n{finding.harm}".strip()
            yield _result(
                f"gate/{finding.gate}", "error" if finding.blocks else "note", text, finding.path, finding.line
            )
        for rule, text in _unjudged(report):
            yield _result(rule.replace(":", "/"), "error", text, "", 1)


def sarif(report: CheckReport | ReviewReport) -> dict[str, object]:
    results = list(_results(report))
    rule_ids = dict.fromkeys(result["ruleId"] for result in results)
    rules = [{"id": rule_id} for rule_id in rule_ids]
    driver = {"name": "Remit", "version": version("remit"), "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }
