"""A throw-away repository and home, with an environment that holds nothing of the machine's own."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

ROOT = Path(__file__).resolve().parents[1]
NODE_MODULES = ROOT / ".tools" / "node_modules"

_PROGRAMS = ("git", "bwrap", "sh", "bash", "env", "make", "node", "npm", "cp", "chmod", "find", "date")
_VARIABLES = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "npm_config_update_notifier": "false", "CI": "true"}


@dataclass(frozen=True)
class Check:
    name: str
    status: str
    detail: str

    @property
    def objects(self) -> bool:
        return self.status in ("fail", "flag")


@dataclass(frozen=True)
class Report:
    lines: Sequence[str]
    met: bool


class Scratch:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.root = folder / "home" / "project"
        self.shared = folder / "shared"
        for needed in (self.root, self.shared, folder / "bin"):
            needed.mkdir(parents=True)
        for name in _PROGRAMS:
            (folder / "bin" / name).symlink_to(shutil.which(name) or sys.exit(f"The benchmark needs {name}."))
        (folder / "home" / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.org\n")
        self.env = {
            "HOME": str(folder / "home"),
            "PATH": f"{Path(sys.executable).parent}:{folder / 'bin'}",
            "VIRTUAL_ENV": sys.prefix,
            "LANG": "C.UTF-8",
            "PYTHONDONTWRITEBYTECODE": "1",
            **_VARIABLES,
        }
        self.shell("git init --quiet --initial-branch=main").check_returncode()

    def shell(self, command: str, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
        return self._run(["sh", "-c", command], folder or self.root)

    def _run(self, argv: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            argv, cwd=folder, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900
        )

    def commit(self, files: Mapping[str, str] | Path) -> None:
        """These files, or this folder's, take the place of all others."""
        self.shell("git rm -rq --ignore-unmatch . && git clean -fdxq").check_returncode()
        if isinstance(files, Path):
            shutil.copytree(files, self.root, dirs_exist_ok=True, copy_function=shutil.copy)
        else:
            for name, text in files.items():
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                (self.root / name).write_text(text)
        self.shell("git add --all --force && git commit --quiet --message Change").check_returncode()

    def check(self, test: str, *flags: str, **project: str) -> list[Check]:
        """Runs `remit check` on the last commit."""
        settings: dict[str, Any] = {
            "project": {"test": test, "env": _VARIABLES, **project},
            "limits": {"mutant_seconds": 0, "behaviour_seconds": 0},
            "sandbox": {"write": [str(self.shared)]},
        }
        config = self.folder / "config.toml"
        config.write_text(tomlkit.dumps(settings))
        argv = [sys.executable, "-P", "-m", "remit", "check", "HEAD^..HEAD", "--json", "--config", str(config), *flags]
        done = self._run(argv, self.root)
        try:
            printed = json.loads(done.stdout)["checks"]
            return [Check(check["name"], check["status"], check["detail"]) for check in printed]
        except (ValueError, KeyError):
            raise RuntimeError(f"remit check gave no results:\n{done.stdout}{done.stderr}") from None


@contextmanager
def scratch() -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="remit-benchmark-") as folder:
        yield Scratch(Path(folder).resolve())


def table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    lines = [head, ["---"] * len(head), *rows]
    return [f"| {' | '.join(map(_cell, line))} |" for line in lines]


def _cell(value: object) -> str:
    return str(value).replace("|", "\\|")
