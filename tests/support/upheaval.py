"""An owner who changes the repository under a run, and does what Remit advises."""

import re
import shlex

from support.pauses import pause
from support.world import PASS, builds, finding, item, objects, plans

POINTS = ("lead", "builder", "check", "gate", "probe")


def hold_at(world, point):
    """Script a run that can land, and that waits at one of `POINTS` until `world.release(point)`."""
    wait = pause(world, point)
    if point == "lead":
        world.script(lead={**plans(item()), "sh": wait})
    elif point == "builder":
        world.script(builder=builds(sh=f'{wait}; git log -p >"$STAGE/history"'))
    elif point == "gate":
        world.script(quality={**PASS, "sh": wait})
    elif point == "probe":
        world.script(quality=[objects(finding(probe=wait)), PASS])
    else:
        # Only on the old code with the new tests, which is a commit that no branch ever holds.
        mixed = "grep -q clamps test_cart.py && ! grep -q max cart.py"
        world.commit({"hold.sh": f"if {mixed}; then {wait}; fi\n"}, "Hold")
        world.config["project"]["test"] = "sh hold.sh && python3 -m unittest"


def start_until(world, point, cwd=None):
    process = world.start_run("--without", "security", cwd=cwd)
    world.reached(point)
    return process


def purge(world):
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "--quiet", "--prune=now")


def exists(world, commit):
    return commit in world.git("cat-file", "--batch-all-objects", "--batch-check")


def run_advised_git(world, text):
    [command] = set(re.findall(r"`git ([^`]+)`", text))
    world.git(*shlex.split(command))


def failures(world):
    return world.remit("log", "1", "--json").out.count('"failed"')
