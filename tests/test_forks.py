"""A forked Remit stands in for a new process in most tests, so it must act as one."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import forks
from support.world import until

WATCH_IMPORTS = """
import os, sys, sysconfig, threading
sys.path.insert(0, sys.argv[1])
from support import forks

# This reads HOME for the user's own packages, which a virtual environment leaves out.
sysconfig.get_config_vars()
read, look_up = set(), type(os.environ).__getitem__
type(os.environ).__getitem__ = lambda environ, name: read.add(name) or look_up(environ, name)
forks.preload()
print(threading.active_count(), *read)
"""


def test_the_imports_start_no_thread_and_read_nothing_that_a_fork_sets_later():
    argv = [sys.executable, "-c", WATCH_IMPORTS, Path(__file__).parent]
    threads, *read = subprocess.check_output(argv, env={"LANG": forks.LANG}, text=True).split()
    assert (threads, "NO_COLOR" in read, forks.LATE & set(read)) == ("1", True, set())


@pytest.mark.parametrize("args", [["--help"], ["status"], ["show", "café", "--json"], ["show", "caf\udce9"]])
def test_a_fork_answers_as_a_new_process_does(world, args):
    assert forks.can_run(args, world.env)
    assert world.remit(*args) == world.finish(world.start(*args))


@pytest.mark.parametrize("more", [{}, {"NO_COLOR": "1"}], ids=["fork", "new process"])
def test_remit_has_the_worlds_environment_and_no_more(world, more):
    world.env |= more
    world.config["notify"] = f"env >{world.folder}/env"
    assert (forks.can_run([], world.env), world.run("--tier", "light").code) == (not more, 0)
    seen = dict(line.split("=", 1) for line in (world.folder / "env").read_text().splitlines() if "=" in line)
    assert seen.items() >= world.env.items()
    assert seen.keys() & os.environ.keys() <= {*world.env, "PWD", "SHLVL", "_"}


def test_a_fork_that_takes_too_long_is_killed_and_the_next_one_works(world):
    world.script(lead={"sh": until("work")})
    assert world.remit("--version").code == 0
    fork = forks.Fork(["run", "Go", "--config", str(world.config_file)], world.root, world.env)
    world.reached("work")
    with pytest.raises(subprocess.TimeoutExpired):
        world.finish(fork, seconds=0)
    assert (fork.returncode, psutil.pid_exists(fork.pid), world.remit("status").code) == (-9, False, 0)
