"""What Remit runs is run as written, and its secrets stay out of the record."""

import re
import shutil
import sqlite3
import zlib
from contextlib import closing

import pytest
from support.world import FIX, FIXED, MORE_TESTS, PASS, TESTS, builds, finding, item, objects, plans

from remit.store.redaction import Redactor, SecretLost, SecretMissing

KEY = "test-key-123"
TOKEN = "gh" + "p_" + "Zq8Lm3Xv7Tb2Nc9Kd4Wf6Hj1Rs5Yp0AeUgIo"
REFERENCE = r"\[vault:[0-9a-f]{16}\]"


@pytest.fixture(autouse=True)
def configured(world):
    world.config["project"]["env"] = {"API_KEY": KEY}


def record(world):
    with closing(sqlite3.connect(world.root / ".git/remit/ledger.db")) as ledger:
        stored = [body for (body,) in ledger.execute("SELECT body FROM remit_facts")]
        packed = ledger.execute("SELECT data FROM remit_blobs UNION ALL SELECT data FROM remit_cache")
        stored += [zlib.decompress(data) for (data,) in packed]
    receipts = world.git("log", "--notes=remit", "--format=%N")
    return b"".join(stored).decode() + receipts + "".join(seat["brief"] for seat in world.seats())


def defect_until_fixed(world, text):
    """A probe that shows the defect only if it holds the very text, until the builder's second round."""
    (world.stage / "expected").write_text(text)
    world.script(builder=[builds(), builds({"cart.py": FIXED + "# Mended.\n"})])
    return f"grep -q Mended cart.py && exit 0; grep -qxF '{text}' {world.stage}/expected && exit 42; exit 0"


@pytest.mark.parametrize("text", [KEY, TOKEN, "[redacted]"], ids=["configured", "known format", "the mark itself"])
def test_a_probe_runs_as_written(world, text):
    world.script(quality=[objects(finding(probe=defect_until_fixed(world, text))), PASS])
    done = world.run()
    assert (done.code, "Mended" in (world.root / "cart.py").read_text()) == (0, True)
    assert not any(secret in record(world) + done.out + done.err for secret in (KEY, TOKEN[4:]))
    assert ("is the value of `$API_KEY`" in world.briefs("builder")[1]) == (text == KEY)
    assert ("'[redacted]'" in world.briefs("builder")[1]) == (text == "[redacted]")


def test_a_gate_may_repeat_a_reference(world):
    probe = defect_until_fixed(world, KEY)
    (world.root / ".git/remit").mkdir()
    shown = Redactor(world.root / ".git/remit/vault")
    shown.learn([KEY])
    world.script(quality=[objects(finding(probe=shown.lock_away(probe))), PASS])
    assert (world.run().code, "Mended" in (world.root / "cart.py").read_text()) == (0, True)


def test_a_probe_whose_secret_is_not_here_never_passes(world):
    base = world.tip()
    world.script(quality=objects(finding(probe="echo [vault:0123456789abcdef]")))
    done = world.run()
    assert (done.item["state"], world.tip()) == ("parked", base)
    assert "[vault:0123456789abcdef] is not in" in done.item["why"]


@pytest.mark.parametrize(
    ("command", "state"), [(f'[ "$API_KEY" = {KEY} ]', "landed"), (f'[ "$API_KEY" != {KEY} ]', "parked")]
)
def test_an_acceptance_command_runs_as_written(world, command, state):
    world.script(lead=plans(item(accept=[command])))
    assert world.run().item["state"] == state
    assert KEY not in record(world)


def test_a_test_command_that_the_lead_proposed_runs_as_written(world):
    world.git("rm", "--quiet", "cart.py", "test_cart.py")
    world.git("commit", "--quiet", "--message", "Empty")
    del world.config["project"]["test"]
    world.script(lead=plans(item(kind="feature"), test=f'[ "$API_KEY" = {KEY} ] && python3 -m unittest'))
    [question] = world.run().json["questions"]
    world.remit("answer", question["id"], "1")
    assert world.remit("resume").code == 0
    assert KEY not in record(world)


def test_a_remembered_failure_with_a_secret_in_its_name_is_not_a_new_one(world):
    world.config["project"]["env"] = {"API_KEY": "key_12345678"}
    red = "\n    def test_key_12345678(self):\n        self.fail()\n"
    world.commit({"test_cart.py": TESTS + red})
    world.script(builder=builds({**FIX, "test_cart.py": MORE_TESTS + red}))
    assert (world.run().code, len(world.seats("builder"))) == (0, 1)
    assert "key_12345678" not in record(world)


def test_an_undo_has_the_same_reference_and_the_real_secret(world):
    world.config["project"]["test"] = f'[ "$API_KEY" = {KEY} ] && [ ${{#API_KEY}} = 12 ] && python3 -m unittest'
    assert (world.run().code, world.remit("undo", "1.1").code) == (0, 0)
    assert len(set(re.findall(REFERENCE, record(world)))) == 1


def settings(value):
    return {"settings": {"project": {"env": {"API_KEY": value}}, "notify": f"send {value}"}}


def test_a_reference_is_stable_and_is_not_locked_away_again(tmp_path):
    recorded = Redactor(tmp_path / "vault").fact(settings(KEY))
    later = Redactor(tmp_path / "vault")
    later.learn([re.search(REFERENCE, str(recorded))[0][8:20]])
    assert later.fact(settings(KEY)) == later.fact(recorded) == recorded
    assert later.restore(recorded) == settings(KEY)
    assert Redactor(tmp_path / "another").fact(settings(KEY)) != recorded


def test_what_earlier_releases_recorded(tmp_path):
    (tmp_path / "0123456789abcdef").write_text(KEY)
    assert Redactor(tmp_path).restore(settings("[vault:0123456789abcdef]")) == settings(KEY)
    with pytest.raises(SecretLost):
        Redactor(tmp_path).command("grep [redacted] log && exit 42")


def test_a_worker_with_the_same_key_restores_only_the_same_secret(tmp_path):
    recorded = Redactor(tmp_path / "first").fact(settings(KEY))["settings"]["notify"]
    (tmp_path / "second").mkdir()
    shutil.copy(tmp_path / "first/key", tmp_path / "second")
    second = Redactor(tmp_path / "second")
    second.learn(["test-key-456"])
    with pytest.raises(SecretMissing):
        second.command(recorded)
    second.learn([KEY])
    assert second.command(recorded) == f"send {KEY}"


def test_a_probe_that_an_earlier_release_redacted_never_passes_even_if_its_gate_repeats_it(world):
    base = world.tip()
    spec = world.folder / "site"
    spec.mkdir()
    # The first process records commands as earlier releases did, and is killed before it can run one.
    (spec / "sitecustomize.py").write_text(
        "import os\nfrom remit.jobs import probe\nfrom remit.store import redaction\n"
        "redaction._RUN_LATER = frozenset()\nprobe._as_written = lambda *_: os._exit(9)\n"
        "redaction.Redactor.text = lambda self, text: self._replaced(text, lambda _: '[redacted]')\n"
    )
    world.script(quality=[objects(finding(probe=f"echo {KEY}")), objects(finding(probe="echo  [redacted]"))])
    world.env["PYTHONPATH"] = str(spec)
    assert world.finish(world.start_run()).code == 9
    del world.env["PYTHONPATH"]
    done = world.remit("resume", "--json")
    assert (done.item["state"], world.tip()) == ("waiting", base)
    assert "in the place of a secret" in world.briefs("quality")[1]


def test_a_probe_that_repeats_the_mark_of_a_secret_never_passes(world):
    world.script(quality=objects(finding(probe="echo '[redacted secret:3f9c0a1b]'")))
    assert world.run().item["state"] == "waiting"
    assert "in the place of a secret" in world.briefs("quality")[1]
