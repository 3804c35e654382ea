"""Holding a seat, a check or a git command at a known point, and seeing whether its process is still there."""

import shlex
import shutil
import time
from contextlib import contextmanager

import psutil
from support.world import MACHINE_PATH, until

ENDING_SECONDS = 10


def pause(world, name):
    """Shell like `until`, which also works in a check, and whose processes `paused` can find."""
    return shlex.join(["sh", "-c", f"STAGE={shlex.quote(str(world.stage))}; {until(name)}"])


def paused(world, name):
    """The ids of the processes that wait in `pause`."""
    marks = (str(world.stage), f'/at-{name}"')
    commands = {process.pid: " ".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"])}
    return {pid for pid, command in commands.items() if all(mark in command for mark in marks)}


def reach(world, name):
    """Waits until something is held in `pause`."""
    world.reached(name)
    assert paused(world, name)


def soon(condition, seconds=ENDING_SECONDS):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def is_ended(world, name):
    return soon(lambda: not paused(world, name))


@contextmanager
def wrapped_git(world, script):
    """Puts a shell script on the world's PATH in place of git. In it, `$GIT` is the real one."""
    real, wrapper = shutil.which("git", path=MACHINE_PATH), world.bin / "git"
    wrapper.unlink()
    wrapper.write_text(f"#!/bin/sh\nGIT={shlex.quote(real)}\n{script}\n")
    wrapper.chmod(0o755)
    try:
        yield
    finally:
        wrapper.unlink()
        world.provide("git")
