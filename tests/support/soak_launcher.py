"""Starts `remit` commands side by side, as forks of one process that has imported Remit.

Importing takes longer than most jobs, so new interpreters would spend a soak's time, and draw its kills, in imports.
The launcher has the world's own environment, because one Remit reads the variables of another.
"""

import gc
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
from support import forks
from support.world import Done

PATIENCE_SECONDS = 180


class Launcher:
    def __init__(self, env, folder):
        self.line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        tests = str(Path(__file__).parents[1])
        code = f"import sys; sys.path.append({tests!r}); from support.soak_launcher import main; main()"
        with theirs, (folder / "launcher.log").open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", code, str(theirs.fileno())],
                cwd="/",
                env=env,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def ask(self, *request):
        self.line.send(json.dumps(request).encode())
        return json.loads(self.line.recv(64))

    def close(self):
        self.line.close()
        self.process.wait()


class Command:
    """One `remit` process. What it prints goes to `output` with the suffixes .out and .err."""

    def __init__(self, launcher, args, cwd, output):
        self.launcher, self.args, self.output = launcher, list(map(str, args)), output
        self.code, self.signalled = None, False
        self.pid = launcher.ask("start", self.args, str(cwd), str(output))

    def is_alive(self):
        if self.code is None:
            self.code = self.launcher.ask("poll", self.pid)
        return self.code is None

    def has_children(self):
        return self.is_alive() and bool(psutil.Process(self.pid).children())

    def send(self, number):
        """False if it had ended. Its id cannot have been reused, since only `is_alive` reaps it."""
        if not self.is_alive():
            return False
        os.kill(self.pid, number)
        self.signalled = True
        return True

    def finish(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.is_alive():
            assert time.monotonic() < deadline, f"remit {' '.join(self.args)} hangs"
            time.sleep(0.01)
        out, err = (self.output.with_suffix(suffix).read_text() for suffix in (".out", ".err"))
        # Python prints a traceback for a Ctrl-C that comes before Remit's first line or after its last.
        crashed = "Traceback" in err and not (self.signalled and "KeyboardInterrupt" in err)
        assert not (crashed or "a fault in Remit" in err), f"remit {' '.join(self.args)} crashed: {err[-1500:]}"
        return Done(self.code, out, err)


def main():
    # A shell starts background commands with some signals ignored, and Remit would leave them so.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    forks.preload()
    gc.freeze()
    line = socket.socket(fileno=int(sys.argv[1]))
    while request := line.recv(forks.LARGEST_REQUEST):
        match json.loads(request):
            case ["poll", pid]:
                ended, status = os.waitpid(pid, os.WNOHANG)
                answer = os.waitstatus_to_exitcode(status) if ended else None
            case ["start", args, cwd, output]:
                with Path(f"{output}.out").open("a") as out, Path(f"{output}.err").open("a") as err:
                    answer = os.fork()
                    if answer == 0:
                        os.dup2(out.fileno(), 1)
                        os.dup2(err.fileno(), 2)
                if answer == 0:
                    line.close()
                    os.chdir(cwd)
                    sys.argv[1:] = args
                    import remit.__main__  # noqa: F401

                    return
        line.send(json.dumps(answer).encode())
