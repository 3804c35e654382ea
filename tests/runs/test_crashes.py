"""Whole runs that are cut short."""

import os
import pty
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from support.soak import soak
from support.soak_checks import survivors
from support.world import FIXED, MORE_TESTS, builds, until


def test_a_short_soak(tmp_path):
    tally = soak(tmp_path, kills=12, seed=3)
    assert tally.faults == []
    assert tally.kills.total() >= 12
    assert tally.items >= 3


def test_a_checkout_left_after_the_last_result_goes_although_there_is_nothing_to_serve(world):
    left = world.home / ".local/state/remit/checkouts/17"
    assert world.run("--tier", "light").code == 0
    (left / "work").mkdir(parents=True)
    assert world.remit("resume").code == 0
    assert not left.exists()


def test_a_reply_that_remit_never_got_to_read_is_not_paid_for_again(world):
    world.script(builder=builds(sh=until("work")))
    process = world.start_run()
    world.reached("work")
    seats = [one for one in psutil.Process(process.pid).children(recursive=True) if "python" in one.name()]
    process.send_signal(signal.SIGSTOP)
    world.release("work")
    world.wait_for(lambda: not any(seat.is_running() for seat in seats))
    process.kill()
    world.finish(process)
    assert world.remit("resume").code == 0
    assert len(world.seats("builder")) == 1


@pytest.mark.parametrize("command", ["take", "stop"])
def test_after_a_kill_the_owners_controls_find_the_builders_files(world, command):
    world.script(builder=builds({"cart.py": FIXED}, sh=until("work")))
    process = world.start_run("--tier", "light")
    world.reached("work")
    process.kill()
    world.finish(process)
    assert world.remit(command, "1.1").code == 0
    assert world.git("show", "remit/1.1:cart.py") == FIXED.strip()
    assert not list(world.home.glob(".local/state/remit/checkouts/*/label"))


def test_a_closed_terminal_ends_the_seat_and_keeps_its_files(world):
    world.script(builder=[builds({"cart.py": FIXED}, sh=until("work")), builds({"test_cart.py": MORE_TESTS})])
    world.remit("--version")
    ours, theirs = pty.openpty()
    argv = ["setsid", "--ctty", sys.executable, "-m", "remit", "run", "Go", "--config", world.config_file]
    process = subprocess.Popen(argv, cwd=world.root, env=world.env, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.set_blocking(ours, False)

    def at_work():
        with suppress(BlockingIOError):
            os.read(ours, 2**16)
        return (world.stage / "at-work").exists()

    world.wait_for(at_work)
    os.close(ours)
    process.wait(60)
    assert not survivors(world)
    assert (world.remit("resume").code, (world.root / "cart.py").read_text()) == (0, FIXED)


def test_after_a_full_disk_resume_finishes_the_run(world):
    """The repository and the checkouts are on a small file system of the test's own, which the builder fills."""
    disk = world.folder / "disk"
    disk.mkdir()
    world.config["sandbox"]["write"].append(str(disk / "spare"))
    world.script(builder=[builds(sh=f"cat /dev/zero >{disk}/spare/filler"), builds({})])
    world.remit("--version")
    remit = f"{shlex.quote(sys.executable)} -m remit"
    script = f"""
        mount -t tmpfs -o size=40m tmpfs {disk} && mkdir {disk}/spare && cp -a . {disk}/repo && cd {disk}/repo || exit 9
        export XDG_STATE_HOME={disk}/state
        {remit} run Go --config {world.config_file}; echo "run: $?"
        rm {disk}/spare/filler
        {remit} resume; echo "resume: $?"; cat cart.py
    """
    done = subprocess.run(
        ["unshare", "-Urm", "sh", "-c", script], cwd=world.root, env=world.env, capture_output=True, text=True
    )
    assert ("is full" in done.stderr, "Traceback" in done.stderr) == (True, False), done.stderr
    assert all(text in done.stdout for text in ("run: 1", "resume: 0", FIXED)), done.stdout + done.stderr
