"""Items that are ready together are tested on top of each other at once, and each lands on a tree that was tested."""

import pytest
from support.world import PASS, builds, item, plans, until

ITEMS = (1, 2, 3)
ONE_PORT = (
    "import glob, unittest\nclass T(unittest.TestCase):\n"
    "    def test_one_port(self):\n        self.assertLessEqual(len(glob.glob('port_*.py')), 1)\n"
)


def land_together(world, files):
    """The gates hold them all back, and the first is ready first. Returns the result, and each tested tree's files."""
    world.commit({"test_ports.py": ONE_PORT})
    world.config["project"]["test"] = f"echo *.py >>{world.stage}/trees; python3 -m unittest"
    world.config["limits"] |= {"checks": 3, "seats": 6}
    world.script(lead=plans(*(item(kind="chore", paths=[files[number]]) for number in ITEMS)))
    world.script({f"builder 1.{number}": builds({files[number]: "X = 1\n"}) for number in ITEMS})
    world.script({f"contrarian 1.{number}": {**PASS, "sh": until(number)} for number in ITEMS})
    process = world.start_run()
    for number in ITEMS:
        world.reached(number)
    # The owner's commit keeps the first busy with a new check, while the others join the queue.
    world.commit({"owners.py": "X = 1\n"})
    for number in ITEMS:
        world.release(number)
    return world.finish(process), (world.stage / "trees").read_text().splitlines()


def facts_of(world, kind):
    return [entry["fact"] for entry in world.remit("log", "--json").json["facts"] if entry["fact"]["type"] == kind]


@pytest.fixture(autouse=True)
def each_landed_tree_was_tested(world):
    yield
    tested = {world.git("rev-parse", f"{checked['head']}^{{tree}}") for checked in facts_of(world, "checked")}
    for landed in facts_of(world, "landed"):
        assert world.git("rev-parse", f"{landed['commit']}^{{tree}}") in tested
        assert world.remit("verify", landed["commit"]).code == 0


def test_an_item_that_breaks_one_ahead_of_it_drops_out_and_the_rest_land(world):
    done, _ = land_together(world, {1: "port_1.py", 2: "port_2.py", 3: "other.py"})
    states = [one["state"] for one in done.json["items"]]
    assert (sorted(states[:2]), states[2]) == (["landed", "parked"], "landed")
    assert len([name for name in world.git("ls-tree", "--name-only", "trunk").split() if name.startswith("port_")]) == 1
    assert "test_one_port" in world.briefs("builder", f"1.{states.index('parked') + 1}")[1]


def test_no_tree_is_tested_again_when_its_turn_comes(world):
    done, trees = land_together(world, {number: f"module_{number}.py" for number in ITEMS})
    assert [one["state"] for one in done.json["items"]] == ["landed"] * 3
    assert any(retested["checked"] for retested in facts_of(world, "retested"))
    assert sum(tree.count("module_") == 3 for tree in trees) == 1
