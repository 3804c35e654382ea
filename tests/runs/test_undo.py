"""An undone item says so, and its revert is a run of its own."""

import time

import pytest
from support.owner import LIGHT, decide, listed, own_plan, shown, words
from support.pauses import pause, soon, wrapped_git
from support.world import CART, FIXED, MORE_TESTS, finding, item, objects

pytestmark = pytest.mark.usefixtures("short_story")


def run_numbers(world):
    return [run["run"] for run in world.remit("status", "--all", "--json").json["runs"]]


def test_an_undone_item_stays_landed_and_names_its_revert(world):
    landed = world.run(*LIGHT).item
    assert landed["undone_by"] is None
    assert decide(world, "undo", "1.1", "--json").item["undone_by"] is None
    for entry in (listed(world), shown(world)):
        assert (entry["state"], entry["commit"], entry["undone_by"]) == ("landed", landed["commit"], "2.1")


def test_an_undone_item_reads_as_undone_and_suggests_no_follow_ups(world):
    world.script(security=objects(finding(severity="low", title="No audit trail")))
    world.run(*LIGHT)
    views = [("status",), ("show", "1.1"), ("show", "1")]
    before = " ".join(words(world.remit(*view)) for view in views)
    assert ("undone" in before.lower(), "--follow-up" in before) == (False, True)
    decide(world, "undo", "1.1")
    for view in views:
        said = words(world.remit(*view))
        assert ("undone" in said.lower(), "--follow-up" in said, "remit undo 1.1" in said) == (True, False, False), view


def test_an_item_is_not_undone_while_its_revert_is_parked(world):
    world.run(*LIGHT)
    world.commit({"test_more.py": MORE_TESTS})
    assert world.remit("undo", "1.1", "--json").item["state"] == "parked"
    assert listed(world)["undone_by"] is None
    assert "undone" not in words(world.remit("show", "1.1")).lower()


def test_a_second_undo_is_refused_even_if_the_owner_has_brought_the_change_back(world):
    world.run(*LIGHT)
    decide(world, "undo", "1.1")
    assert world.remit("undo", "1.1").code == 2
    world.git("revert", "--no-edit", "HEAD")
    tip, again = world.tip(), world.remit("undo", "1.1")
    assert (again.code, world.tip(), run_numbers(world)) == (2, tip, [1, 2])
    assert "2.1" in again.err


def test_undoing_the_revert_brings_the_item_back(world):
    world.run(*LIGHT)
    decide(world, "undo", "1.1")
    decide(world, "undo", "2.1")
    assert (world.root / "cart.py").read_text() == FIXED
    assert [listed(world, id)["undone_by"] for id in ("1.1", "2.1", "3.1")] == [None, "3.1", None]


@pytest.mark.parametrize(
    "flags",
    [("--without", "security"), ("--budget", "7"), ("--interactive", "--kind", "feature", "--tier", "full")],
    ids=["without", "budget", "interactive, kind and tier"],
)
def test_the_flags_of_a_run_do_not_reach_the_run_that_undoes_it(world, flags):
    done = world.run(*own_plan(world, item()), *flags)
    while done.json["questions"]:
        decide(world, "answer", done.json["questions"][0]["id"], "yes")
        done = world.remit("resume", "--json")
    assert done.item["state"] == "landed"
    revert = world.remit("undo", "1.1", "--json")
    assert (revert.code, revert.json["questions"], revert.json["budget_usd"]) == (0, [], 20)
    assert (revert.item["kind"], revert.item["tier"]) == ("removal", "light")
    assert [caveat for caveat in revert.item["caveats"] if "security" in caveat] == []


def test_two_undos_at_once_start_one_run(world):
    landed = world.run(*LIGHT).item["commit"]
    # Each command is held while it makes the revert, by which time it has looked for another undo.
    hold = f'touch "{world.stage}/undo-$PPID"; {pause(world, "revert")}'
    with wrapped_git(world, f'case "$*" in *" commit-tree "*) {hold};; esac; exec "$GIT" "$@"'):
        both = [world.start("undo", "1.1"), world.start("undo", "1.1")]
        world.reached("revert")
        # The second never arrives if the first holds a lock here, which is as good.
        soon(lambda: len(list(world.stage.glob("undo-*"))) == 2, seconds=3)
        world.release("revert")
        codes = sorted(world.finish(process).code for process in both)
    assert (run_numbers(world), codes) == ([1, 2], [0, 2])
    assert (world.tip("trunk^"), (world.root / "cart.py").read_text()) == (landed, CART)


def test_an_undo_that_found_nothing_left_to_revert_is_not_the_one_that_undid_the_item(world):
    world.run(*LIGHT)
    world.write({"cart.py": FIXED + "# mine\n"})
    assert world.remit("undo", "1.1", "--json").item["state"] == "parked"
    world.git("checkout", "--", "cart.py")
    # Within the same second, both reverts would be the same commit.
    time.sleep(1)
    decide(world, "undo", "1.1")
    assert world.remit("resume").code == 0
    assert listed(world)["undone_by"] == "3.1"
    decide(world, "undo", "3.1")
    assert ((world.root / "cart.py").read_text(), listed(world)["undone_by"]) == (FIXED, None)
