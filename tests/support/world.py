"""An owner's machine in miniature: a home, a repository and scripted agents. The real environment stays out."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from support import forks

AGENT = Path(__file__).with_name("scripted_agent.py")
PYTHON = str(Path(sys.executable).resolve())
NEWEST_GIT = Path(__file__).resolve().parents[2] / ".tools/newest-git/bin/git"
MACHINE_PATH = os.environ["PATH"]

CART = "def total(prices):\n    return sum(prices)\n"
FIXED = "def total(prices):\n    return max(0, sum(prices))\n"
TESTS = (
    "import unittest\n\nfrom cart import total\n\n\nclass Total(unittest.TestCase):\n"
    "    def test_adds(self):\n        self.assertEqual(total([1, 2]), 3)\n"
)
MORE_TESTS = TESTS + "\n    def test_clamps(self):\n        self.assertEqual(total([-1]), 0)\n"
FIX = {"cart.py": FIXED, "test_cart.py": MORE_TESTS}
PASS = {"reply": {"verdict": "pass"}}


def item(**changes):
    plain = {"title": "Clamp negative totals", "delivers": "total([-1]) is 0.", "kind": "fix", "tier": "light"}
    return {**plain, "paths": ["cart.py", "test_cart.py"], **changes}


def plans(*items, **reply):
    return {"reply": {"items": list(items), **reply}}


def builds(files=FIX, sh=":", **reply):
    return {"files": files, "sh": sh, "reply": {"outcome": "done", "summary": "Clamped it.", **reply}}


def finding(**changes):
    return {"severity": "high", "path": "cart.py", "line": 2, "title": "None crashes", "harm": "A crash.", **changes}


def objects(*findings, **reply):
    return {"reply": {"verdict": "fix", "findings": list(findings), **reply}}


def question(**changes):
    return {"class": "scope", "text": "Clamp or raise?", "options": ["Clamp", "Raise"], "recommended": 1, **changes}


def explains(*items, **reply):
    """A steward's turn."""
    story = {"what_happened": "None crashed it.", "root_cause": "No test had None.", "prevention": "Try None too."}
    return {"reply": {"failures": [{"item": id, "accountable": "builder", **story} for id in items], **reply}}


def until(name):
    """Shell for a seat: say that it has got here, and wait for `World.release`."""
    return f'touch "$STAGE/at-{name}"; for i in $(seq 3600); do [ -e "$STAGE/go-{name}" ] && break; sleep 0.05; done'


def _replace(file, text):
    """A process that is under way may be reading the file."""
    new = file.with_suffix(".new")
    new.write_text(text)
    new.replace(file)


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def item(self):
        [only] = self.json["items"]
        return only

    @property
    def gaps(self):
        return [gap["id"] for gap in self.item["gaps"]]


class World:
    """`remit` and `run` use a fork where that makes no difference. `start` and `start_run` never do."""

    echo = True
    prefix = ()

    def __init__(self, folder):
        self.folder, self.home, self.stage, self.bin = folder, folder / "home", folder / "stage", folder / "bin"
        self.root = self.home / "my project"
        self.config_file, self.started = folder / "config.toml", []
        for one in (self.root, self.stage, self.bin):
            one.mkdir(parents=True)
        # Only these programs: an agent that the machine has installed must never be found.
        for name in ("git", "bwrap", "unshare", "sh", "bash", "cp", "chmod", "find", "touch", "seq", "sleep", "cat"):
            self.provide(name)
        for name in ("mkdir", "rm", "ln", "ls", "mv", "grep", "sed", "env", "mkfifo", "mount", "setsid", "head", "id"):
            self.provide(name)
        (self.bin / "python3").symlink_to(PYTHON)
        self.env = {"HOME": str(self.home), "PATH": str(self.bin), "LANG": "C.UTF-8", "TMPDIR": str(folder)}
        (self.home / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.org\n")
        self.git("init", "--quiet", "--initial-branch=trunk")
        agent = {"kind": "command", "command": [PYTHON, "-I", "-S", str(AGENT), str(self.stage)]}
        self.config = {
            "project": {"test": "python3 -m unittest"},
            "agents": {"maker": {**agent, "model": "script-a"}, "critic": {**agent, "model": "script-b"}},
            "roles": {"default": "critic", "builder": "maker"},
            "limits": {"mutant_seconds": 0, "behaviour_seconds": 0},
            "sandbox": {"write": [str(self.stage)], "read": [sys.base_prefix]},
        }
        self.script(lead=plans(item()), builder=builds(), steward=explains("1.1"))

    def provide(self, name):
        found = shutil.which(name, path=MACHINE_PATH)
        assert found, f"{name} is not installed; run scripts/test"
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).symlink_to(found)

    def use_the_newest_git(self):
        assert NEWEST_GIT.exists(), "the newest git is not installed; run scripts/test"
        (self.bin / "git").unlink()
        (self.bin / "git").symlink_to(NEWEST_GIT)

    def git(self, *args, cwd=None):
        done = subprocess.run(["git", *args], cwd=cwd or self.root, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)

    def commit(self, files, message="Work"):
        self.write(files)
        self.git("add", "--all", "--", *files)
        self.git("commit", "--quiet", "--message", message)
        return self.tip()

    def tip(self, branch="trunk"):
        return self.git("rev-parse", branch)

    def script(self, turns=None, **by_role):
        """Turns by role, or by "role item". One turn stands for a list of one."""
        file = self.stage / "script.json"
        new = {key: one if isinstance(one, list) else [one] for key, one in {**(turns or {}), **by_role}.items()}
        _replace(file, json.dumps({**(json.loads(file.read_text()) if file.exists() else {}), **new}))

    def seats(self, role="*", item="*"):
        return [json.loads(file.read_text()) for file in sorted(self.stage.glob(f"seat-{role}-{item}-*.json"))]

    def briefs(self, role, item="*"):
        return [seat["brief"] for seat in self.seats(role, item)]

    def save_config(self):
        _replace(self.config_file, tomlkit.dumps(self.config))

    def start(self, *args, cwd=None):
        self.save_config()
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        argv = [*self.prefix, sys.executable, "-m", "remit", *map(str, args)]
        self.started.append(subprocess.Popen(argv, cwd=cwd or self.root, env=self.env, text=True, **pipes))
        return self.started[-1]

    def finish(self, process, seconds=180):
        try:
            out, err = process.communicate(timeout=seconds)
        finally:
            process.kill()
        if self.echo:
            print(err, out)
        assert "Traceback" not in err
        assert "a fault in Remit" not in err
        return Done(process.returncode, out, err)

    def remit(self, *args, cwd=None):
        args = list(map(str, args))
        if self.prefix or not forks.can_run(args, self.env):
            return self.finish(self.start(*args, cwd=cwd))
        self.save_config()
        return self.finish(forks.Fork(args, cwd or self.root, self.env))

    def _run(self, *flags, request="Totals must never be negative."):
        return "run", request, "--config", self.config_file, "--json", *flags

    def start_run(self, *flags, cwd=None, **options):
        return self.start(*self._run(*flags, **options), cwd=cwd)

    def run(self, *flags, cwd=None, **options):
        return self.remit(*self._run(*flags, **options), cwd=cwd)

    def wait_for(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)

    def reached(self, name):
        self.wait_for((self.stage / f"at-{name}").exists)

    def release(self, name):
        (self.stage / f"go-{name}").touch()
