"""What the first release stored must open whole in every later one. These files are never made again.

Scripted agents made them: a run that landed one item after a fix round, landed one on a waiver, and left one waiting.
"""

import json
import shutil
from pathlib import Path

from support.world import builds

STORED = Path(__file__).with_name("first_release")


def holds(new, old):
    """Later releases may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_its_ledger_receipts_and_configuration_open_and_its_run_can_be_finished(empty_world):
    world = empty_world
    world.git("fetch", "--quiet", "--update-head-ok", str(STORED / "repository.bundle"), "refs/*:refs/*")
    world.git("reset", "--quiet", "--hard")
    (world.root / ".git/remit").mkdir()
    shutil.copy(STORED / "ledger.db", world.root / ".git/remit")

    assert holds(world.remit("log", "--json").json, json.loads((STORED / "log.json").read_text()))
    [run] = world.remit("status", "--json").json["runs"]
    assert [(one["state"], one["rounds"]) for one in run["items"]] == [("landed", 2), ("landed", 0), ("waiting", 0)]
    assert "quality-1" in world.remit("show", "1.1").out
    key = ("--key", STORED / "owner.pub")
    assert world.remit("verify", *key).code == world.remit("verify", "HEAD~2..HEAD", *key).code == 0
    assert "checks" in world.remit("doctor", "--json").json

    world.script(builder=builds({"LATER.md": "Done.\n"}))
    world.remit("stop", "1.3")
    assert world.remit("retry", "1.3", "--config", world.config_file).code == 0
    assert world.remit("resume").code == 0
