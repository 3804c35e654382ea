"""An owner who runs `remit check` on their own edits."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.machine import Machine
from support.world import PYTHON

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
BROKEN = "def total(prices):\n    return -sum(prices)\n"
REWORDED = "def total(prices):\n    return sum(iter(prices))\n"


class Owner(Machine):
    def __init__(self, folder):
        super().__init__(folder)
        self.config = {
            "project": {},
            "limits": {"mutant_seconds": 0, "behaviour_seconds": 0},
            "sandbox": {"write": [str(self.stage)]},
        }

    def has(self, *programs):
        for name in programs:
            (self.bin / name).unlink(missing_ok=True)
            found = next(TOOLS.glob(f"*-managers/bin/{name}"), None)
            (self.bin / name).symlink_to(found) if found else self.provide(name)
        return self

    def makes_a_venv(self, *packages, at=".venv"):
        subprocess.run([PYTHON, "-m", "venv", "--without-pip", self.root / at], check=True)
        if packages:
            pip = [Path(sys.executable).with_name("uv"), "pip", "install", "--quiet", "--python", self.root / at]
            subprocess.run([*pip, *packages], cwd=self.root, check=True)
        return next((self.root / at).glob("lib/*/site-packages"))

    def checks(self, files, *flags, cwd=None):
        """Makes the edits, checks them, and takes them back."""
        root = cwd or self.root
        before = {name: (root / name).read_text() if (root / name).exists() else None for name in files}
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        done = self.remit("check", "HEAD", "--config", self.config_file, "--json", *flags, cwd=root)
        for name, text in before.items():
            (root / name).unlink() if text is None else (root / name).write_text(text)
        done.error = done.json.get("error", "")
        done.checks = {check["name"]: check for check in done.json.get("checks", ())}
        done.tests = done.checks.get("tests")
        return done

    def runs_beside(self, service):
        """Each command gets a network namespace of its own, in which this shell command has started a service."""
        bwrap = [shutil.which("bwrap"), "--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc"]
        # Postgres refuses root. And for root, bubblewrap covers parts of /proc, which an inner sandbox must not find.
        unshare = shutil.which("unshare")
        user = [unshare, "--mount-proc", unshare, "--map-user=1000", "--map-group=1000"] if os.getuid() == 0 else []
        self.prefix = (*bwrap, "--die-with-parent", *user, "/bin/sh", "-c", f'{service} >&2 && exec "$@"', "sh")
