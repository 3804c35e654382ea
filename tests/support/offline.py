"""Runs a command beside the scripted model server, in a network namespace that has only loopback."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from support.model_server import ModelServer

PORT = 8377
URL = f"http://127.0.0.1:{PORT}"
"""The value for ANTHROPIC_BASE_URL and GOOGLE_GEMINI_BASE_URL. OPENAI_BASE_URL is this plus `/v1`."""


@dataclass(frozen=True)
class Result:
    code: int
    stdout: str
    stderr: str
    requests: list[dict]
    """The model requests in order, each with `path`, `headers` (lower-case names), `body`, the user's `text`, `at`."""
    tunnels: list[str]
    """The hosts that it was asked for as a proxy."""


def run_offline(argv, *, cwd, env, conversations, stdin=None, timeout=120):
    """`env` is the command's whole environment. Whatever the command started ends with it."""
    bwrap = shutil.which("bwrap")
    assert bwrap, "these tests need bubblewrap"
    isolate = [bwrap, "--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "--die-with-parent"]
    if os.getuid() == 0:
        # For root, bubblewrap covers parts of /proc, and the kernel then refuses an inner sandbox a /proc of its own.
        isolate += [shutil.which("unshare"), "--mount-proc"]
    with tempfile.TemporaryDirectory() as folder:
        job, seen = Path(folder, "job.json"), Path(folder, "requests.json")
        job.write_text(json.dumps([list(argv), cwd, dict(env), conversations], default=str))
        done = subprocess.run(
            [*isolate, sys.executable, "-m", "support.offline", job, seen],
            cwd=Path(__file__).parents[1],
            env={},
            input=stdin or "",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
        assert seen.exists(), done.stderr
        return Result(done.returncode, done.stdout, done.stderr, *json.loads(seen.read_text()))


def _inside(job, seen):
    argv, cwd, env, conversations = json.loads(job.read_text())
    server = ModelServer(conversations, PORT)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    code = subprocess.call(argv, cwd=cwd, env=env)
    seen.write_text(json.dumps([server.requests, server.tunnels]))
    return code


if __name__ == "__main__":
    sys.exit(_inside(*map(Path, sys.argv[1:])))
