"""The demo's scripted agent, and an example of a `command` agent. Its builder first loses a cent."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

NAIVE = "    return [total // people] * people\n"
RIGHT = "    share, rest = divmod(total, people)\n    return [share + 1] * rest + [share] * (people - rest)\n"
CHECK = "import bill; s = bill.split(1000, 3); print('split(1000, 3) is', s); exit(0 if sum(s) == 1000 else 42)"
PROBE = f"{shlex.quote(sys.executable)} -c {shlex.quote(CHECK)}"
HELD_OUT = f"{shlex.quote(sys.executable)} -c 'import bill; exit(0 if bill.split(731, 1) == [731] else 42)'"


def lead() -> dict[str, object]:
    item = {
        "title": "Split a bill between people",
        "delivers": "split(total, people) gives shares that differ by at most one cent.",
        "kind": "feature",
        "tier": "light",
        "paths": ["bill.py", "test_bill.py"],
        "accept": [f"{shlex.quote(sys.executable)} -c 'import bill; assert bill.split(100, 2) == [50, 50]'"],
        "examples": [{"about": "one person pays it all", "probe": HELD_OUT}],
    }
    return {"items": [item]}


def builder() -> dict[str, object]:
    source = Path("bill.py")
    tests = Path("test_bill.py")
    if NAIVE in source.read_text():
        source.write_text(source.read_text().replace(NAIVE, RIGHT))
        name = "split_loses_no_cent"
        call = "1000, 3"
        shares = [334, 333, 333]
    else:
        source.write_text(f"{source.read_text()}\n\ndef split(total, people):\n{NAIVE}")
        name = "split_evenly"
        call = "900, 3"
        shares = [300, 300, 300]
    test = f"\n    def test_{name}(self):\n        self.assertEqual(bill.split({call}), {shares})\n"
    tests.write_text(tests.read_text() + test)
    return {"outcome": "done", "summary": "Added split(). All tests pass."}


def quality() -> dict[str, object]:
    if subprocess.run(PROBE, shell=True, capture_output=True).returncode == 0:
        return {"verdict": "pass"}
    finding = {
        "severity": "high",
        "path": "bill.py",
        "line": 9,
        "title": "split() loses the remainder",
        "harm": "Three people who share 1000 cents pay only 999.",
        "probe": PROBE,
    }
    return {"verdict": "fix", "findings": [finding]}


def planner() -> dict[str, object]:
    return {"text": "I am a script, and have one answer. With a real agent, this is where you would talk."}


def steward() -> dict[str, object]:
    failure = {
        "item": "1.1",
        "what_happened": "The first split() lost a cent.",
        "root_cause": "its only test used an amount that divides evenly",
        "accountable": "builder",
        "prevention": "Test a division of money with an amount that leaves a remainder.",
    }
    standard = {"text": "Shares of an amount add up to that amount.", "roles": ["builder", "quality"]}
    return {"failures": [failure], "standards": [standard]}


if __name__ == "__main__":
    roles = {"lead": lead, "builder": builder, "quality": quality, "steward": steward, "planner": planner}
    role = os.environ["REMIT_ROLE"]
    reply = roles[role]() if role in roles else {"verdict": "pass"}
    print(json.dumps({**reply, "usage": {"cost_usd": 0}}))
