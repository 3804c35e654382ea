"""The results of `check` and `review` for other programs to show: Markdown and SARIF."""

import re
from collections.abc import Iterator
from importlib.metadata import version
from urllib.parse import quote

from remit.app.views.report import Data
from remit.cli.views import place
from remit.rules.markdown import cell, fenced
from remit.rules.text import safe

_LEVELS = {"fail": "error", "flag": "warning", "note": "note"}


def _unjudged(data: Data) -> list[tuple[str, str]]:
    """What keeps a review from passing, and shows in neither its checks nor its findings."""
    gaps = [gap for item in data.get("items", ()) for gap in item["gaps"]]
    missing = [(gap["id"], gap["text"]) for gap in gaps if gap["id"].startswith("gate:") or not data["checks"]]
    return missing + [("question", asked["text"]) for asked in data.get("questions", ())]


def markdown(data: Data) -> str:
    lines = ["| Check | Result | Detail |", "|---|---|---|"]
    for check in data["checks"]:
        lines.append(
            f"| {check['name']} | {check['status']}{', accepted' * check['accepted']} | {cell(check['detail'])} |"
        )
    if data.get("findings"):
        lines += ["", "| Where | Gate | Severity | Finding | Shown | Blocks |", "|---|---|---|---|---|---|"]
    for one in data.get("findings", ()):
        flags = " | ".join("yes" if one[key] else "no" for key in ("shown", "blocks"))
        lines.append(f"| {cell(place(one))} | {one['gate']} | {one['severity']} | {cell(one['title'])} | {flags} |")
    if "ok" in data:
        lines += ["", "**Passes.**" if data["ok"] else "**Does not pass.**"]
        lines += [f"- {cell(f'{rule}: {text}')}" for rule, text in _unjudged(data)]
    for check in data["checks"]:
        if check["status"] in _LEVELS and (output := safe(check["output"]).strip()):
            lines += ["", f"### {check['name']}", "", fenced(output)]
    return "\n".join(lines)


def _result(rule: str, level: str, text: str, path: str, line: int | None) -> Data:
    # SARIF reads braces as placeholders, and brackets as links.
    plain = re.sub(r"([\[\]\\])", r"\\\1", safe(text)).replace("{", "{{").replace("}", "}}")
    where = {"artifactLocation": {"uri": quote(path or ".")}, "region": {"startLine": max(1, line or 1)}}
    return {"ruleId": rule, "level": level, "message": {"text": plain}, "locations": [{"physicalLocation": where}]}


def _check_results(check: Data) -> Iterator[Data]:
    level = "note" if check["accepted"] else _LEVELS[check["status"]]
    for path in check["paths"] or [""]:
        lines = re.findall(rf"^{re.escape(path)}:(\d+): (.*)", check["output"], re.M) if path else []
        mention = re.search(rf"{re.escape(path)}:(\d+)", check["detail"]) if path else None
        for line, text in lines or [(mention[1] if mention else 1, check["detail"])]:
            yield _result(check["name"], level, text, path, int(line))


def sarif(data: Data) -> Data:
    results = [one for check in data["checks"] if check["status"] in _LEVELS for one in _check_results(check)]
    for one in data.get("findings", ()):
        text, level = f"{one['title']}\n{one['harm']}".strip(), "error" if one["blocks"] else "note"
        results.append(_result(f"gate/{one['gate']}", level, text, one["path"], one["line"]))
    results += [_result(rule.replace(":", "/"), "error", text, "", 1) for rule, text in _unjudged(data)]
    rules = [{"id": rule} for rule in dict.fromkeys(result["ruleId"] for result in results)]
    driver = {"name": "Remit", "version": version("remit"), "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }
