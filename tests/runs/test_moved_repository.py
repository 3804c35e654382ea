"""The owner moves or copies the repository, or removes the working tree that a run began in."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import tomlkit
from support.owner import park_at_landing
from support.pauses import pause, paused
from support.upheaval import POINTS, failures, hold_at, start_until
from support.world import CART, FIXED, MORE_TESTS, builds

pytestmark = pytest.mark.usefixtures("short_story")


def move_and_follow_the_advice(world, process, point):
    old = world.root
    new = old.rename(world.home / "the new place")
    done = world.finish(process, seconds=30)
    [folder] = shlex.split(re.search(r"Run: cd (.*) && remit resume", done.err)[1])
    assert (done.code, Path(folder), paused(world, point)) == (1, new, set())
    world.root = new
    world.release(point)
    assert world.remit("resume").code == 0
    assert ((new / "cart.py").read_text(), failures(world), old.exists()) == (FIXED, 0, False)


@pytest.mark.parametrize("point", [point for point in POINTS if point != "builder"])
def test_a_move_ends_the_run_and_says_where_to_resume(world, point):
    hold_at(world, point)
    move_and_follow_the_advice(world, start_until(world, point), point)


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_a_move_keeps_the_builders_files(world, sandbox):
    world.config["sandbox"]["kind"] = sandbox
    world.script(builder=[builds(sh=pause(world, "builder")), builds({})])
    move_and_follow_the_advice(world, start_until(world, "builder"), "builder")


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_configuration_inside_the_repository_goes_along(world, relocate):
    world.config_file = world.root / "own.toml"
    world.script(builder=[{"exit": 1}, {"exit": 1}, builds()])
    assert world.run("--tier", "light").item["state"] == "parked"
    old = world.root
    world.root = Path(relocate(old, world.home / "elsewhere"))
    world.config_file = world.folder / "unused.toml"
    world.config["project"]["lint"] = "echo of the new place"
    world.write({"own.toml": tomlkit.dumps(world.config)})
    assert world.remit("retry", "1.1").code == world.remit("resume").code == 0
    assert "of the new place" in world.remit("log", "1", "--json").out
    assert (world.root / "cart.py").read_text() == FIXED
    assert not old.exists() or (old / "cart.py").read_text() == CART


def start_in_a_linked_worktree(world):
    linked = world.home / "linked"
    world.git("worktree", "add", "--quiet", "-b", "topic", str(linked))
    (linked / "cart.py").write_text(CART + "# Mine.\n")
    assert world.run("--tier", "light", cwd=linked).item["state"] == "parked"
    world.git("checkout", "--", "cart.py", cwd=linked)
    return linked


def test_a_copy_leaves_the_linked_worktrees_of_the_original_alone(world):
    linked, base = start_in_a_linked_worktree(world), world.tip("topic")
    copy = shutil.copytree(world.root, world.home / "copy")
    assert world.remit("resume", cwd=copy).code == 0
    assert world.git("show", "topic:cart.py", cwd=copy) + "\n" == FIXED
    assert ((linked / "cart.py").read_text(), world.tip("topic")) == (CART, base)


def test_a_copy_leaves_the_taken_folder_of_the_original_alone(world):
    park_at_landing(world)
    folder = Path(world.remit("take", "1.1", "--json").json["path"])
    (folder / "test_cart.py").write_text(MORE_TESTS + "# By hand.\n")
    copy = shutil.copytree(world.root, world.home / "copy")
    assert world.remit("return", "1.1", cwd=copy).code == 0
    assert world.remit("return", "1.1").code == world.remit("resume").code == 0
    assert "By hand" in (world.root / "test_cart.py").read_text()


def test_a_linked_worktree_is_landed_in_after_its_repository_has_moved(world):
    linked = start_in_a_linked_worktree(world)
    world.root = world.root.rename(world.home / "elsewhere")
    assert "git worktree repair" in world.remit("resume", cwd=linked).err
    assert world.remit("resume").code == 0
    assert ((linked / "cart.py").read_text(), world.git("status", "--porcelain", cwd=linked)) == (FIXED, "")


@pytest.mark.parametrize("point", ["lead", "builder", "check"])
def test_the_run_goes_on_after_its_linked_worktree_is_removed(world, point):
    hold_at(world, point)
    linked = world.home / "linked"
    world.git("worktree", "add", "--quiet", "-b", "topic", str(linked))
    (linked / "node_modules").mkdir()
    process = start_until(world, point, cwd=linked)
    world.git("worktree", "remove", "--force", str(linked))
    world.release(point)
    assert world.finish(process).code == 0
    assert (world.git("show", "topic:cart.py") + "\n", failures(world), linked.exists()) == (FIXED, 0, False)
