"""Runs `remit` in a fork of a process that has imported it already, since importing is half of a short run."""

import atexit
import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from functools import cache

LANG = "C.UTF-8"
# A fork sets these after the imports, so no import may depend on them. tests/test_forks.py checks that.
LATE = {"HOME", "PATH", "TMPDIR"}
TOKENS = {"GITEA_TOKEN", "GH_ENTERPRISE_TOKEN"}
LARGEST_REQUEST = 2**16


def can_run(args, env):
    """Any other variable might be read at an import, which only a new interpreter would repeat."""
    plain = env.keys() - TOKENS == {"LANG", *LATE} and env["LANG"] == LANG
    alone = threading.current_thread() is threading.main_thread()
    return plain and alone and len(json.dumps([args, env])) < LARGEST_REQUEST / 2


@cache
def server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    argv = [sys.executable, "-P", __file__, str(theirs.fileno())]
    # Python and rich look at their streams once, so these are of the kinds that each fork gets.
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with theirs:
        process = subprocess.Popen(argv, cwd="/", env={"LANG": LANG}, pass_fds=[theirs.fileno()], **pipes)
    atexit.register(process.communicate)
    atexit.register(ours.close)
    assert ours.recv(16), process.communicate()[1].decode()
    return ours


class Fork:
    """As much of `Popen` as `World.finish` needs."""

    returncode = None

    def __init__(self, args, cwd, env):
        self.args, self.server = args, server()
        self.pipes, theirs = zip(os.pipe(), os.pipe(), strict=True)
        socket.send_fds(self.server, [json.dumps([args, str(cwd), env]).encode()], theirs)
        for end in theirs:
            os.close(end)
        self.pid = int(self.server.recv(16))

    def communicate(self, timeout):
        deadline, heard = time.monotonic() + timeout, dict.fromkeys(self.pipes, b"")
        waiting = {*self.pipes, self.server}
        while waiting:
            ready = select.select(waiting, [], [], max(0, deadline - time.monotonic()))[0]
            if not ready:
                raise subprocess.TimeoutExpired(self.args, timeout, *heard.values())
            for source in ready:
                if source is self.server:
                    self.returncode = int(source.recv(16))
                elif data := os.read(source, 2**16):
                    heard[source] += data
                    continue
                waiting.remove(source)
        return [data.decode().replace("\r\n", "\n").replace("\r", "\n") for data in heard.values()]

    def kill(self):
        if self.returncode is None:
            if not select.select([self.server], [], [], 0)[0]:
                os.kill(self.pid, signal.SIGKILL)
            self.returncode = int(self.server.recv(16))
        for end in self.pipes:
            os.close(end)


def preload():
    import importlib
    import pkgutil

    import remit
    from remit.charter import briefs

    for module in pkgutil.walk_packages(remit.__path__, "remit."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    for name in ("ast_grep_py", "psutil"):
        importlib.import_module(name)
    templates = briefs.templates()
    for name in templates.list_templates(extensions=["j2"]):
        templates.get_template(name)


def serve(line):
    """Returns True in each fork, which by then is set up as a new process would be."""
    line.send(b"ready")
    while True:
        request, pipes, _, _ = socket.recv_fds(line, LARGEST_REQUEST, 2)
        if not request:
            return False
        if not (pid := os.fork()):
            break
        for end in pipes:
            os.close(end)
        line.send(b"%d" % pid)
        line.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    line.close()
    for number, end in enumerate(pipes, 1):
        os.dup2(end, number)
        os.close(end)
    sys.argv[1:], cwd, env = json.loads(request)
    os.chdir(cwd)
    os.environ.update(env)
    return True


if __name__ == "__main__":
    preload()
    # Otherwise each fork's collector would visit, and so copy, every page.
    gc.freeze()
    if serve(socket.socket(fileno=int(sys.argv[1]))):
        import remit.__main__  # noqa: F401
