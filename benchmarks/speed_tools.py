"""Giving Remit and stargate the same work, and counting what each of them did with it."""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import tomlkit
from scratch import Scratch, scratch

RIVAL = "stargate-cli==1.1.0"
SEATS = 4
REMIT = str(Path(sys.executable).with_name("remit"))
PROJECT = {"value_0.sh": "VALUE=0\n", "tests/test_0.sh": '. ./value_0.sh\n[ "$VALUE" = 0 ]\n'}
SUITE_SECONDS = 10
SLOW_IN_SHELL = {"tests/test_00.sh": f"sleep {SUITE_SECONDS}\n"}
SLOW_IN_PYTHON = {
    "value_0.py": "VALUE = 0\n",
    "test_slow.py": f"""import glob, time, unittest
import value_0

class Slow(unittest.TestCase):
    def test_sleeps(self):
        with open("SHARED/tests", "a") as log:
            log.write("\\n")
        time.sleep({SUITE_SECONDS})
        self.assertLessEqual(len(glob.glob("port_*.txt")), 1)
""",
}


@dataclass(frozen=True)
class Timing:
    seconds: float
    own_cpu: float
    children_cpu: float
    """What runs inside a sandbox may be missing."""
    megabytes: float
    output: str


@dataclass(frozen=True)
class Work:
    timing: Timing
    seats: Sequence[str]
    """The item of each seat, or `-` for a seat of the whole run."""
    sandboxes: int
    test_runs: int
    landings: int

    def ideal(self, seconds: float) -> float:
        """Seats of the whole run sit alone, all others fill every place, and nothing else takes any time."""
        alone = self.seats.count("-")
        return seconds * (alone + math.ceil((len(self.seats) - alone) / SEATS))

    def __str__(self) -> str:
        return (
            f"seats {len(self.seats)}, sandboxes {self.sandboxes}, test runs {self.test_runs}, "
            f"landings {self.landings}; CPU {self.timing.own_cpu:.1f} s, children {self.timing.children_cpu:.1f} s"
        )


@contextmanager
def stargate_installed() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="remit-benchmark-") as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        done = subprocess.run([f"{folder}/bin/pip", "install", RIVAL], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{RIVAL} could not be installed:\n{done.stderr}")
        yield f"{folder}/bin/stargate"


@contextmanager
def project(more: Mapping[str, str] = {}) -> Iterator[Scratch]:
    with scratch() as place:
        # An installed program has its bytecode.
        del place.env["PYTHONDONTWRITEBYTECODE"]
        programs = place.folder / "bin"
        for name in ("sleep", "rm", "mkdir"):
            (programs / name).symlink_to(shutil.which(name))
        (programs / "bwrap").unlink()
        (programs / "bwrap").write_text(
            f'#!/bin/sh\necho >>{place.shared}/sandboxes\nexec {shutil.which("bwrap")} "$@"\n'
        )
        (programs / "bwrap").chmod(0o755)
        shutil.copy(Path(__file__).with_name("speed_agent.sh"), place.shared)
        runner = f'echo >>{place.shared}/tests\nset -e\nfor test in tests/test_*.sh; do . "./$test"; done\n'
        files = {**PROJECT, "run_tests.sh": runner, **more}
        place.commit({path: text.replace("SHARED", str(place.shared)) for path, text in files.items()})
        yield place


def start(place: Scratch, argv: Sequence[str]) -> subprocess.Popen[bytes]:
    with (place.folder / "out").open("w") as out, (place.folder / "err").open("w") as err:
        return subprocess.Popen(argv, cwd=place.root, env=place.env, stdin=subprocess.DEVNULL, stdout=out, stderr=err)


def timed(place: Scratch, argv: Sequence[str], most_seconds: float = 600) -> Timing:
    began, process = time.monotonic(), start(place, argv)
    ended, peak = threading.Event(), [0.0]

    def watch() -> None:
        while not ended.wait(0.25):
            with suppress(OSError, IndexError):
                peak.append(int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024)
            if time.monotonic() > began + most_seconds:
                process.kill()

    threading.Thread(target=watch, daemon=True).start()
    # Until it is reaped, its own CPU time can be told from that of its children.
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    seconds, cpu = time.monotonic() - began, psutil.Process(process.pid).cpu_times()
    ended.set()
    out, err = ((place.folder / name).read_text() for name in ("out", "err"))
    if code := process.wait():
        raise RuntimeError(f"{' '.join(argv)} ended with {code} after {seconds:.0f} s:\n{out[-2000:]}{err[-2000:]}")
    return Timing(seconds, cpu.user + cpu.system, cpu.children_user + cpu.children_system, max(peak), out)


def logged(place: Scratch, name: str) -> list[str]:
    log = place.shared / name
    return log.read_text().splitlines() if log.exists() else []


def _agent(place: Scratch, items: int, seconds: object) -> list[str]:
    return [str(place.shared / "speed_agent.sh"), str(place.shared), str(items), str(seconds)]


def remit_command(
    place: Scratch, items: int, seconds: object = 0, seats: int = SEATS, checks: int = 2, test: str = "sh run_tests.sh"
) -> list[str]:
    agent = {"kind": "command", "command": _agent(place, items, seconds)}
    settings = {
        "project": {"test": test},
        "agents": {"maker": {**agent, "model": "script-a"}, "critic": {**agent, "model": "script-b"}},
        "roles": {"default": "critic", "builder": "maker"},
        "limits": {"seats": seats, "checks": checks},
        "sandbox": {"write": [str(place.shared)]},
    }
    config = place.folder / "remit.toml"
    config.write_text(tomlkit.dumps(settings))
    return [REMIT, "run", "Add values.", "--config", str(config), "--json"]


def stargate_command(program: str, place: Scratch, items: int, seconds: object = 0) -> list[str]:
    roles = ("architect", "developer", "reviewer", "fixer")
    settings = {
        "version": 5,
        "agents": {role: {"command": [*_agent(place, items, seconds), role]} for role in roles},
        "workflow": {role: role for role in roles},
        "settings": {"test_command": "sh run_tests.sh", "max_fanout_tasks": items, "max_parallel_tasks": SEATS},
    }
    config = place.folder / "stargate.yaml"
    config.write_text(json.dumps(settings))
    return [program, "--config", str(config), "run", *["--fan-out"] * (items > 1), "Add values."]


def work(place: Scratch, argv: Sequence[str], items: int) -> Work:
    """Raises unless one branch holds every item afterwards."""
    timing = timed(place, argv)
    newest = place.shell("git rev-list --branches --topo-order -1").stdout.strip()
    files = place.shell(f"git ls-tree --name-only {newest}").stdout.split()
    if (built := len({name.partition(".")[0] for name in files if name.startswith("value_")}) - 1) != items:
        raise RuntimeError(f"{argv[0]} built {built} of {items} items:\n{timing.output[-2000:]}")
    seats = [line.split()[1] for line in logged(place, "seats")]
    landings = int(place.shell("git rev-list --count main").stdout) - 1
    return Work(timing, seats, len(logged(place, "sandboxes")), len(logged(place, "tests")), landings)
