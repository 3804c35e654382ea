"""Memory, processes and disk, as an ordinary user."""

import pytest
from support.machine import Machine
from support.world import FIX, FIXED, builds, item, plans

HOLD = "import time; time.sleep(30)"
GREEDY = {
    "memory_mb": (150, f"taken = b'x' * 2**28; {HOLD}"),
    "processes": (30, f"import subprocess; [subprocess.Popen(['sleep', '30']) for _ in range(60)]; {HOLD}"),
    "disk_mb": (20, f"import tempfile; big = tempfile.TemporaryFile(); big.write(b'x' * 2**26); {HOLD}"),
}


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path).with_cart()
    machine.as_ordinary_user()
    return machine


@pytest.mark.parametrize(
    ("key", "kind"), [*((key, "bubblewrap") for key in GREEDY), ("memory_mb", "srt"), ("processes", "none")]
)
def test_a_test_that_passes_a_limit_is_no_failure_and_names_the_key(machine, key, kind):
    machine.with_sandbox(kind).config["limits"][key], greedy = GREEDY[key]
    machine.write({"cart.py": f"{greedy}\n{FIXED}"})
    done = machine.remit("check", "HEAD", "--config", machine.config_file, "--json")
    assert (done.code, f"limits.{key}" in done.json["error"]) == (2, True)


def test_memory_in_a_file_without_a_name_counts(machine):
    machine.config["limits"]["memory_mb"] = 100
    greedy = f"import os; held = os.memfd_create('held'); [os.write(held, b'x' * 2**20) for _ in range(200)]; {HOLD}"
    machine.write({"cart.py": f"{greedy}\n{FIXED}"})
    assert "limits.memory_mb" in machine.remit("check", "HEAD", "--config", machine.config_file).err


def test_a_seat_that_is_ended_keeps_the_cost_that_it_had_reported(machine):
    machine.config["limits"]["disk_mb"] = 20
    replies = """echo '{"outcome": "done", "usage": {"cost_usd": 5}}'; head -c 60000000 /dev/zero >~/big; sleep 30"""
    machine.config["agents"]["maker"]["command"] = ["sh", "-c", replies]
    assert machine.run("--tier", "light").json["known_cost_usd"] == 5


def test_only_that_sandbox_ends_and_its_builder_keeps_its_files(machine):
    machine.config["limits"]["disk_mb"] = 20
    machine.script(lead=plans(item(), item(kind="docs", paths=["NOTES.md"])))
    fills = "head -c 60000000 /dev/zero >~/big; sleep 30"
    machine.script({"builder 1.1": builds(sh=fills), "builder 1.2": builds({"NOTES.md": "Notes.\n"})})
    greedy, modest = machine.run().json["items"]
    assert (greedy["state"], "limits.disk_mb" in greedy["why"], modest["state"]) == ("parked", True, "landed")
    assert (len(machine.seats("builder", "1.1")), machine.git("show", "remit/1.1:cart.py")) == (1, FIXED.strip())


def test_pages_that_forks_share_and_files_that_were_there_do_not_count(machine):
    machine.commit({"large.txt": "x" * 2**22})
    machine.config["limits"] |= {"memory_mb": 300, "disk_mb": 2}
    forks = "import os, time; taken = b'x' * 2**26; [os.fork() for _ in range(3)]; time.sleep(1)"
    machine.config["project"]["lint"] = f'python3 -c "{forks}"'
    machine.write(FIX)
    assert machine.remit("check", "HEAD", "--config", machine.config_file).code == 0
