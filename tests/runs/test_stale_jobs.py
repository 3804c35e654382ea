"""A job that is no longer wanted is ended, one that is wanted goes on, and serving never pauses."""

import signal
import time

import pytest
from support.owner import LIGHT, NOTES, decide, listed, own_plan, shown
from support.pauses import ENDING_SECONDS, is_ended, pause, paused, reach, soon
from support.world import FIX, FIXED, PASS, builds, finding, item, objects

pytestmark = pytest.mark.usefixtures("short_story")

CRITICAL = finding(severity="critical")
# Longer than Remit takes to end a job that is no longer wanted.
GRACE_SECONDS = 3


def start_a_fix_round(world, *findings):
    """Its builder has edited a file, and edits it again once it is released."""
    slow = builds({"cart.py": FIXED + "# early\n"}, sh=f"{pause(world, 'fix')}; echo '# late' >>cart.py")
    world.script(builder=[builds(), slow], security=[objects(*findings), PASS])
    process = world.start_run(*LIGHT)
    reach(world, "fix")
    return process


def test_waiving_the_last_gap_ends_the_builder_that_works_on_it(world):
    process = start_a_fix_round(world, CRITICAL)
    decide(world, "waive", "1.1", "finding:security-1", "--why", "Internal tool.")
    assert is_ended(world, "fix")
    assert (world.finish(process).code, (world.root / "cart.py").read_text()) == (0, FIXED)


def test_a_builder_that_replies_after_the_landing_changes_nothing(world):
    process = start_a_fix_round(world, CRITICAL)
    decide(world, "waive", "1.1", "finding:security-1", "--why", "Internal tool.")
    world.wait_for(lambda: listed(world)["state"] == "landed")
    before = shown(world)
    world.release("fix")
    world.finish(process)
    world.remit("resume")
    after = shown(world)
    for field in ("state", "commit", "verdict", "caveats", "checks", "diff"):
        assert after[field] == before[field], field
    assert (after["commit"], after["verdict"]) == (world.tip(), "pass with caveats")
    assert world.git("show", "trunk:cart.py") == FIXED.strip()
    assert world.git("branch", "--format=%(refname:short)") == "trunk"


def test_waiving_one_of_two_gaps_leaves_the_builder_at_work(world):
    process = start_a_fix_round(world, CRITICAL, finding(severity="critical", title="Cards leak"))
    decide(world, "waive", "1.1", "finding:security-1", "--why", "Internal tool.")
    time.sleep(GRACE_SECONDS)
    assert paused(world, "fix")
    world.release("fix")
    assert (world.finish(process).code, len(world.seats("builder"))) == (0, 2)
    assert (world.root / "cart.py").read_text() == FIXED + "# early\n# late\n"


def test_waiving_a_gate_while_it_reviews_ends_its_seat(world):
    world.script(security={**objects(CRITICAL), "sh": pause(world, "review")})
    process = world.start_run(*LIGHT)
    reach(world, "review")
    decide(world, "waive", "1.1", "gate:security", "--why", "It is too slow today.")
    assert is_ended(world, "review")
    assert world.finish(process).item["commit"] == world.tip()
    assert shown(world)["findings"] == []


def test_stop_ends_the_tests_that_a_check_is_running(world):
    world.config["project"]["test"] = f"if grep -q max cart.py; then {pause(world, 'tests')}; fi; python3 -m unittest"
    base, process = world.tip(), world.start_run(*LIGHT)
    reach(world, "tests")
    decide(world, "stop", "1.1")
    assert is_ended(world, "tests")
    assert (world.finish(process).item["state"], world.tip()) == ("stopped", base)


def start_two_runs(world):
    """The first one's process serves both. Their builders are held at "first" and "second"."""
    notes = builds({"NOTES.md": "Notes.\n"}, sh=pause(world, "second"))
    world.script({"builder 1.1": builds(FIX, sh=pause(world, "first")), "builder 2.1": notes})
    first = world.start_run(*own_plan(world, item()))
    reach(world, "first")
    second = world.start_run(*own_plan(world, NOTES))
    reach(world, "second")
    return first, second


def land_the_first(world):
    world.release("first")
    world.wait_for(lambda: listed(world, "1.1")["state"] == "landed")


def test_the_first_command_exits_when_its_run_lands_and_the_second_builder_works_on(world):
    first, second = start_two_runs(world)
    land_the_first(world)
    assert soon(lambda: first.poll() is not None)
    assert world.finish(first, ENDING_SECONDS).code == 0
    assert paused(world, "second")
    world.release("second")
    assert world.finish(second).item["commit"] == world.tip()
    assert len(world.seats("builder", "2.1")) == 1


def test_stop_ends_the_second_builder_after_the_first_run_has_landed(world):
    first, second = start_two_runs(world)
    land_the_first(world)
    decide(world, "stop", "2")
    assert is_ended(world, "second")
    assert (world.finish(first).code, world.finish(second).item["state"]) == (0, "stopped")
    assert world.git("show", "remit/2.1:NOTES.md") == "Notes."


def test_a_third_run_lands_while_the_second_builder_is_still_at_work(world):
    first, second = start_two_runs(world)
    land_the_first(world)
    world.script({"builder 3.1": builds({"README.md": "A cart.\n"})})
    third = world.start_run(*own_plan(world, item(title="Add a README", kind="docs", paths=["README.md"])))
    assert world.finish(third, 30).item["commit"] == world.tip()
    assert paused(world, "second")
    world.release("second")
    assert (world.finish(first).code, world.finish(second).code, len(world.seats("builder", "2.1"))) == (0, 0, 1)


def test_ctrl_c_in_the_serving_process_does_not_cost_the_other_run_its_landing(world):
    first, second = start_two_runs(world)
    first.send_signal(signal.SIGINT)
    assert is_ended(world, "first")
    world.release("second")
    assert (world.finish(first).code, world.finish(second).item["commit"]) == (1, world.tip())
    assert world.git("show", "trunk:NOTES.md") == "Notes."
    assert len(world.seats("builder", "1.1")) == 1


def test_the_builder_of_a_killed_command_ends_and_the_other_run_goes_on(world):
    first, second = start_two_runs(world)
    second.kill()
    world.finish(second)
    assert is_ended(world, "second")
    assert paused(world, "first")
    world.release("first")
    assert world.finish(first).item["commit"] == world.tip()
    world.script({"builder 2.1": builds({})})
    assert (world.remit("resume").code, world.git("show", "trunk:NOTES.md")) == (0, "Notes.")
