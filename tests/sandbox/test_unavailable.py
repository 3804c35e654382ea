"""Machines on which bubblewrap does not work."""

import subprocess

from support.machine import Machine

from remit.sandbox.bubblewrap import remedy


def test_a_missing_or_broken_bubblewrap_is_refused_before_any_seat(tmp_path):
    machine = Machine(tmp_path).with_cart()
    (machine.bin / "bwrap").unlink()
    missing = machine.run()
    machine.program("bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n")
    broken = machine.run()
    assert (missing.code, broken.code, machine.seats()) == (2, 2, [])
    assert "apt install bubblewrap" in missing.err
    assert "setting up uid map: Permission denied" in broken.err
    assert "user namespaces" in broken.err
    assert 'kind = "none"' in missing.err
    assert 'kind = "none"' in broken.err


def test_the_remedy_for_apparmor_writes_a_profile_for_this_program():
    writes = remedy("/usr/bin/bwrap", apparmor_restricts=True).splitlines()[1].partition("|")[0]
    profile = subprocess.check_output(writes, shell=True, text=True)
    assert profile == "abi <abi/4.0>,\nprofile bwrap /usr/bin/bwrap flags=(unconfined) {\n  userns,\n}\n"


def test_the_demo_runs_without_bubblewrap(empty_world):
    (empty_world.bin / "bwrap").unlink()
    done = empty_world.remit("demo")
    assert done.code == 0
    assert "goes on without one" in done.err + done.out
