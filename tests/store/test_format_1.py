"""A ledger with work in every state opens whole and carries on. These files are never made again.

Commit 85ab506 wrote them with scripted agents, in /tmp/remit-fixture, and printed log.json and status.json. It was made
to kill itself in runs 8 to 10, and to keep its stress test and its trial in this repository.

1      1.1 landed after a fix round, 1.2 landed on a waiver, and 1.3 landed and was undone
2      the undo of 1.3, whose steward gave no usable reply
3, 4   a review, and a talk
5      5.1 waits on a question, 5.2 is parked on a failing test, 5.3 is stopped, and 5.4 is taken
6      parked at landing, by a file of the owner's that has since gone
7      its plan waits for approval
8      killed after its plan, before its item began
9, 10  killed after the intent to land: 9 after the branch moved, and 10 before
11-14  a stress test with no charter, with its text and with it enforced; and a trial
"""

import gzip
import json
import shlex
from pathlib import Path

import pytest
from support.world import builds, explains, item, plans

STORED = Path(__file__).with_name("format_1")
OLD_KEY = ("--key", STORED / "owner.pub")
OLD_RUNS = json.loads((STORED / "status.json").read_text())["runs"]
OLD_ITEMS = {old["id"]: old for run in OLD_RUNS for old in run["items"]}
# These are sentences and advice for people, which a later release may word better.
PROSE = {"why", "text", "next", "caveats"}


def unpacked(name):
    return gzip.decompress((STORED / f"{name}.gz").read_bytes())


def differences(new, old, ignored=(), where=""):
    """Later releases may add fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{where}/{key} is gone"
            elif key not in ignored:
                yield from differences(new[key], value, ignored, f"{where}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(new) == len(old):
        for index, pair in enumerate(zip(new, old, strict=True)):
            yield from differences(*pair, ignored, f"{where}/{index}")
    elif new != old:
        yield f"{where} was {old!r}, and is {new!r}"


@pytest.fixture
def world(empty_world):
    """The stored configuration runs `scripted-agent` from PATH, and lets it write to ~/stage."""
    world = empty_world
    world.git("fetch", "--quiet", "--update-head-ok", str(STORED / "repository.bundle"), "refs/*:refs/*")
    world.git("reset", "--quiet", "--hard")
    (world.root / ".git/remit").mkdir()
    (world.root / ".git/remit/ledger.db").write_bytes(unpacked("ledger.db"))

    python, *flags, agent, _ = world.config["agents"]["maker"]["command"]
    world.stage = world.stage.rename(world.home / "stage")
    (world.stage / "agent.py").write_text(Path(agent).read_text())
    command = shlex.join([python, *flags, str(world.stage / "agent.py"), str(world.stage)])
    (world.bin / "scripted-agent").write_text(f"#!/bin/sh\nexec {command}\n")
    (world.bin / "scripted-agent").chmod(0o755)
    world.script({"builder 8.1": builds({"PLANNED.md": "Planned.\n"})}, builder=builds({}), steward=explains("5.2"))
    return world


def subjects(world):
    return world.git("log", "--format=%s", "trunk").splitlines()


def assert_landed_once(world, *ids):
    for id in ids:
        shown = world.remit("show", id, "--json").json
        assert (shown["state"], shown["gaps"]) == ("landed", []), shown["why"]
        assert subjects(world).count(shown["title"]) == 1
        assert world.git("log", "-1", "--format=%s", shown["commit"]) == shown["title"]
    keys = both_keys(world)
    assert world.remit("verify", "start..trunk", *keys).code == 0
    assert world.remit("verify", *keys).code == 0
    assert world.git("status", "--porcelain") == ""


def both_keys(world):
    (world.folder / "new.pub").write_text(world.remit("key").out)
    return *OLD_KEY, "--key", world.folder / "new.pub"


def test_the_log_holds_all_that_it_did(world):
    assert list(differences(world.remit("log", "--json").json, json.loads(unpacked("log.json")))) == []


def test_the_status_holds_all_that_it_did(world):
    old = json.loads((STORED / "status.json").read_text())
    # Run 10 was killed in the middle of landing, and no longer reads as waiting behind run 9.
    old["runs"][9]["items"][0]["state"] = "landing"
    assert list(differences(world.remit("status", "--all", "--json").json, old, PROSE)) == []
    assert "Long or short?" in world.remit("status").out


def test_the_ledger_and_the_receipts_verify(world):
    assert world.remit("verify", *OLD_KEY).code == 0
    assert world.remit("verify", "start..trunk", *OLD_KEY).code == 0


@pytest.mark.parametrize("id", [id for id in OLD_ITEMS if float(id) < 11] + ["11.1", "13.1", "14.1"])
def test_every_kind_of_item_can_be_shown_and_shared(world, id):
    for flags in ((), ("--html",)):
        done = world.remit("show", id, *flags)
        assert done.code == 0
        assert OLD_ITEMS[id]["title"].split('"')[0] in done.out


def test_every_run_can_be_shown(world):
    for run in OLD_RUNS:
        assert world.remit("show", run["run"]).code == 0


def test_landed_items_keep_their_evidence(world):
    fixed, waived = (world.remit("show", id, "--json").json for id in ("1.1", "1.2"))
    assert [(finding["id"], finding["blocks"]) for finding in fixed["findings"]] == [("quality-1", False)]
    assert {check["name"]: check["status"] for check in fixed["checks"]}["tests"] == "pass"
    assert "+# None is refused." in fixed["diff"]
    assert any("Short is fine." in caveat for caveat in waived["caveats"])


def test_resume_lands_the_half_landed_items_once_and_pays_for_none_of_their_seats_again(world):
    moved = world.tip()
    assert ("Write MOVED" in subjects(world), "Write UNMOVED" in subjects(world)) == (True, False)
    assert world.remit("resume").code == 3
    assert_landed_once(world, "6.1", "8.1", "9.1", "10.1")
    assert world.remit("show", "9.1", "--json").json["commit"] == moved
    assert {seat["item"] for seat in world.seats() if seat["role"] != "steward"} == {"8.1"}
    landed = subjects(world)
    assert world.remit("resume").code == 3
    assert subjects(world) == landed


def test_what_waits_for_the_owner_carries_on_to_landing(world):
    world.script({"builder 5.2": builds({"tax.py": "RATE = 20\n"}), "builder 7.1": builds({"APPROVED.md": "Yes.\n"})})
    tax = item(title="Add the tax rate", delivers="RATE is 20.", kind="feature", paths=["tax.py", "test_tax.py"])
    world.script({"lead 5.2": plans(tax)}, steward=explains("5.2", "5.4"))
    for run in (run for run in OLD_RUNS if run["run"] in (5, 7)):
        [question] = run["questions"]
        assert world.remit("answer", question["id"], "1").code == 0
    assert world.remit("retry", "5.2").code == 0
    assert world.remit("retry", "5.3").code == 0
    # The folder that the owner was first given is on another machine.
    folder = Path(world.remit("take", "5.4", "--json").json["path"])
    assert (folder / "TAKEN.md").read_text() == "TAKEN\n"
    (folder / "TAKEN.md").write_text("By hand.\n")
    assert world.remit("return", "5.4").code == 0

    # Run 7 was started with --interactive, so it asks again before it lands.
    assert world.remit("resume").code == 3
    [question] = world.remit("show", "7", "--json").json["questions"]
    assert world.remit("answer", question["id"], "1").code == 0
    assert world.remit("resume").code == 0
    assert_landed_once(world, "5.1", "5.2", "5.3", "5.4", "7.1")
    kept = [(world.root / f"{name}.md").read_text() for name in ("WAITING", "STOPPED", "TAKEN")]
    assert kept == ["WAITING\n", "STOPPED\n", "By hand.\n"]
    assert not world.seats("lead", "7")


def test_a_landed_item_can_be_undone_but_not_twice(world):
    world.script(steward=explains("15.1"))
    assert world.remit("undo", "1.3").code == 2
    assert world.remit("undo", "1.2").code == 0
    assert_landed_once(world, "15.1")
    assert not (world.root / "WAIVED.md").exists()
