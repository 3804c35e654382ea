"""Kills Remit at random moments of overlapping runs, while the owner acts at random.

Then it checks that nothing is lost, repeated or left running. It starts a new world after a few runs, so that a kill
costs as much at the end as at the start. A seed fixes the dice, but not the timing of the processes.
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from support.soak_checks import CHECKS, survivors
from support.soak_launcher import Launcher
from support.soak_machine import Machine, Tally
from support.soak_owner import Owner
from support.world import World

MOST_KILLS_IN_A_WORLD = 80
MOST_RESUMES = 10


def has_landed(owner):
    return all(run["state"] == "landed" for run in owner.runs)


def storm(machine, owner, dice, kills):
    """Keep two or three processes going, and kill them, until their runs have landed or the tally reaches `kills`."""
    runs = dice.choice((2, 3))
    while machine.tally.kills.total() < kills:
        owner.look()
        machine.collect_followers()
        missing = runs - sum(not run["request"].startswith("Undo") for run in owner.runs)
        if missing <= 0 and has_landed(owner):
            break
        for _ in range(runs - len(machine.followers)):
            if sum(command.args[0] == "run" for command in machine.followers) < missing:
                machine.follow("run", "Add three modules.", "--config", machine.world.config_file)
            else:
                machine.follow("resume")
        if dice.random() < 0.65:
            owner.act_at_random()
        else:
            owner.follow_advice()
        if dice.random() < 0.5:
            machine.wait_for_work(seconds=2)
        time.sleep(dice.uniform(0, 0.15))
        at_work = [command for command in machine.followers if command.has_children()]
        machine.kill(dice.choice(at_work if at_work and dice.random() < 0.4 else machine.followers))
    for command in machine.followers:
        machine.kill(command)
    machine.collect_followers()
    running = survivors(machine.world, but=machine.launcher.process.pid)
    assert not running, f"still running after every Remit was killed: {running}"


def finish_the_work(machine, owner):
    """It resumes at least once, since the last kill may have come while Remit was tidying up."""
    owner.killing = False
    owner.look()
    for _ in range(MOST_RESUMES):
        owner.follow_advice()
        done = machine.start("resume").finish()
        owner.look()
        if has_landed(owner) and done.code == 0:
            return
    stuck = [(item["id"], item["state"], item["why"]) for item in owner.items if item["state"] != "landed"]
    raise AssertionError(f"following Remit's advice does not finish the work: {stuck or done.err}")


def faults_in(machine, dice, kills):
    owner = Owner(machine, dice)
    try:
        storm(machine, owner, dice, kills)
        finish_the_work(machine, owner)
        machine.tally.items += len(owner.items)
        return [fault for check in CHECKS for fault in check(machine, owner)]
    except AssertionError as fault:
        return [str(fault)]
    finally:
        machine.end_all()


def soak(folder, kills, seed):
    """Every world has the same path, which the launcher's environment names. One with a fault is kept beside it."""
    tally, world = Tally(), World(folder / "world")
    with closing(Launcher(world.env, folder)) as launcher:
        while tally.kills.total() < kills:
            tally.worlds += 1
            dice, before = random.Random(f"{seed}/{tally.worlds}"), tally.kills.total()
            machine = Machine(world, launcher, dice, tally)
            faults = faults_in(machine, dice, min(kills, before + MOST_KILLS_IN_A_WORLD))
            print(f"{folder.name}: world {tally.worlds}, {tally.kills.total()} kills so far", *faults, sep="\n  ")
            if faults:
                kept = world.folder.rename(folder / f"world-{tally.worlds}")
                tally.faults += [f"{kept}: {fault}" for fault in faults]
            else:
                shutil.rmtree(world.folder)
            if tally.kills.total() == before:
                break
            world = World(folder / "world")
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="at least this many")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1, help="how many worlds at once")
    options = parser.parse_args()
    if min(options.kills, options.jobs) < 1:
        parser.error("--kills and --jobs must be 1 or more")
    sys.stdout.reconfigure(line_buffering=True)
    folder, began = Path(tempfile.mkdtemp(prefix="remit-soak-")), time.monotonic()
    print(f"Working in {folder}, which is kept if the soak fails.")
    share = -(-options.kills // options.jobs)
    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = [pool.submit(soak, folder / f"job-{n}", share, f"{options.seed}/{n}") for n in range(options.jobs)]
        tally = sum((job.result() for job in jobs), Tally())
    kills, minutes = tally.kills.total(), (time.monotonic() - began) / 60
    print(f"{kills} kills in {minutes:.1f} minutes ({kills / minutes:.0f} a minute): {dict(tally.kills)}")
    print(f"Killed: {dict(tally.victims)}; {tally.kills_at_work} had an agent, a check or git running.")
    print(f"The owner's actions: {dict(tally.actions)}")
    print(f"{tally.items} items landed in {tally.worlds} worlds.")
    if tally.faults:
        sys.exit("\n".join(["Faults:", *tally.faults]))
    shutil.rmtree(folder)
    print("Nothing was lost, repeated or left running.")


if __name__ == "__main__":
    main()
