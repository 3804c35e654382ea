"""A made-up internet in two network namespaces: the owner's machine, and everywhere else. Nothing leads out of them.

Every server answers any request, and writes `ADDRESS:PORT PATH` into a log. The proxy also writes its login.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.world import MACHINE_PATH, Done

OWN, PUBLIC, PRIVATE, LINK_LOCAL = "93.184.216.1", "93.184.216.34", "10.0.0.5", "169.254.7.7"
PROXY = f"http://me:proxy-password@{PRIVATE}:3128"
NAMES = {
    PUBLIC: "pypi.org allowed.example stranger.example docs.wild.example",
    PRIVATE: "registry.corp sneaky.example inside.wild.example",
    LINK_LOCAL: "link.example",
    "127.0.0.1": "localhost rebound.example",
}
ABSTRACT = "\0remit-test"


def run(world, *args):
    """Returns what Remit did, and the log."""
    log, job = world.folder / "served", world.folder / "job.json"
    log.write_text("")
    (world.folder / "hosts").write_text("".join(f"{address} {names}\n" for address, names in NAMES.items()))
    (world.folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    world.save_config()
    argv = [*world.prefix, sys.executable, "-m", "remit", *map(str, args)]
    job.write_text(json.dumps([argv, str(world.root), world.env]))
    isolate = [shutil.which("unshare", path=MACHINE_PATH), "-Urnmpf", "--kill-child", "--mount-proc"]
    done = subprocess.run(
        [*isolate, sys.executable, "-m", "support.internet", "machine", world.folder],
        cwd=Path(__file__).parents[1],
        env={"PATH": f"{MACHINE_PATH}:/usr/sbin:/sbin"},
        capture_output=True,
        text=True,
        timeout=240,
    )
    print(done.stderr, done.stdout)
    assert "Traceback" not in done.stderr
    return Done(done.returncode, done.stdout, done.stderr), log.read_text().splitlines()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.note()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"served" + body)

    do_POST = do_GET

    def do_CONNECT(self):
        """The proxy plays the server at the other end too."""
        self.note()
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.handle_one_request()

    def note(self):
        address, port = self.connection.getsockname()
        with self.server.log.open("a") as log:
            log.write(f"{address}:{port} {self.path} {self.headers.get('proxy-authorization', '')}".strip() + "\n")

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def server_bind(self):
        self.socket.bind(self.server_address)


def _serve(folder, *ports):
    for port in ports:
        server = Server(("0.0.0.0", port), Handler)
        server.log = folder / "served"
        threading.Thread(target=server.serve_forever, daemon=True).start()


def _sh(script):
    subprocess.run(["sh", "-ec", script], check=True)


def _elsewhere(folder):
    print(flush=True)
    input()
    addresses = "".join(f"ip address add {address}/24 dev far;" for address in (PUBLIC, PRIVATE, LINK_LOCAL))
    _sh(f"{addresses} ip link set far up")
    _serve(folder, 80, 443, 8080, 3128)
    print(flush=True)
    with suppress(EOFError):
        input()


def _machine(folder):
    argv = ["unshare", "-n", sys.executable, "-m", "support.internet", "elsewhere", folder]
    far = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    far.stdout.readline()
    _sh(f"""
        ip link set lo up; ip link add near type veth peer name far netns {far.pid}
        ip address add {OWN}/24 dev near; ip link set near up; ip route add default dev near
        mount --bind '{folder}/hosts' /etc/hosts; mount --bind '{folder}/resolv.conf' /etc/resolv.conf
    """)
    far.stdin.write(b"\n")
    far.stdout.readline()
    _serve(folder, 5432, 8000, 11434)
    with socket.create_server(ABSTRACT, family=socket.AF_UNIX):
        argv, cwd, env = json.loads((folder / "job.json").read_text())
        return subprocess.call(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL)


if __name__ == "__main__":
    os._exit({"machine": _machine, "elsewhere": _elsewhere}[sys.argv[1]](Path(sys.argv[2])) or 0)
