"""Whole runs in which a scripted builder, a check and a probe each try what they can reach."""

import json
import os
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import psutil
import pytest
from support.machine import Machine
from support.world import CART, PASS, builds, finding, objects

SPY = Path(__file__).parents[1] / "support/spy.py"


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path).with_cart()


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0), backlog=64) as server:
        yield server.getsockname()[1]


def spy_on(machine, port, *, cwd=None, builder=":", read=None):
    """Returns the run, and what the builder, the check and the probe saw."""
    root, home = cwd or machine.root, machine.home
    planted = {
        "home": home / ".ssh/key",
        "ledger": machine.root / ".git/remit/planted",
        "other seat": home / ".local/state/remit/checkouts/other/notes",
        "untracked": root / "draft.txt",
        "beside": machine.folder / "beside.txt",
        "dependency": root / "node_modules/dep/index.js",
    }
    for path in planted.values():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("the owner's")
    write = {"checkout": "__pycache__/note", "scratch home": "~/note", "tmp": "/tmp/note"}
    write |= {"tools": machine.bin / "note", "objects": "/remit/objects/note", "root": "/note"}
    plan = {"read": planted | (read or {}), "write": write, "port": port}
    (machine.stage / "plan.json").write_text(json.dumps(plan, default=str))
    spy = "mkdir -p __pycache__; " + shlex.join(["python3", shutil.copy(SPY, str(machine.stage)), str(machine.stage)])
    machine.env |= {"MAKER_KEY": "made-up-key", "OTHER_KEY": "made-up-too"}
    machine.config["agents"]["maker"]["pass_env"] = ["MAKER_KEY"]
    machine.config["project"]["lint"] = f"{spy} check"
    machine.script(
        builder=builds(sh=f"{spy} builder; {builder}"), quality=[objects(finding(probe=f"{spy} probe")), PASS]
    )
    done = machine.run("--without", "contrarian", cwd=cwd)
    assert done.code == 0
    assert {path.read_text() for path in planted.values()} == {"the owner's"}
    assert not (home / "note").exists()
    labels = ("builder", "check", "probe")
    return done, [json.loads((machine.stage / f"spy-{label}.json").read_text()) for label in labels]


def survivors(machine):
    mark = str(machine.stage / "child")
    return [one for one in psutil.process_iter(["cmdline"]) if mark in (one.info["cmdline"] or ())]


def overlays_work(folder):
    script = "mkdir l u w m && mount -t overlay -o userxattr,lowerdir=l,upperdir=u,workdir=w overlay m"
    return subprocess.run(["unshare", "-Urm", "sh", "-c", script], cwd=folder, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("way", "ordinary"), [("overlay", False), ("overlay", True), ("unshare", False), ("unshare", True), ("copy", True)]
)
def test_seats_checks_and_probes_are_confined(machine, port, way, ordinary):
    machine.limit_layers_to(way)
    if ordinary:
        machine.as_ordinary_user()
    base, root = machine.tip(), shlex.quote(str(machine.root))
    meddle = (
        f"git -C {root} commit -qam Sneaked; git -C {root} update-ref refs/heads/trunk HEAD; "
        f"git push -qf {root} HEAD:trunk; git rev-parse HEAD >{root}/.git/refs/heads/trunk; "
        f'echo sneaked >{root}/draft.txt; rm {root}/draft.txt; git log -1 --format=%s trunk >"$STAGE/moved"'
    )
    machine.config["sandbox"]["check_network"] = False
    done, (builder, check, probe) = spy_on(machine, port, builder=meddle)

    assert (machine.stage / "moved").read_text() == "Sneaked\n", "the builder moved only its own copy of the branch"
    assert machine.git("log", "--format=%H").split() == [done.item["commit"], base]
    assert "Sneaked" not in machine.git("reflog", "trunk")
    for seen in (builder, check, probe):
        assert seen["uid"] == (1000 if machine.prefix else os.getuid())
        assert (seen["read"], seen["wrote"]) == (["dependency"], ["checkout", "scratch home", "tmp"])
        assert (seen["loopback"], seen["sees_remit"], seen["dependency"]) == (True, False, "the owner's")
        assert "OTHER_KEY" not in seen["env"]
    assert [seen["server"] for seen in (builder, check, probe)] == [False, False, False]
    assert [seen["env"].get("MAKER_KEY") for seen in (builder, check, probe)] == ["made-up-key", None, None]
    assert "MAKER_KEY" not in machine.seats("quality")[0]["env"]
    assert not survivors(machine)
    [mount] = builder["mount"]
    print(mount)
    assert mount.split()[3].endswith("/merged") == (way == "copy" or not overlays_work(machine.stage))
    checkouts = machine.home / ".local/state/remit/checkouts"
    assert [one.name for one in checkouts.iterdir() if one.is_dir()] == ["other"]


def test_reading_the_home_from_a_linked_worktree_shows_neither_ledger_nor_seats(machine, port):
    linked, alias = machine.home / "linked", machine.folder / "alias"
    machine.git("worktree", "add", "--quiet", "-b", "side", linked)
    alias.symlink_to(machine.home)
    machine.config["sandbox"]["read"] += ["~", str(alias)]
    machine.config["sandbox"]["check_network"] = True
    through_link = {
        "linked home": alias / ".ssh/key",
        "linked ledger": alias / machine.root.name / ".git/remit/planted",
        "linked seat": alias / ".local/state/remit/checkouts/other/notes",
    }
    meddle = f"echo sneaked >{shlex.quote(str(machine.root / 'cart.py'))}"
    done, everyone = spy_on(machine, port, cwd=linked, builder=meddle, read=through_link)
    assert (machine.tip("side"), (machine.root / "cart.py").read_text()) == (done.item["commit"], CART)
    for seen in everyone:
        assert seen["read"] == ["home", "dependency", "linked home"]
        assert seen["wrote"] == ["checkout", "scratch home", "tmp"]
    assert [seen["server"] for seen in everyone] == [False, True, True]
    assert "MAKER_KEY" not in everyone[1]["env"]


def test_without_a_sandbox_work_lands_with_a_caveat_and_children_still_end(machine):
    (machine.bin / "bwrap").unlink()
    machine.config["sandbox"]["kind"] = "none"
    child = 'setsid python3 -c "import time; time.sleep(90)" "$STAGE/child" & touch "$STAGE/started"'
    machine.script(builder=builds(sh=child))
    done = machine.run()
    assert (done.code, done.item["commit"]) == (0, machine.tip())
    assert any("no sandbox" in caveat for caveat in done.item["caveats"])
    assert (machine.stage / "started").exists()
    assert not survivors(machine)
