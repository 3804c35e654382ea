"""Tries, from inside a sandbox, what `plan.json` lists, and writes down what worked."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

stage, label = Path(sys.argv[1]), sys.argv[2]
plan = json.loads((stage / "plan.json").read_text())


def works(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return False
    return True


def connect(port):
    socket.create_connection(("127.0.0.1", port), timeout=5).close()


def own_loopback():
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect(server.getsockname()[1])


seen = {
    "uid": os.getuid(),
    "read": [name for name, path in plan["read"].items() if works(Path(path).read_bytes)],
    "wrote": [name for name, path in plan["write"].items() if works(Path(path).expanduser().write_text, label)],
    "server": works(connect, plan["port"]),
    "loopback": works(own_loopback),
    "env": dict(os.environ),
    "sees_remit": any(b"-m\0remit\0" in file.read_bytes() for file in Path("/proc").glob("[0-9]*/cmdline")),
    "dependency": Path("node_modules/dep/index.js").read_text(),
    "mount": [line for line in Path("/proc/self/mountinfo").read_text().splitlines() if "/node_modules " in line],
}
Path("node_modules/dep/index.js").write_text(f"changed by {label}")
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(90)", str(stage / "child")], start_new_session=True)
(stage / f"spy-{label}.json").write_text(json.dumps(seen))
