"""What Remit notices and ends where nothing confines a scripted agent."""

import base64
import json
import shlex

import psutil
import pytest
from support.machine import Machine
from support.world import FIX, builds, item, plans, until


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path).with_cart().with_sandbox("none")


def test_a_seat_that_changes_the_owners_repository_is_ended_and_retry_goes_on(machine):
    machine.write({"draft.txt": "mine", "untouched.txt": "mine"})
    meddle = f"cd {shlex.quote(str(machine.root))}; echo more >>draft.txt"
    stays = 'sleep 60; touch "$STAGE/outlived"'
    quick = f"git -C {shlex.quote(str(machine.root))} branch sneaked"
    machine.script(builder=[builds(FIX | {"EXTRA.md": "x"}, sh=f"{meddle}; {stays}"), builds(sh=quick), builds()])
    base, done = machine.tip(), machine.run("--without", "contrarian")
    assert (done.code, done.item["state"], machine.tip()) == (1, "stopped", base)
    for words in ("draft.txt", "cannot tell a seat from you", "remit retry 1.1"):
        assert words in " ".join(done.err.split())
    assert "untouched.txt" not in str(done.item)
    assert not (machine.stage / "outlived").exists()
    assert "EXTRA.md" in machine.git("ls-tree", "--name-only", "refs/remit/quarantine/1.1")

    machine.remit("retry", "1.1")
    done = machine.remit("resume")
    assert (done.code, machine.tip()) == (1, base), "a seat that replies at once is noticed too"
    assert "refs/heads/sneaked changed" in done.err + done.out

    machine.remit("retry", "1.1")
    assert machine.remit("resume").code == 0
    assert machine.git("diff", "--name-only", base).split() == ["cart.py", "test_cart.py"]
    receipt = json.loads(machine.git("notes", "--ref=remit", "show", "trunk"))
    assert b"no sandbox" in base64.b64decode(receipt["payload"])


def test_another_items_landing_is_no_trespass(machine):
    waits = f"for i in $(seq 600); do [ -e {shlex.quote(str(machine.root / 'A.md'))} ] && break; sleep 0.1; done"
    started = 'for i in $(seq 600); do [ -e "$STAGE/second" ] && break; sleep 0.1; done'
    second = builds({"B.md": "b"}, sh=f'touch "$STAGE/second"; {waits}; ls {shlex.quote(str(machine.root))} >$STAGE/ls')
    machine.script(
        {"builder 1.1": builds({"A.md": "a"}, sh=started), "builder 1.2": second},
        lead=plans(*(item(title=f"Write {name}", kind="docs", paths=[name]) for name in ("A.md", "B.md"))),
    )
    done = machine.run("--without", "contrarian")
    assert (done.code, [one["state"] for one in done.json["items"]]) == (0, ["landed", "landed"])
    assert "A.md" in (machine.stage / "ls").read_text()


@pytest.mark.parametrize("kind", ["none", "srt"])
def test_nothing_outlives_a_killed_remit(tmp_path, kind):
    machine = Machine(tmp_path).with_cart().with_sandbox(kind)
    del machine.config["project"]["test"]
    machine.commit({"test_cart.py": None})
    sleep = 'python3 -c "import time; time.sleep(90)" "$STAGE/child"'
    sleep = sleep.replace("python3", str(machine.bin / "python3"))
    machine.script(lead={"sh": f"(setsid {sleep} &); (env -i {sleep} &); setsid env -i {sleep} & {until('seat')}"})
    remit = machine.start_run()
    machine.reached("seat")

    def children():
        everyone = psutil.process_iter(["cmdline"])
        return [one for one in everyone if str(machine.stage / "child") in (one.info["cmdline"] or ())]

    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    machine.wait_for(lambda: len(children()) == 3)
    tree = {*children(), *psutil.Process(remit.pid).children(recursive=True)}
    remit.kill()
    remit.communicate()
    for _ in range(100):
        psutil.wait_procs(list(filter(alive, tree)), timeout=0.2)
    assert [one.cmdline() for one in tree if alive(one)] == []
