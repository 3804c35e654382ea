"""Kills Remit at random moments of multi-item runs, and checks that nothing is lost, repeated or left running."""

import argparse
import random
import shutil
import signal
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from support.world import CART, TESTS, World

SIGNALS = (signal.SIGKILL,) * 5 + (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def survivors(world):
    """Git finishes the command that it was given, so this waits a moment."""
    deadline = time.monotonic() + 10
    while True:
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE and process.environ().get("HOME") == str(world.home):
                    found.append(process.cmdline())
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.05)


def one_run(world, dice, most_kills):
    """Returns the kills that met a live process."""
    kills, before = Counter(), len(world.git("rev-list", "trunk").split())
    while True:
        unfinished = [run for run in world.remit("status", "--json").json["runs"] if run["state"] != "landed"]
        if not unfinished and len(world.git("rev-list", "trunk").split()) > before:
            # The last kill may have come after the landing, while Remit was tidying up.
            assert world.remit("resume").code == 0
            return kills
        assert all(run["state"] in ("working", "planning") for run in unfinished), unfinished
        lines = (world.stage / "log").stat().st_size, world.tip()
        process = world.start("resume", "--json") if unfinished else world.start_run()
        if kills.total() >= most_kills:
            assert world.finish(process).code == 0
            continue
        # Start-up takes longer than most jobs, so four kills in five wait until work is under way.
        if dice.random() < 0.8:
            world.wait_for(
                lambda p=process, n=lines: (
                    p.poll() is not None or ((world.stage / "log").stat().st_size, world.tip()) != n
                )
            )
        time.sleep(dice.uniform(0, 0.8))
        number = dice.choice(SIGNALS)
        kills[number.name] += process.poll() is None
        process.send_signal(number)
        process.communicate(timeout=120)
        assert not survivors(world)


def check(world, runs):
    events = Counter((world.stage / "log").read_text().splitlines())
    assert not [event for event in events if event.startswith("LOST")], "a builder's files were lost"
    assert not [event for event, count in events.items() if event.startswith("replied") and count > 1], (
        "a seat ran again"
    )
    subjects = sorted(world.git("log", "--format=%s", "start..trunk").splitlines())
    assert subjects == sorted(f"m{run}_{item}" for run in range(1, runs + 1) for item in (1, 2, 3))
    assert world.remit("verify", "start..trunk").code == world.remit("verify").code == 0
    assert world.git("status", "--porcelain") == ""
    failed = [one for one in world.remit("log", "--json").json["facts"] if one["fact"]["type"] == "failed"]
    assert not failed, failed


def soak(folder, kills, seed):
    world, dice, done, runs = World(folder), random.Random(seed), Counter(), 0
    world.commit({"cart.py": CART, "test_cart.py": TESTS})
    world.git("tag", "start")
    (world.stage / "log").touch()
    for agent in world.config["agents"].values():
        agent["command"] = [*agent["command"][:-2], str(Path(__file__).with_name("soak_agent.py")), str(world.stage)]
    while done.total() < kills:
        done += one_run(world, dice, kills - done.total())
        runs += 1
        print(f"run {runs} has landed; {done.total()} kills so far", flush=True)
    check(world, runs)
    assert not [one for one in (world.home / ".local/state/remit/checkouts").iterdir() if one.name.isdigit()]
    return done, runs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    World.echo = False
    folder = Path(tempfile.mkdtemp(prefix="remit-soak-"))
    print(f"Working in {folder}, which is kept if the soak fails.")
    done, runs = soak(folder, options.kills, options.seed)
    shutil.rmtree(folder)
    print(f"{done.total()} kills ({dict(done)}) across {runs} runs of 3 items: nothing lost, repeated or left running.")
