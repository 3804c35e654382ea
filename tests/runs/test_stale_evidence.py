"""Evidence holds only for the commands and the environment that produced it."""

import pytest
from support.owner import GIVES_UP, LIGHT, NOTES, RETHINKS, decide, gap_ids, listed, own_plan, park_at_landing, shown
from support.pauses import pause, reach
from support.world import FIX, FIXED, PASS, builds, finding, item, objects

pytestmark = pytest.mark.usefixtures("short_story")

NO_CLAMP = "! grep -q max cart.py"
STRICTER = f"python3 -m unittest && {NO_CLAMP}"
# In strict mode this test passes on the base and fails on the fix.
REFUNDS = """import os
import unittest
from pathlib import Path

from cart import total


class Refunds(unittest.TestCase):
    def test_refund(self):
        file = Path("mode.txt")
        mode = file.read_text().strip() if file.exists() else os.environ.get("MODE")
        if mode == "strict" or Path("node_modules/strict").exists():
            self.assertEqual(total([-5]), -5)
"""


def add_the_strict_mode(world):
    return world.commit({"test_refunds.py": REFUNDS, ".gitignore": "__pycache__/\nmode.txt\nnode_modules/\n"})


@pytest.mark.parametrize(
    ("key", "value"),
    [("test", STRICTER), ("lint", [NO_CLAMP]), ("setup", "echo strict >mode.txt"), ("env", {"MODE": "strict"})],
    ids=["test", "lint", "setup", "env"],
)
def test_a_retry_under_stricter_terms_runs_the_checks_again(world, key, value):
    base = add_the_strict_mode(world)
    park_at_landing(world)
    world.config["project"][key] = value
    decide(world, "retry", "1.1")
    done = world.remit("resume", "--json")
    assert (done.item["state"], world.tip()) == ("parked", base)
    assert "check:tests" in done.gaps


@pytest.mark.parametrize("changed", ["mode.txt", "node_modules/strict/index.js"], ids=["copied file", "dependency"])
def test_what_the_checkout_borrows_changes_while_the_item_is_parked(world, changed):
    base = add_the_strict_mode(world)
    world.write({"mode.txt": "lenient\n", "node_modules/lenient/index.js": "\n"})
    world.config["project"]["copy"] = ["mode.txt"]
    park_at_landing(world)
    world.write({changed: "strict\n"})
    done = world.remit("resume", "--json")
    assert (done.item["state"], world.tip()) == ("parked", base)
    assert "check:tests" in done.gaps


def test_a_changed_environment_runs_a_proven_probe_again(world):
    probe = '[ "$MODE" != strict ] && grep -q mended cart.py || exit 42'
    world.script(
        builder=[builds(), builds({**FIX, "cart.py": FIXED + "# mended\n"})],
        quality=[objects(finding(probe=probe)), PASS],
    )
    base = world.tip()
    park_at_landing(world)
    assert [run["code"] for run in shown(world)["findings"][0]["probe_runs"]] == [42, 0]
    world.config["project"]["env"] = {"MODE": "strict"}
    decide(world, "retry", "1.1")
    done = world.remit("resume", "--json")
    assert (done.item["state"], world.tip()) == ("parked", base)
    assert "finding:quality-1" in done.gaps


def test_changed_standards_seat_the_gates_again(world):
    park_at_landing(world)
    world.write({".remit/standards.md": "- Money is counted in cents.\n"})
    decide(world, "retry", "1.1")
    assert world.remit("resume").code == 0
    for gate in ("quality", "security"):
        assert ["counted in cents" in brief for brief in world.briefs(gate)] == [False, True]
    assert len(world.seats("builder")) == 1


def test_settings_that_no_evidence_depends_on_run_nothing_again(world):
    test_runs = world.stage / "test-runs"
    world.config["project"]["test"] = f"echo ran >>{test_runs}; python3 -m unittest"
    park_at_landing(world)
    before = (test_runs.read_text(), len(world.seats()))
    world.config["limits"]["seats"] = 2
    world.config["notify"] = "cat >/dev/null"
    decide(world, "retry", "1.1")
    assert world.remit("resume", "--json").item["commit"] == world.tip()
    assert (test_runs.read_text(), len(world.seats())) == before


def notes_that_park_beside_the_fix(world):
    """The flags of a run in which the builder of 1.1 gives up, and 1.2 is the fix."""
    world.script({"builder 1.1": GIVES_UP, "lead 1.1": RETHINKS})
    return own_plan(world, NOTES, item())


def test_a_check_that_began_under_the_old_terms_does_not_count_under_the_new(world):
    world.config["project"]["lint"] = [f"if grep -q max cart.py; then {pause(world, 'check')}; fi"]
    base, process = world.tip(), world.start_run(*notes_that_park_beside_the_fix(world))
    reach(world, "check")
    world.wait_for(lambda: listed(world, "1.1")["state"] == "parked")
    world.config["project"]["test"] = STRICTER
    decide(world, "retry", "1.1")
    world.release("check")
    fix = world.finish(process).json["items"][1]
    assert (fix["state"], world.tip()) == ("parked", base)
    assert "check:tests" in gap_ids(fix)


def test_a_yes_to_landing_does_not_land_what_passed_only_the_old_terms(world):
    base = world.tip()
    [plan] = world.run("--interactive", *notes_that_park_beside_the_fix(world)).json["questions"]
    decide(world, "answer", plan["id"], "yes")
    [landing] = world.remit("resume", "--json").json["questions"]
    world.config["project"]["test"] = STRICTER
    decide(world, "retry", "1.1")
    # Remit may refuse this answer, since the question was about the old results.
    world.remit("answer", landing["id"], "yes")
    fix = world.remit("resume", "--json").json["items"][1]
    assert (fix["state"], world.tip()) == ("parked", base)
    assert "check:tests" in gap_ids(fix)


def test_new_terms_leave_a_landed_item_of_the_same_run_as_it_was(world):
    world.run(*notes_that_park_beside_the_fix(world))
    before = shown(world, "1.2")
    assert before["state"] == "landed"
    world.config["project"] |= {"test": STRICTER, "env": {"MODE": "strict"}}
    world.config["gates"] = {"money": {"charter": "Mind the cents."}}
    world.config["tiers"] = {"risky": ["cart.py"]}
    world.write({".remit/standards.md": "- Money is counted in cents.\n"})
    decide(world, "retry", "1.1")
    assert shown(world, "1.2") == before
    world.remit("resume")
    assert shown(world, "1.2") == before


def test_a_dependency_changes_while_an_item_that_was_tested_for_its_turn_waits_for_the_owner(world):
    add_the_strict_mode(world)
    world.write({"node_modules/lenient/index.js": "\n"})
    world.config["project"]["lint"] = [NO_CLAMP]
    world.run(*LIGHT)
    decide(world, "waive", "1.1", "check:tests", "--why", "That rule is going away.")
    tip = world.commit({"other.py": "x = 1\n"})
    assert world.remit("resume", "--json").gaps == ["check:tests"]
    world.write({"node_modules/strict/index.js": "\n"})
    decide(world, "waive", "1.1", "check:tests", "--why", "That rule is going away.")
    done = world.remit("resume", "--json")
    assert (done.item["state"], world.tip()) == ("parked", tip)
    assert "test_refund" in done.item["gaps"][0]["text"]
