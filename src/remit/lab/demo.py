"""A sample repository and a request for it. The agents are scripted; git, the sandbox and the checks are real."""

import shutil
import sys
import tempfile
from pathlib import Path

import tomlkit

from remit import sandbox
from remit.app.project import Project
from remit.app.starting.order import Order
from remit.app.starting.preflight import Line, Say
from remit.app.starting.start import start
from remit.charter import files
from remit.errors import Refusal
from remit.lab import frame

REQUEST = "Add split(total, people), which divides a bill in cents as evenly as it can."

FILES = {
    ".gitignore": "__pycache__/\n",
    "bill.py": '"""Restaurant bills, in cents."""\n\n\ndef tip(total, percent):\n    return total * percent // 100\n',
    "test_bill.py": "import unittest\n\nimport bill\n\n\nclass BillTest(unittest.TestCase):\n"
    "    def test_tip(self):\n        self.assertEqual(bill.tip(2000, 15), 300)\n",
}


def begin(say: Say) -> tuple[Project, int]:
    say(Line("Demo", "The agents are scripted: no model is called. Git, the checks and the probes are real."))
    say(Line("Request", REQUEST))
    folder = Path(tempfile.mkdtemp(prefix="remit-demo-")).resolve()
    root = folder / "bills"
    root.mkdir()
    for name, text in FILES.items():
        (root / name).write_text(text)

    agent = {
        "kind": "command",
        "command": [frame.interpreter(), shutil.copy(Path(__file__).with_name("demo_agent.py"), str(folder))],
    }
    config = {
        "project": {"test": f"{frame.python()} -m unittest"},
        "agents": {"maker": {**agent, "model": "script-a"}, "critic": {**agent, "model": "script-b"}},
        "roles": {"default": "critic", "lead": "maker", "builder": "maker"},
        "sandbox": {"kind": _sandbox(say), "read": [sys.base_prefix]},
    }
    (root / ".remit").mkdir()
    (root / files.CONFIG).write_text(tomlkit.dumps(config))
    project = frame.start_repository(root, "Work out tips")
    return project, start(project, Order(REQUEST), say)


def _sandbox(say: Say) -> str:
    try:
        return sandbox.choose("auto").name
    except Refusal as refusal:
        say(Line("Sandbox", f"{refusal}\nThe demo's scripts are harmless, so it goes on without one.", "warning"))
        return "none"
