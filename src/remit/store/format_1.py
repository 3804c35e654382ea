"""Entries of format 1, read as today's. They stay as they are in the ledger, since receipts vouch for their hashes."""

import json
import re
from typing import Any

from remit.rules.facts import Entry

PREFIX = b'{"version":1,'
_BUILD_OPTIONS = (
    "kind", "tier", "without", "interactive", "issue", "base_untested", "red_base", "writes_docs", "steps_up",
    "ends_stretch",
)  # fmt: skip


def read(body: bytes) -> Entry:
    data = json.loads(body)
    fact = data["fact"]
    if fact["type"] == "run-started":
        fact["mode"] = _mode(fact)
    if fact["type"] == "checked":
        for result in fact["results"]:
            _name_failures(result, fact["head"])
    return Entry.model_validate(data)


def _mode(started: dict[str, Any]) -> dict[str, Any]:
    remote = started.get("remote")
    pull_requests = {"remote": remote, "merges": started.get("merges", False)} if remote else None
    if started.get("unruled"):
        return {"type": "unruled", **started["unruled"]}
    if started.get("talk"):
        return {"type": "talk"}
    if started.get("review_only"):
        return {"type": "calibration" if started.get("proof") else "review", "without": started["without"]}
    if started.get("proof"):
        return {"type": "contest", "most_seats": started["most_seats"]}
    if started.get("undoes"):
        return {"type": "undo", "item": started["undoes"], "pull_requests": pull_requests}
    options = {name: started[name] for name in _BUILD_OPTIONS if name in started}
    return {"type": "build", **options, "pull_requests": pull_requests}


def _name_failures(result: dict[str, Any], head: str) -> None:
    """Failed tests were named only in the detail. A waiver of any that it does not name holds for that tree alone."""
    if (result["name"], result["status"]) != ("tests", "fail"):
        return
    found = re.fullmatch(r"(\d+) new failures?: (.*)", result["detail"])
    names = found[2].split(", ") if found else []
    is_whole = found and len(names) == int(found[1])
    result["failures"] = names if is_whole else [f"{result['detail']} at {head}"]
