"""The owner resets the target and collects garbage, or renames or deletes the target, under a run."""

from pathlib import Path

import pytest
from support.owner import park_at_landing
from support.upheaval import POINTS, exists, failures, hold_at, purge, run_advised_git, start_until
from support.world import CART, FIX, FIXED, MORE_TESTS, PASS, builds, finding, item, objects, plans, until

pytestmark = pytest.mark.usefixtures("short_story")


def commit_a_mistake(world):
    mistake = world.commit({"mistake.txt": "Oops.\n"}, "A mistake")
    world.git("tag", "oops")
    return mistake


def drop_the_mistake(world):
    world.git("tag", "--delete", "oops")
    world.git("reset", "--quiet", "--hard", "HEAD^")
    purge(world)


def assert_landed_without(world, mistake):
    assert (world.root / "cart.py").read_text() == FIXED
    assert "mistake.txt" not in world.git("log", "--name-only", "trunk")
    assert (failures(world), world.git("for-each-ref", "refs/remit/pins")) == (0, "")
    purge(world)
    assert not exists(world, mistake)
    assert "max(0" in world.remit("show", "1.1", "--json").json["diff"]


@pytest.mark.parametrize("point", POINTS)
def test_a_reset_and_a_gc_cost_nothing_and_the_dropped_commit_stays_dropped(world, point):
    hold_at(world, point)
    mistake = commit_a_mistake(world)
    process = start_until(world, point)
    drop_the_mistake(world)
    world.release(point)
    assert world.finish(process).code == 0
    assert [len(world.seats(role)) for role in ("lead", "builder")] == [1, 1]
    assert_landed_without(world, mistake)
    if point == "builder":
        assert "+Oops." in (world.stage / "history").read_text()


def test_the_files_of_a_killed_builder_outlast_a_reset_and_a_gc(world):
    world.script(builder=[builds(sh=until("builder")), builds({})])
    mistake = commit_a_mistake(world)
    process = start_until(world, "builder")
    process.kill()
    world.finish(process)
    drop_the_mistake(world)
    assert world.remit("resume").code == 0
    assert_landed_without(world, mistake)


@pytest.mark.parametrize("by_hand", [False, True], ids=["parked", "taken"])
def test_an_item_at_rest_outlasts_a_reset_and_a_gc(world, by_hand):
    mistake = commit_a_mistake(world)
    park_at_landing(world)
    if by_hand:
        folder = Path(world.remit("take", "1.1", "--json").json["path"])
        (folder / "test_cart.py").write_text(MORE_TESTS + "# By hand.\n")
    drop_the_mistake(world)
    if by_hand:
        assert world.remit("return", "1.1").code == 0
    assert world.remit("resume").code == 0
    world.git("update-ref", "-d", "refs/remit/taken/1.1")
    assert ("By hand" in (world.root / "test_cart.py").read_text()) == by_hand
    assert_landed_without(world, mistake)


def test_a_gate_and_the_steward_do_without_commits_that_were_purged(world):
    world.config["learning"] = {"retros": True}
    again = builds({**FIX, "cart.py": FIXED + "# Again.\n"})
    blocks = objects(finding(probe="grep -q Again cart.py || exit 42"))
    world.script(builder=[builds(), again], quality=[blocks, {**PASS, "sh": until("gate")}])
    world.script(lead={**plans(item()), "sh": until("lead")})
    mistake = commit_a_mistake(world)
    process = start_until(world, "lead")
    process.terminate()
    world.finish(process)
    drop_the_mistake(world)
    assert not exists(world, mistake)
    world.release("lead")
    process = world.start("resume")
    world.reached("gate")
    first = world.git("rev-parse", "refs/remit/work/1.1@{1}")
    process.terminate()
    world.finish(process)
    purge(world)
    assert not exists(world, first)
    world.release("gate")
    assert world.remit("resume").code == 0
    assert world.remit("retro", "1").code == 0
    assert (failures(world), len(world.seats("steward"))) == (0, 2)


def test_a_landed_item_is_still_shown_after_the_owner_has_purged_it(world):
    assert world.run("--tier", "light").code == 0
    world.git("reset", "--quiet", "--hard", "HEAD^")
    world.git("update-ref", "-d", "refs/remit/work/1.1")
    purge(world)
    shown = world.remit("show", "1.1", "--json").json
    assert (shown["state"], shown["diff"]) == ("landed", "")


def rename(world):
    world.git("branch", "-m", "trunk", "it's")
    world.git("branch", "-m", "it's", "main")


def rename_from_elsewhere(world):
    world.git("switch", "--quiet", "--create", "topic")
    world.git("branch", "-m", "trunk", "it's")


def delete(world):
    world.git("switch", "--quiet", "--detach")
    world.git("branch", "-D", "trunk")


@pytest.mark.parametrize("remove", [rename, rename_from_elsewhere, delete])
def test_a_target_that_goes_during_a_build_parks_the_item_with_the_command_that_mends_it(world, remove):
    hold_at(world, "builder")
    base, process = world.tip(), start_until(world, "builder")
    remove(world)
    world.release("builder")
    why = world.finish(process).item["why"]
    assert (why.endswith("and resume"), "renamed" in why) == (True, remove is not delete)
    run_advised_git(world, why)
    assert world.remit("resume").code == 0
    assert (world.git("show", "trunk:cart.py") + "\n", world.tip("trunk^")) == (FIXED, base)
    assert (len(world.seats("builder")), failures(world)) == (1, 0)


def test_a_target_that_goes_during_planning_keeps_the_plan(world):
    hold_at(world, "lead")
    process = start_until(world, "lead")
    rename(world)
    world.release("lead")
    done = world.finish(process)
    assert ("remit retry 1.1" in done.out, (world.root / "cart.py").read_text()) == (True, CART)
    run_advised_git(world, done.item["why"])
    assert world.remit("retry", "1.1").code == world.remit("resume").code == 0
    assert (len(world.seats("lead")), (world.root / "cart.py").read_text()) == (1, FIXED)


def test_return_and_undo_name_the_command_that_brings_the_target_back(world):
    park_at_landing(world)
    folder = Path(world.remit("take", "1.1", "--json").json["path"])
    (folder / "test_cart.py").write_text(MORE_TESTS + "# By hand.\n")
    rename(world)
    run_advised_git(world, world.remit("return", "1.1").err)
    assert world.remit("return", "1.1").code == world.remit("resume").code == 0
    assert "By hand" in (world.root / "test_cart.py").read_text()
    delete(world)
    run_advised_git(world, world.remit("undo", "1.1").err)
    assert world.git("show", "trunk:cart.py") + "\n" == FIXED
