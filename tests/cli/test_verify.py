import base64
import json
import sqlite3
from contextlib import closing

import pytest
from support.story import Story, result
from support.world import FIXED, World, finding, objects

from remit.rules import receipt
from remit.store import receipts

NOTES = ("notes", "--ref=remit")


@pytest.fixture
def stranger(world, tmp_path):
    """A fresh clone with the notes and the owner's public key, on a machine that has never run Remit."""
    world.script(security=objects(finding(severity="low")))
    assert world.run().code == 0
    other = World(tmp_path / "other")
    other.git("pull", "--quiet", str(world.root), "trunk")
    other.git("fetch", "--quiet", str(world.root), "refs/notes/remit:refs/notes/remit")
    other.key = other.folder / "owner.pub"
    other.key.write_text(world.remit("key").out)
    return other


def problems(world, *args):
    done = world.remit("verify", *args, "--json")
    assert (done.code, done.json["ok"]) == ((1, False) if done.json["problems"] else (0, True))
    return " ".join(done.json["problems"])


def test_a_receipt_verifies_in_a_fresh_clone_and_no_forgery_does(stranger):
    key, landed = ("--key", stranger.key), stranger.tip()
    [verified] = stranger.remit("verify", "HEAD", *key, "--json").json["receipts"]
    assert verified["required"]["gates"] == ["quality", "security", "contrarian"]
    assert (verified["builder"]["model"], verified["findings"][0]["standing"]) == ("script-a", "follow-up")
    assert "unknown key" in problems(stranger, "HEAD")
    assert "has no receipt" in problems(stranger, "HEAD^", *key)

    stranger.git("commit", "--quiet", "--amend", "--message", "Same files")
    stranger.git(*NOTES, "copy", landed, "HEAD")
    reworded = stranger.remit("verify", "HEAD", *key, "--json")
    assert (reworded.code, reworded.json["ok"], reworded.json["receipts"]) == (3, False, [])
    assert "no receipt of its own" in reworded.json["problems"][0]

    stranger.commit({"cart.py": FIXED + "# More.\n"})
    stranger.git(*NOTES, "copy", landed, "HEAD")
    assert "not those that were tested" in problems(stranger, "HEAD", *key)

    envelope = json.loads(stranger.git(*NOTES, "show", landed))
    payload = base64.b64decode(envelope["payload"]).replace(b"script-a", b"script-z")
    stranger.git(
        *NOTES, "add", "-f", "-m", json.dumps({**envelope, "payload": base64.b64encode(payload).decode()}), landed
    )
    assert "edited" in problems(stranger, landed, *key)
    stranger.git(*NOTES, "add", "-f", "-m", "[]", landed)
    assert "not a receipt" in problems(stranger, landed, *key)


def test_trust_comes_from_the_base_of_a_range_and_never_from_within_it(world, tmp_path):
    world.commit({".remit/keys/owner.pub": world.remit("key").out})
    world.run()
    assert problems(world, "HEAD") == ""
    world.env["XDG_STATE_HOME"] = str(tmp_path / "another machine")
    assert problems(world, "HEAD^..HEAD") == ""
    assert "unknown key" in problems(world, "HEAD~2..HEAD")
    assert "unknown key" in problems(world, "HEAD")


def test_a_cut_tail_shows_even_when_the_chain_is_mended(world):
    world.run()
    assert problems(world) == ""
    with closing(sqlite3.connect(world.root / ".git/remit/ledger.db")) as ledger, ledger:
        ledger.execute("DELETE FROM remit_facts WHERE seq > 5")
        ledger.execute("UPDATE remit_head SET seq = 5, hash = (SELECT hash FROM remit_facts WHERE seq = 5)")
    assert "ends at fact 5" in problems(world)


def test_a_receipt_is_held_against_its_own_list(tmp_path):
    story = Story().build("a").check(result(), result("fail", "accept")).waive("check:accept").others_pass()
    whole = receipt.of(story.item, receipt.Anchor(first="", place="", seq=0, hash=""))
    signer = receipts.signer(tmp_path)
    statement = receipts.Statement("commit", "tree", whole.but(tree="tree"))
    assert receipts.unseal(receipts.seal(statement, signer), [signer.public_key]) == statement
    assert (tmp_path / receipts.PRIVATE_KEY).stat().st_mode & 0o077 == 0
    assert receipt.shortfalls(whole) == []
    assert receipt.shortfalls(whole.but(waivers={})) == ["check:accept ended as fail"]
    assert receipt.shortfalls(whole.but(checks=whole.checks[1:])) == ["check:tests has no result"]
    assert receipt.shortfalls(whole.but(gates=whole.gates[1:])) == ["gate:quality gave no verdict"]
