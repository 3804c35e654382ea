"""One package, cloned and installed under a home of its own."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from remit import sandbox
from remit.checks import behaviour
from remit.checks.command_runner import CommandRunner
from remit.checks.subject import Subject
from remit.git import changes
from remit.git.repo import Repo
from remit.rules.settings import Settings
from remit.rules.values import CheckResult
from remit.store.ledger import Ledger
from remit.workspace.spec import WorkspaceSpec

_REGISTRY_SETTINGS = re.compile(r"SSL_CERT_\w+|\w+_CA_(BUNDLE|CERTS)|PIP_\w+|NPM_CONFIG_\w+|\w+_PROXY", re.I)
_PROGRAMS = ("git", "bwrap", "sh", "bash", "env", "node", "npm", "cp", "chmod", "find", "mkdir", "rm")


@dataclass
class Package:
    name: str
    folder: Path
    set: str
    repository: str
    commit: str
    install: str
    test: str
    sources: list[str]
    refactors: list[str] = field(default_factory=list)

    @property
    def root(self) -> Path:
        return self.folder / "home" / self.name

    @property
    def is_python(self) -> bool:
        return self.sources[0].endswith(".py")

    @property
    def env(self) -> dict[str, str]:
        path = f"{self.root}/.venv/bin:{self.folder}/bin"
        return {"HOME": str(self.folder / "home"), "PATH": path, "LANG": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1"}

    @property
    def files(self) -> list[str]:
        return self.git("ls-files", *(f":(glob){pattern}" for pattern in self.sources)).split("\n")

    def git(self, *args: str) -> str:
        done = subprocess.run(["git", *args], cwd=self.root, env=self.env, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def prepare(self, clone_from: str) -> None:
        if not (self.folder / "ready").exists():
            shutil.rmtree(self.folder, ignore_errors=True)
            self._install(clone_from.format(*self.repository.split("/")))
            (self.folder / "ready").touch()
        self.reset()

    def _install(self, address: str) -> None:
        (self.folder / "bin").mkdir(parents=True)
        for name in _PROGRAMS:
            (self.folder / "bin" / name).symlink_to(shutil.which(name) or sys.exit(f"The benchmark needs {name}."))
        subprocess.run(["git", "clone", "--quiet", "--no-local", address, self.root], check=True)
        (self.folder / "home/.gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.org\n")
        (self.root / ".git/info/exclude").write_text(".venv/\nnode_modules/\n*.egg-info/\n__pycache__/\n")
        self.reset()
        env = {name: value for name, value in os.environ.items() if _REGISTRY_SETTINGS.fullmatch(name)} | self.env
        command = f"{sys.executable} -m venv .venv && .venv/bin/pip install --quiet -e . {self.install}"
        if not self.is_python:
            # Without its development dependencies, most of which are linters.
            command = f"npm pkg delete devDependencies && npm install --silent --ignore-scripts {self.install}"
        subprocess.run(command, shell=True, cwd=self.root, env=env, check=True)
        self.reset()
        self.git("clean", "--force", "--quiet")

    def reset(self) -> None:
        self.git("checkout", "--quiet", "--force", "--detach", self.commit)

    def passes(self, seconds: float = 120) -> bool:
        command = self.test + (" -x -p no:cacheprovider" if self.is_python else "")
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        # A wrong edit may make a loop that fills the memory.
        limited = f"ulimit -d 3000000; {command}" if self.is_python else command
        with subprocess.Popen(limited, shell=True, cwd=self.root, env=self.env, start_new_session=True, **quiet) as run:
            try:
                return run.wait(seconds) == 0
            except subprocess.TimeoutExpired:
                os.killpg(run.pid, signal.SIGKILL)
                return False

    def commit_with(self, files: dict[str, str]) -> str:
        for path, text in files.items():
            (self.root / path).write_text(text)
        self.git("commit", "--quiet", "--no-verify", "--message", "Change", "--", *files)
        head = self.git("rev-parse", "HEAD")
        self.reset()
        return head

    def behaviour(self, head: str) -> tuple[CheckResult, float]:
        """Of a commit, taken as a refactor. With it come the seconds that it took beyond one run of the tests."""
        base = self.git("rev-parse", f"{head}^")
        with mock.patch.dict(os.environ, self.env, clear=True):
            repo = Repo.find(self.root)
            settings = Settings.model_validate({"project": {"test": self.test}, "sandbox": {"read": [sys.base_prefix]}})
            runner = CommandRunner(
                WorkspaceSpec(repo, settings, sandbox.choose("auto"), base), Ledger(repo.common / "remit")
            )
            tests = runner.test(head, self.test)
            began = time.monotonic()
            result = behaviour.check(Subject(runner, changes.describe(repo, base, head), "refactor"))
        return result, time.monotonic() - began - tests.seconds


def catalog(folder: Path) -> list[Package]:
    listed = tomllib.loads(Path(__file__).with_name("packages.toml").read_text())
    return [Package(name, folder / name, **entry) for name, entry in listed.items()]
