"""Source distributions from PyPI, fetched once into the ignored `.tools/`."""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from filelock import FileLock

CACHE = Path(__file__).resolve().parents[2] / ".tools" / "sdists"


def sdist(name, version):
    """The unpacked tree. Tests share it, so copy it before changing anything."""
    tree = CACHE / f"{name}-{version}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{tree}.lock"), tempfile.TemporaryDirectory(dir=CACHE) as folder:
        if not tree.exists():
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-binary", name]
            subprocess.run([*pip, "--dest", folder, f"{name}=={version}"], check=True)
            [archive] = Path(folder).iterdir()
            with tarfile.open(archive) as opened:
                # Python has had filters since 3.11.4.
                opened.extraction_filter = getattr(tarfile, "data_filter", None)
                opened.extractall(Path(folder, "unpacked"))
            [unpacked] = Path(folder, "unpacked").iterdir()
            unpacked.rename(tree)
    return tree
