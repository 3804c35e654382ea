"""A scripted agent whose turn depends only on its role, item and round, so that it can be killed at any moment."""

import json
import os
import sys
import time
from pathlib import Path

stage, role, item, round = (
    Path(sys.argv[1]),
    os.environ["REMIT_ROLE"],
    os.environ["REMIT_ITEM"],
    os.environ["REMIT_ROUND"],
)
name, turn = f"m{item.replace('.', '_')}", f"{role} {item} {round}"


def log(event):
    with (stage / "log").open("a") as file:
        file.write(f"{event} {turn}\n")


def lead():
    names = [f"m{item}_{number}" for number in (1, 2, 3)]
    items = [
        {"title": n, "delivers": n, "kind": "feature", "tier": "light", "paths": [f"{n}.py", f"test_{n}.py"]}
        for n in names
    ]
    return {"items": [*items[:2], {**items[2], "after": [1]}]}


def builder():
    source, draft = Path(f"{name}.py"), f"VALUE = {round}\n"
    if f"drafted {turn}\n" in (stage / "log").read_text() and not (source.exists() and source.read_text() == draft):
        log("LOST")
    if not source.exists() or source.read_text() != draft:
        source.write_text(draft)
        log("drafted")
    time.sleep(0.2)
    test = f"import unittest\nimport {name}\nclass T(unittest.TestCase):\n    def test(self): assert {name}.VALUE\n"
    Path(f"test_{name}.py").write_text(test)
    return {"outcome": "done"}


def quality():
    probe = f"grep -q 2 {name}.py || exit 42"
    found = [{"severity": "high", "path": f"{name}.py", "title": "Must be 2", "probe": probe}]
    return {"verdict": "pass", "findings": found * (item.endswith(".2") and round == "1")}


def steward():
    story = dict.fromkeys(("what_happened", "root_cause", "prevention"), "It must be 2.")
    return {"failures": [{"accountable": "builder", **story}]}


time.sleep(0.05)
turns = {"lead": lead, "builder": builder, "quality": quality, "steward": steward}
print(
    json.dumps(turns.get(role, lambda: {"verdict": "pass"})()),
    flush=True,
)
log("replied")
