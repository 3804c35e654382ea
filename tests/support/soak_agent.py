"""A scripted agent that can be killed at any moment, and logs what it wrote and when its reply was complete.

A run has three items. The second needs a fix round. The third waits for the first, and its builder asks a question.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

LOG = Path(sys.argv[1]) / "log"
ROLE, ITEM, ROUND = (os.environ[f"REMIT_{name}"] for name in ("ROLE", "ITEM", "ROUND"))
MODULE = f"m{ITEM.replace('.', '_')}"
SOURCE = Path(f"{MODULE}.py")


def append(file, line):
    with file.open("a") as stream:
        stream.write(f"{line}\n")


def lead():
    names = [f"{MODULE}_{number}" for number in (1, 2, 3)]
    items = [
        {
            "title": name,
            "delivers": name,
            "kind": "feature",
            "tier": "light",
            "paths": [f"{name}.py", f"test_{name}.py"],
        }
        for name in names
    ]
    return {"items": [*items[:2], {**items[2], "after": [1]}]}


def builder():
    """Each seat adds a line with a mark of its own, and looks for the marks of the seats before it."""
    found = SOURCE.read_text() if SOURCE.exists() else ""
    for mark in re.findall(rf"^drafted {re.escape(ITEM)} (\w+)$", LOG.read_text(), re.M):
        if mark not in found:
            append(LOG, f"missed {ITEM} {mark}")
    mark = f"seat{os.urandom(4).hex()}"
    append(SOURCE, f"VALUE = {ROUND}  # {mark}")
    append(LOG, f"drafted {ITEM} {mark}")
    time.sleep(0.2)
    test = f"import unittest\nimport {MODULE}\nclass T(unittest.TestCase):\n    def test(self): assert {MODULE}.VALUE\n"
    Path(f"test_{MODULE}.py").write_text(test)
    if ITEM.endswith(".3") and not found:
        question = {"class": "scope", "text": "One or two?", "options": ["One", "Two"], "recommended": 1}
        return {"outcome": "blocked", "question": question}
    return {"outcome": "done"}


def quality():
    if not (ITEM.endswith(".2") and ROUND == "1"):
        return {"verdict": "pass"}
    probe = f"grep -q 'VALUE = [2-9]' {SOURCE} || exit 42"
    return {
        "verdict": "fix",
        "findings": [{"severity": "high", "path": str(SOURCE), "title": "Too low", "probe": probe}],
    }


def steward():
    story = dict.fromkeys(("what_happened", "root_cause", "prevention"), "The value was too low.")
    items = sorted(set(re.findall(rf"\b{ITEM}\.[1-3]\b", sys.stdin.read())))
    return {"failures": [{"item": item, "accountable": "builder", **story} for item in items]}


time.sleep(0.05)
turns = {"lead": lead, "builder": builder, "quality": quality, "steward": steward}
print(json.dumps(turns[ROLE]() if ROLE in turns else {"verdict": "pass"}), flush=True)
append(LOG, f"replied {ITEM} {ROLE} {ROUND}")
