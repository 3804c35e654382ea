"""Source packages from PyPI, npm and Debian, fetched once into the ignored `.tools/`."""

import re
import runpy
import subprocess
import tempfile
from pathlib import Path

from catalog import Project
from filelock import FileLock

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / ".tools" / "sources"
APT = Path("/etc/apt")

sdist = runpy.run_path(str(ROOT / "tests/support/sdists.py"))["sdist"]


def source_tree(project: Project) -> Path:
    """The unpacked package. It is shared, so copy it before changing anything."""
    if project.source == "pypi":
        return sdist(project.package, project.version)
    tree = CACHE / f"{project.package}-{project.version}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "lock"), tempfile.TemporaryDirectory(dir=CACHE) as name:
        if not tree.exists():
            folder = Path(name)
            download = _npm_tarball if project.source == "npm" else _debian_tarball
            archive = download(project.package, project.version, folder)
            (folder / "tree").mkdir()
            _run(["tar", "--extract", "--no-same-owner", "--strip-components=1", f"--file={archive}"], folder / "tree")
            (folder / "tree").rename(tree)
    return tree


def _run(argv: list[str], folder: Path) -> None:
    done = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise ValueError(f"{argv[0]} could not get the source package:\n{done.stderr}")


def _npm_tarball(package: str, version: str, folder: Path) -> Path:
    _run(["npm", "pack", f"{package}@{version}"], folder)
    [archive] = folder.iterdir()
    return archive


def _debian_tarball(package: str, version: str, folder: Path) -> Path:
    """The maintainers' own tarball, without Debian's patches. Debian's revisions come and go, and it stays."""
    _run([*_apt_for_sources(), "source", "--download-only", "--tar-only", package], folder)
    archives = list(folder.glob(f"{package}_{version}.orig.tar.*z"))
    if not archives:
        raise ValueError(f"This machine's apt sources do not have {package} {version}, which is Debian 12's.")
    return archives[0]


def _apt_for_sources() -> list[str]:
    """An apt-get with lists of its own, which asks the machine's mirrors for source packages."""
    state = CACHE / "apt"
    settings = {
        "Dir::Etc::SourceList": "/dev/null",
        "Dir::Etc::SourceParts": state / "sources",
        "Dir::State::Lists": state / "lists",
        "Dir::Cache": state / "cache",
    }
    apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
    if not (state / "updated").exists():
        for name in ("sources", "lists/partial", "cache"):
            (state / name).mkdir(parents=True, exist_ok=True)
        for file in (*APT.glob("sources.list"), *APT.glob("sources.list.d/*.list"), *APT.glob("*.d/*.sources")):
            text = re.sub(r"^deb(?=\s)", "deb-src", file.read_text(), flags=re.MULTILINE)
            text = re.sub(r"^Types:.*", "Types: deb-src", text, flags=re.MULTILINE)
            (state / "sources" / file.name).write_text(text)
        _run([*apt, "update", "--error-on=any"], state)
        (state / "updated").touch()
    return apt
