"""Removing what a sandboxed process has left."""

import shutil
import subprocess
from pathlib import Path


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        # Overlays and Go's module cache leave folders that their own owner cannot enter.
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
        shutil.rmtree(folder, ignore_errors=True)
