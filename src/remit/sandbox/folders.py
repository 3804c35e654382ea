"""Removing what a sandboxed process has left."""

import os
import shutil
import subprocess
from pathlib import Path


def remove(folder: Path) -> None:
    # Python would walk the tree with the interpreter's lock held, which every other job needs.
    if os.path.lexists(folder):
        subprocess.run(["/bin/sh", "-c", 'command -p rm -rf -- "$0"', folder], capture_output=True)
    if folder.exists():
        # Overlays and Go's module cache leave folders that their own owner cannot enter.
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
        shutil.rmtree(folder, ignore_errors=True)
