"""Many machines, with a real Postgres and scripted agents."""

import signal
import time
from collections import Counter
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

import psutil
import pytest
import tomlkit
from support import ledgers, postgres
from support.world import CART, FIX, FIXED, MORE_TESTS, builds, item, plans, until

from remit.engine import fleet
from remit.rules import facts
from remit.rules.modes import Contest
from remit.rules.settings import Workers
from remit.store import leases
from remit.store.ledger import Ledger


@pytest.fixture
def url():
    with postgres.serving() as url:
        yield url


@pytest.fixture
def start():
    with ExitStack() as stack:

        def worker(machine, *flags):
            process = machine.start("worker", "--config", machine.config_file, *flags)
            stack.callback(process.communicate)
            stack.callback(process.kill)
            seen = ""
            while "Working as" not in (said := process.stderr.readline()):
                seen += said
                assert said, seen
            return said.split()[2].rstrip("."), process

        yield worker


def record(world):
    return [entry["fact"] | {"job": entry["job"]} for entry in world.remit("log", "--json").json["facts"]]


def builder_of(world, id):
    started = (
        one for one in record(world) if (one["type"], one.get("item"), one.get("task")) == ("started", id, "builder")
    )
    return [one["worker"] for one in started]


def test_every_item_lands_once_although_one_worker_is_killed_and_one_freezes(world, url, start):
    assert world.run("--tier", "light").code == 0
    before = world.remit("log", "--json").json
    postgres.share(world, url, lease_seconds=10)
    world.config["limits"]["seats"] = 1
    assert "remit migrate" in world.run().err
    assert world.remit("migrate", "--config", world.config_file, "--json").json == {"facts": len(before["facts"])}
    (world.root / ".git/remit/ledger.db").unlink()
    assert (world.remit("log", "--json").json, world.remit("verify").code) == (before, 0)
    assert world.remit("show", "1.1", "--brief", "builder").out == world.briefs("builder")[0]

    names = "abcd"
    world.script(lead=plans(*(item(title=name, kind="chore", paths=[f"{name}.py"]) for name in names)))
    for number, name in enumerate(names, 1):
        turn = builds({f"{name}.py": "X = 1\n"})
        world.script({f"builder 2.{number}": [turn | {"sh": until(name)}, turn] if name in "ab" else turn})
    machines = [postgres.machine(world, name) for name in ("one", "two", "three")]
    workers = {str(machine.root): start(machine)[1] for machine in machines}
    following = world.start_run("--without", "contrarian")
    world.reached("a"), world.reached("b")
    killed, frozen = (workers[world.seats("builder", id)[0]["cwd"]] for id in ("2.1", "2.2"))
    stuck = psutil.Process(frozen.pid).children(recursive=True)
    killed.kill()
    frozen.send_signal(signal.SIGSTOP)

    # The frozen worker's seat is still there when another has begun the same job, and when that one lands.
    done = world.finish(following, seconds=300)
    assert any(one.is_running() for one in stuck)
    assert (done.code, [one["state"] for one in done.json["items"]]) == (0, ["landed"] * 4)
    settled = record(world)
    frozen.send_signal(signal.SIGCONT)
    while "It joins again" not in (said := frozen.stderr.readline()):
        assert said
    world.wait_for(lambda: not any(one.is_running() and one.status() != "zombie" for one in stuck))
    assert record(world) == settled

    world.git("fetch", "--quiet", "origin", "trunk:refs/remotes/origin/trunk")
    assert sorted(world.git("log", "--format=%s", "trunk..origin/trunk").split()) == list(names)
    assert max(Counter(one["job"] for one in settled if one["job"]).values()) == 1
    assert all(len(set(builder_of(world, id))) >= 2 for id in ("2.1", "2.2"))
    assert "private-word" not in str(settled)
    assert "+X = 1" in world.remit("show", "2.3", "--json").json["diff"]
    keys = []
    for machine in machines:
        (machine.folder / "key.pub").write_text(machine.remit("key").out)
        keys += ["--key", machine.folder / "key.pub"]
    (world.folder / "key.pub").write_text(world.remit("key").out)
    assert world.remit("verify", *keys, "--key", world.folder / "key.pub").code == 0
    assert world.remit("verify", "trunk..origin/trunk", *keys).code == 0


def test_a_worker_offers_only_its_agents_and_the_owners_edits_travel(world, url, start):
    postgres.share(world, url)
    makes, judges = postgres.machine(world, "one"), postgres.machine(world, "two")
    lacking = {**world.config["agents"]["critic"], "command": ["no-such-program"]}
    makes.config = {**world.config, "agents": {**world.config["agents"], "critic": lacking}}
    leak = builds({**FIX, "key.py": f"KEY = 'ghp_{sha256(b'made up').hexdigest()[:36]}'\n"}, sh=until("work"))
    world.script(builder=[leak, builds()])
    maker, _ = start(makes)
    detached = world.run("--tier", "light", "--detach")
    assert "none offers critic" in detached.err
    ledger = Ledger(world.root / ".git/remit", Workers(database=url))

    # Neither outage costs the builder its seat.
    remote, down = world.folder / "remote.git", world.folder / "down"
    world.reached("work")
    with ledger.database.reading() as connection:
        connection.run("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE state = 'idle'")
    down.touch()
    makes.git("config", "remote.origin.receivepack", f"rm {down} && exit 1; git receive-pack")
    world.release("work")
    world.wait_for(lambda: any(entry.fact.type == "checked" for entry in ledger.entries()))

    folder = world.remit("take", "1.1", "--json").json["path"]
    edited = Path(folder, "cart.py")
    edited.write_text(edited.read_text() + "# Mine.\n")
    world.remit("return", "1.1")
    judge, _ = start(judges, "--agent", "critic")
    assert world.remit("resume").code == 0
    seated = {
        (one["seat"]["agent"], one["worker"]) for one in record(world) if one["type"] == "started" and one["seat"]
    }
    # A lease's name ends with its number.
    assert {(agent, lease[:-2]) for agent, lease in seated} == {("maker", maker[:-2]), ("critic", judge[:-2])}
    assert "add a key, and were left out: key.py" in world.briefs("builder")[1]
    assert "key.py" not in world.git("log", "--all", "--name-only", cwd=remote)
    assert not (down.exists() or [one for one in record(world) if one["type"] == "failed"])
    world.config["workers"]["database"] = url.replace("/postgres?", "/template1?")
    assert "another database" in world.run().err
    assert "# Mine." in world.git("show", "trunk:cart.py", cwd=world.folder / "remote.git")


def test_the_owners_controls_reach_a_worker_from_any_clone(world, url, start):
    postgres.share(world, url)
    start(postgres.machine(world, "one"))
    world.script(builder=[builds({"cart.py": FIXED}, sh=until("work")), builds({"test_cart.py": MORE_TESTS})])
    following = world.start_run("--tier", "light")
    world.reached("work")

    other = postgres.machine(world, "other")
    other.write({".remit/config.toml": tomlkit.dumps(world.config)})
    assert "remit migrate" in other.remit("status").err
    assert "1 at work" in other.remit("doctor").out
    assert other.remit("migrate", "--json").json == {"facts": 0}
    assert other.remit("stop").code == 0
    assert world.finish(following).item["state"] == "stopped"
    other.remit("retry", "1.1")
    assert other.remit("resume").code == 0

    def on_the_remote():
        return world.git("show", "trunk:cart.py", cwd=world.folder / "remote.git")

    assert on_the_remote() == FIXED.strip()
    assert (other.remit("undo", "1.1").code, on_the_remote()) == (0, CART.strip())
    assert "The owner undid 1.1" in world.briefs("steward")[-1]


def test_a_worker_whose_lease_was_revoked_can_append_nothing(tmp_path, url):
    ledger, other = (Ledger(tmp_path / name, Workers(database=url)) for name in "ab")
    lease = leases.Lease(ledger, [], seconds=-1)
    assert leases.revoke_expired(other) == set()
    with pytest.raises(leases.LeaseLost), ledger.writing() as writer:
        writer.append(1, [facts.Retried()])
    assert (other.last_seq(), lease.has_run_out()) == (0, True)


def test_a_proof_stays_wanted_however_long_it_takes(checking, monkeypatch):
    """Only the record says so, which does not expire."""
    record = ledgers.Record(checking)
    for _ in range(2):
        record.start(mode=Contest(most_seats=9))
    record.add("1", (None, facts.Launched()))
    later = time.time() + 3 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    fleet.has_jobs(record.project.journal)
    with record.project.journal.reading():
        assert {job.run for job in record.project.journal.schedule().jobs} == {1}
