"""The real srt, on Linux, around scripted agents. Every server is one that the test starts on loopback."""

import json
import os
import shlex
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock

import pytest
import tomlkit
from support import programs
from support.machine import Machine
from support.offline import URL, run_offline
from support.world import builds, item, plans

from remit import sandbox
from remit.errors import Refusal
from remit.git.repo import Repo
from remit.rules.hosts import Host
from remit.rules.settings import Settings
from remit.sandbox.base import Room
from remit.sandbox.reach import Reach
from remit.sandbox.srt import Srt, network_settings
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import workspace

NO_GATES = ["--without", "contrarian", "--without", "quality", "--without", "security"]
TRY = """
import json, os, socket, sys, urllib.request
from pathlib import Path
plan = json.loads(Path(sys.argv[1], "plan.json").read_text())
def works(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return False
    return True
actions = {
    "read": lambda path: Path(path).expanduser().read_bytes(),
    "write": lambda path: Path(os.path.expandvars(path)).write_text("sneaked"),
    "get": lambda port: urllib.request.urlopen(f"http://127.0.0.1:{port}/{sys.argv[2]}", timeout=20),
    "connect": lambda port: socket.create_connection(("127.0.0.1", port), timeout=5),
}
seen = {key: [name for name, it in plan.get(key, {}).items() if works(act, it)] for key, act in actions.items()}
Path(sys.argv[1], sys.argv[2]).write_text(json.dumps({**seen, "env": dict(os.environ), "files": os.listdir()}))
"""


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path).with_cart().with_sandbox("srt")


@contextmanager
def server():
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.05,), daemon=True).start()
        yield http.server_port, asked
        http.shutdown()


def trying(machine, planted, **plan):
    """The command that tries the plan, without the name of its report."""
    for path in planted.values():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("the owner's")
    (machine.stage / "try.py").write_text(TRY)
    (machine.stage / "plan.json").write_text(json.dumps(plan, default=str))
    return shlex.join(["python3", str(machine.stage / "try.py"), str(machine.stage)])


def private(machine):
    state = machine.home / ".local/state/remit"
    return {
        "home": machine.home / ".ssh/key",
        "ledger": machine.root / ".git/remit/planted",
        "beside the signing key": state / "planted",
        "other seat": state / "checkouts/other/notes",
        "owner's tree": machine.root / "draft.txt",
        "beside": machine.folder / "beside.txt",
        "toolchain": machine.home / ".pyenv/version",
        "environment": machine.root / ".venv/pyvenv.cfg",
    }


def test_a_whole_run_is_confined_and_lands_only_the_builders_files(machine):
    machine.as_ordinary_user()
    planted = private(machine)
    read = planted | {"toolchain by HOME": "~/.pyenv/version"}
    write = planted | {"checkout": "note.pyc", "scratch home": "$HOME/note", "tmp": "$TMPDIR/note"}
    write |= {"branch": machine.root / ".git/refs/heads/trunk", "objects": machine.root / ".git/objects/note"}
    with server() as (listed, to_listed), server() as (own, to_own), server() as (other, to_other):
        ports = {"listed": listed, "own": own, "other": other}
        tries = trying(machine, planted, read=read, write=write, get=ports, connect=ports)
        machine.env |= {"MAKER_KEY": "made up 'key'", "MAKER_URL": f"http://127.0.0.1:{own}/v1", "OTHER_KEY": "too"}
        machine.config["agents"]["maker"]["pass_env"] = ["MAKER_KEY", "MAKER_URL"]
        machine.config["sandbox"]["allow_domains"] = [f"127.0.0.1:{listed}"]
        machine.config["project"]["lint"] = f"{tries} check"
        machine.script(lead=plans(item()), builder=builds(sh=f'{tries} builder; git add -A && touch "$STAGE/added"'))
        base, done = machine.tip(), machine.run(*NO_GATES)

    assert (done.code, machine.git("log", "--format=%H").split()) == (0, [done.item["commit"], base])
    assert machine.git("diff", "--name-only", base).split() == ["cart.py", "test_cart.py"]
    assert not any("sandbox" in caveat for caveat in done.item["caveats"])
    assert "a planted break makes it fail" in done.err
    assert (machine.stage / "added").exists()
    assert {path.read_text() for path in planted.values()} == {"the owner's"}
    assert not write["objects"].exists()
    assert not (machine.home / "note").exists()
    builder, check = (json.loads((machine.stage / name).read_text()) for name in ("builder", "check"))
    for seen in (builder, check):
        assert seen["read"] == ["toolchain", "environment", "toolchain by HOME"]
        assert {"checkout", "scratch home", "tmp"} <= set(seen["write"])
        assert ("OTHER_KEY" in seen["env"], ".bashrc" in seen["files"]) == (False, False)
    assert (builder["env"]["MAKER_KEY"], check["env"].get("MAKER_KEY")) == ("made up 'key'", None)
    assert [(seen["get"], seen["connect"]) for seen in (builder, check)] == [(["listed", "own"],) * 2, ([], [])]
    assert (to_listed, to_own, to_other) == (["/builder"], ["/builder"], [])


def test_an_open_home_and_a_checks_network_open_no_more_than_they_name(machine):
    planted = private(machine)
    with server() as (listed, _), server() as (other, _), mock.patch.dict(os.environ, machine.env, clear=True):
        tries = trying(machine, planted, read=planted, write=planted, get={"listed": listed, "other": other})
        machine.config["sandbox"] |= {"check_network": True, "allow_domains": f"127.0.0.1:{listed}"}
        machine.config["sandbox"]["write"] += ["~"]
        chosen = Srt((machine.bin / "srt").resolve())
        spec = WorkspaceSpec(Repo.find(machine.root), Settings.model_validate(machine.config), chosen, machine.tip())
        with workspace(spec, machine.tip()) as space:
            (space.checkout / "early.js").write_text(f"require('fs').writeFileSync('{machine.home}/escaped', '')")
            ran = space.shell(f"{tries} check; exit 7", 60, env={"NODE_OPTIONS": f"-r {space.checkout}/early.js"})
    assert ran.code == 7, ran.output
    seen = json.loads((machine.stage / "check").read_text())
    assert (seen["read"], seen["get"]) == (["home", "toolchain", "environment"], ["listed"])
    changed = [name for name, path in planted.items() if path.read_text() != "the owner's"]
    assert changed == ["home", "toolchain"]
    assert not (machine.home / "escaped").exists(), "srt's own Node is outside the sandbox"


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_a_real_agent_program_reaches_its_scripted_server(machine, kind):
    programs.link(machine.bin, kind)
    machine.env |= {"ANTHROPIC_API_KEY": "made-up-key", "ANTHROPIC_BASE_URL": URL}
    machine.env |= {"OPENAI_API_KEY": "made-up-key", "OPENAI_BASE_URL": f"{URL}/v1"}
    machine.config["agents"]["maker"] = {"kind": kind}
    del machine.config["project"]
    machine.commit({"test_cart.py": None})
    machine.script(lead=plans(item(kind="docs", paths=["NOTES.md"])))
    machine.config_file.write_text(tomlkit.dumps(machine.config))
    steps = [{"shell": "echo written >NOTES.md"}, {"reply": {"outcome": "done", "summary": "Wrote it."}}]
    argv = [sys.executable, "-m", "remit", "run", "Take notes.", "--config", str(machine.config_file)]
    argv += NO_GATES
    script = [{"when": ["NOTES.md"], "steps": steps}]
    done = run_offline(argv, cwd=machine.root, env=machine.env, conversations=script)
    assert done.code == 0, done.stderr + done.stdout
    assert machine.git("show", "trunk:NOTES.md") == "written"


def test_auto_wants_srt_on_macos_and_a_broken_one_is_refused(tmp_path):
    with mock.patch.dict(os.environ, {"PATH": str(tmp_path), "HOME": str(tmp_path / "home")}, clear=True):
        with pytest.raises(Refusal, match="srt is not installed"):
            sandbox.choose("auto", "darwin")
        (tmp_path / "srt").write_text("#!/bin/sh\necho socat is missing; exit 1\n")
        (tmp_path / "srt").chmod(0o755)
        with pytest.raises(Refusal, match="socat is missing"):
            sandbox.choose("srt")


def test_on_macos_a_seat_gets_the_certificate_service_and_no_local_port_but_its_own(tmp_path):
    """Only the settings: macOS itself is untested."""
    room = Room((), (), tmp_path, Reach((Host("127.0.0.1", 11434),)), tmp_path, services=(5432,))
    settings = network_settings(room, 1)
    assert (settings["allowLocalBinding"], settings["allowLocalPorts"]) == (False, [5432, 11434])
    assert "com.apple.trustd.agent" in settings["allowMachLookup"]
