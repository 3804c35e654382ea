"""A large checkout is used again. With the fixture `machine`, every checkout counts as large."""

import os
import shutil

import pytest
from support.machine import Machine
from support.world import CART, FIXED, MORE_TESTS, builds, until

from remit.errors import DiskFull, Refusal
from remit.git.repo import Repo
from remit.rules.settings import Project, Settings
from remit.sandbox import bubblewrap
from remit.sandbox.none import NoSandbox
from remit.workspace import kept_checkouts, slots
from remit.workspace.capture import Capture
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import Workspace, workspace

EVERYTHING = """
find . -path ./.git/index -o -printf '%p %y %m %l\\n' | /usr/bin/sort
find . -type f ! -path ./.git/index -exec /usr/bin/sha256sum {} + | /usr/bin/sort
git ls-files --stage -v; git status --porcelain
"""
FORGERY = "cp -p cart.py /tmp/was; printf DEF 1<>cart.py; touch -r /tmp/was cart.py"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path).with_cart()
    machine.commit({"a/one.txt": "one\n", "b/one.txt": "two\n", "kept.txt": "kept\n", ".gitignore": "*.log\n.env\n"})
    monkeypatch.setattr(os, "environ", machine.env)
    monkeypatch.setattr(kept_checkouts, "LEAST_FILES", 1)
    return machine


def spec_of(machine, sandbox=None, settings=None):
    sandbox = sandbox or bubblewrap.Bubblewrap(shutil.which("bwrap"))
    return WorkspaceSpec(Repo.find(machine.root), settings or Settings(), sandbox, machine.tip())


def shelved(machine):
    return list(machine.home.glob(".local/state/remit/spares/*"))


def run(spec, commit, script):
    with workspace(spec, commit) as space:
        ran = space.shell(f"set -e; {script}", 60)
        assert ran.code == 0, ran.output
        return ran.output


def assert_as_new(machine, spec, commit, *, reused=True):
    [spare] = shelved(machine)
    # While the file is open, no new one can get its inode.
    with (spare / "kept.txt").open() as witness:
        second_hand = run(spec, commit, EVERYTHING)
        [spare] = shelved(machine)
        assert os.path.samestat(os.fstat(witness.fileno()), (spare / "kept.txt").stat()) == reused
    shutil.rmtree(spare)
    assert "./kept.txt" in second_hand
    assert second_hand == run(spec, commit, EVERYTHING)


def test_nothing_that_a_seat_wrote_reaches_the_next_or_the_hosts_git(machine):
    ran, spec = machine.folder / "ran", spec_of(machine)
    leftovers = f"""{FORGERY}
        echo x >new.py; echo x >ignored.log; mkdir empty; mkfifo a/.gitignore; chmod +x test_cart.py
        mv a c; mv b a; ln -s c b; echo '* filter=spy' >.gitattributes; git init -q nested; git tag planted
        git update-index --skip-worktree kept.txt; echo x >kept.txt
        git config core.fsmonitor 'touch {ran}'; git config filter.spy.smudge 'touch {ran}'; chmod 500 c .git ."""
    run(spec, machine.tip(), leftovers)
    assert_as_new(machine, spec, machine.tip())
    assert not ran.exists()


def test_nothing_that_remit_added_reaches_the_next(machine):
    machine.git("update-index", "--add", "--cacheinfo", f"160000,{machine.tip()},module")
    machine.git("commit", "-qm", "Add a submodule")
    machine.git("tag", "v1")
    machine.write({".env": "TOKEN=1\n", "module/.env": "TOKEN=2\n", "node_modules/dep/index.js": ""})
    with workspace(spec_of(machine, settings=Settings(project=Project(copy="**/.env"))), machine.tip()) as space:
        Capture(space)
        assert space.shell("cat .env module/.env node_modules/dep/index.js && git describe --tags", 60).code == 0
        (space.checkout / "cart.py").write_text(CART.replace("sum", "max"))
    assert not list(shelved(machine)[0].rglob(".env"))
    shutil.rmtree(machine.root / "node_modules")
    machine.git("tag", "--delete", "v1")
    assert_as_new(machine, spec_of(machine), machine.tip())


@pytest.mark.parametrize("attributes", [{}, {"a/.gitattributes": "*.txt eol=crlf\n"}])
def test_a_spare_becomes_another_commit(machine, attributes):
    spec = spec_of(machine)
    run(spec, machine.tip(), ":")
    (machine.root / "test_cart.py").chmod(0o755)
    machine.git("add", "test_cart.py")
    newer = machine.commit({"cart.py": FIXED, "b/one.txt": None, "c/new.txt": "new\n", **attributes})
    assert_as_new(machine, spec, newer, reused=not attributes)


def test_a_spare_with_a_broken_index_is_replaced(machine):
    spec = spec_of(machine)
    run(spec, machine.tip(), ":")
    (shelved(machine)[0] / ".git/index").write_bytes(b"")
    assert_as_new(machine, spec, machine.tip(), reused=False)


def test_a_builders_files_outlive_a_crash(machine):
    spec, commit = spec_of(machine), machine.tip()
    run(spec, commit, ":")
    with pytest.raises(KeyboardInterrupt), slots.slot() as folder:
        space = Workspace(spec, commit, folder)
        Capture(space)
        slots.put_label(folder, slots.Label(ledger="l", job="j", work=None, commit=commit, interruptions=0))
        assert space.shell(f"{FORGERY}; rm -r b; echo x >a/new.txt; chmod 000 a/new.txt a", 60).code == 0
        raise KeyboardInterrupt
    slots.sweep(lambda label: True)
    assert (shelved(machine), run(spec, commit, "cat cart.py")) == ([], CART)
    with pytest.raises(Refusal, match="cannot mount"), slots.abandoned("l", "j", None, 0) as (folder, label):
        Workspace(spec_of(machine, NoSandbox()), commit, folder, label)
    with slots.abandoned("l", "j", None, 0) as (folder, label):
        tree = Capture(Workspace(spec, commit, folder, label)).take().tree
    assert machine.git("diff", "--name-status", commit, tree) == "A\ta/new.txt\nD\tb/one.txt\nM\tcart.py"


def test_a_killed_run_in_a_large_repository_lands_for_an_ordinary_user_with_an_old_bubblewrap(tmp_path):
    machine = Machine(tmp_path).with_cart()
    machine.as_ordinary_user()
    machine.limit_layers_to("unshare")
    machine.write({f"data/{number}": "" for number in range(kept_checkouts.LEAST_FILES)})
    machine.git("add", "data")
    machine.git("commit", "-qm", "Add data")
    first = builds({"cart.py": FIXED}, sh=f"rm data/0; chmod 000 cart.py data; {until('work')}")
    machine.script(builder=[first, builds({"test_cart.py": MORE_TESTS})])
    process = machine.start_run("--tier", "light", "--kind", "fix")
    machine.reached("work")
    process.kill()
    machine.finish(process)
    assert machine.remit("resume").code == 0
    assert machine.git("diff", "--name-status", "trunk~", "trunk") == "M\tcart.py\nD\tdata/0\nM\ttest_cart.py"
    assert shelved(machine)


@pytest.mark.parametrize("why", ["small", "no overlay", "no sandbox"])
def test_a_checkout_that_a_seat_writes_to_is_never_kept(machine, monkeypatch, why):
    run(spec_of(machine), machine.tip(), ":")
    if why == "small":
        monkeypatch.setattr(kept_checkouts, "LEAST_FILES", 7)
    if why == "no overlay":
        monkeypatch.setattr(bubblewrap, "_layering", lambda *_: "copy")
    run(spec_of(machine, NoSandbox() if why == "no sandbox" else None), machine.tip(), "echo x >kept.txt")
    assert shelved(machine) == []


def test_spares_are_few_and_go_with_age_or_a_full_disk(machine, monkeypatch):
    spec, commit = spec_of(machine), machine.tip()
    monkeypatch.setattr(kept_checkouts, "MOST", 2)
    with workspace(spec, commit), workspace(spec, commit), workspace(spec, commit):
        pass
    one, other = shelved(machine)
    age, key = one.name.split("-")
    one.rename(one.with_name(f"{int(age) - 2 * kept_checkouts.SECONDS * 10**9}-{key}"))
    slots.sweep(lambda label: False)
    assert shelved(machine) == [other]
    monkeypatch.setattr(slots, "LEAST_FREE_BYTES", 2**70)
    with pytest.raises(DiskFull):
        slots.require_space()
    assert shelved(machine) == []
