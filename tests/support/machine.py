"""A `World` whose user and bubblewrap can be chosen."""

import os
import shutil
import subprocess
from pathlib import Path

from support.world import CART, TESTS, World

SRT = Path(__file__).resolve().parents[2] / ".tools/node_modules/.bin/srt"
OLD_BWRAP = """#!/bin/sh
for word; do [ "$word" = --overlay-src ] && echo "bwrap: Unknown option $word" >&2 && exit 1; done
exec {} "$@"
"""


class Machine(World):
    def with_cart(self):
        self.commit({"cart.py": CART, "test_cart.py": TESTS, ".gitignore": "__pycache__/\n"}, "Add the cart")
        return self

    def with_sandbox(self, kind):
        self.config["sandbox"]["kind"] = kind
        if kind == "srt":
            assert SRT.exists(), "srt is not installed; run scripts/test"
            (self.bin / "srt").symlink_to(SRT.resolve())
            for name in ("node", "socat", "rg", "which"):
                self.provide(name)
        return self

    def as_ordinary_user(self):
        """Under another user id, root loses its capabilities and keeps its files."""
        if os.getuid() == 0:
            self.prefix = (shutil.which("unshare"), "--map-user=1000", "--map-group=1000")

    def program(self, name, text):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(text)
        (self.bin / name).chmod(0o755)

    def limit_layers_to(self, way):
        if way != "overlay":
            self.program("bwrap", OLD_BWRAP.format(shutil.which("bwrap")))
        if way == "copy":
            (self.bin / "mount").unlink()

    def sh(self, script, **env):
        """Run a command as the owner, in the repository."""
        done = subprocess.run(script, shell=True, cwd=self.root, env=self.env | env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def snapshot(self, name):
        return {file: file.read_bytes() for file in (self.root / name).rglob("*") if file.is_file()}
