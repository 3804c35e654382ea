"""What a builder may leave in its checkout. Whole runs have an ordinary user, for whom file modes count."""

import os
import shutil

import pytest
from support.machine import Machine
from support.world import FIX, FIXED, builds

from remit.git.repo import Repo
from remit.rules.settings import Settings
from remit.sandbox.bubblewrap import Bubblewrap
from remit.workspace import capture, snapshots
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import workspace

NEST = "git init -q nested && git -C nested -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m x"


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path).with_cart()
    machine.as_ordinary_user()
    return machine


def test_leftovers_run_nothing_on_the_host_and_lose_no_edit(machine):
    ran = machine.folder / "ran"
    machine.git("update-index", "--add", "--cacheinfo", f"160000,{machine.tip()},module")
    (machine.root / "module").mkdir()
    machine.commit({".gitignore": "__pycache__/\n.env\nnode_modules/\n"})
    machine.write({".env": "TOKEN=1\n", "node_modules/dep/index.js": ""})
    machine.config["project"]["copy"] = [".env"]
    machine.git("config", "diff.spy.textconv", f"touch {ran}; cat")
    files = {**FIX, ".gitattributes": "*.md filter=spy diff=spy\n", ".gitignore": "!.env\n!node_modules\n"}
    leftovers = f"""set -e
        git init -q module; git -C module config core.fsmonitor 'touch {ran}'
        git config filter.spy.clean 'touch {ran}'; git config core.fsmonitor 'touch {ran}'
        rm -rf .git/refs .git/index; mkfifo .git/index
        mkfifo pipe; chmod 000 locked/note.md locked cart.py; touch "$STAGE/left"
    """
    machine.script(builder=builds({**files, "locked/note.md": "kept\n"}, sh=leftovers))
    done = machine.run()
    assert (machine.stage / "left").exists()
    assert (done.code, done.item["rounds"]) == (0, 1)
    assert not ran.exists()
    landed = machine.git("diff", "--name-only", "trunk~", "trunk").split()
    assert landed == [".gitattributes", ".gitignore", "cart.py", "locked/note.md", "test_cart.py"]
    assert (machine.root / "cart.py").read_text() == FIXED


@pytest.mark.parametrize(
    ("leftover", "named"),
    [
        ("git init -q empty", "empty"),
        ("rm .gitignore; mkfifo .gitignore", ".gitignore"),
        ("mkdir deep; mkfifo deep/.gitattributes", "deep/.gitattributes"),
        ("git init -q odd; rm odd/.git/HEAD; mkfifo odd/.git/HEAD", "odd/.git/HEAD"),
        ("rm test_cart.py; mkfifo test_cart.py", "test_cart.py"),
    ],
)
def test_what_git_cannot_read_is_named_at_once(machine, monkeypatch, leftover, named):
    monkeypatch.setattr(os, "environ", machine.env)
    monkeypatch.setattr(snapshots, "SECONDS", 20)
    spec = WorkspaceSpec(Repo.find(machine.root), Settings(), Bubblewrap(shutil.which("bwrap")), machine.tip())
    with workspace(spec, machine.tip()) as space:
        files = capture.Capture(space)
        assert space.shell(leftover, 20).code == 0
        assert named in " ".join(files.take().trouble)


def test_a_nested_repository_goes_back_to_the_builder(machine):
    machine.script(builder=[builds(sh=f"rm -rf .git; {NEST}"), builds()])
    assert machine.run().code == 0
    assert "nested: it is a git repository of its own" in machine.briefs("builder")[1]
