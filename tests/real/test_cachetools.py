"""The real Claude Code and Codex on the real cachetools. Only the model is scripted, by a server on loopback."""

import json
import re
import shutil
import sys
import time
import tomllib

import pytest
from support import model_server, programs
from support.offline import URL, run_offline
from support.sdists import sdist
from support.world import Done, World

from remit.charter.files import read_settings
from remit.store.ledger import Ledger

KEY = "made-up-key-5f0c1e77"
KEYS = {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{URL}/v1"}
REQUEST = "Add keys.listkey, a hashkey that also takes lists as arguments."
CODE, TESTS = "src/cachetools/keys.py", "tests/test_keys.py"

FIRST_BUILD = f"""cat >>{CODE} <<'END'


def _frozen(value):
    return (list, *map(_frozen, value)) if isinstance(value, list) else value


def listkey(*args, **kwargs):
    \"""Return a cache key for arguments that may be lists.\"""
    return hashkey(*map(_frozen, args), **kwargs)
END
cat >>{TESTS} <<'END'

    def test_listkey(self, key=cachetools.keys.listkey):
        self.assertEqual(hash(key([1, [2]])), hash(key([1, [2]])))
        self.assertNotEqual(key([1]), key((1,)))
END"""
SECOND_BUILD = f"""sed -i 's/args), \\*\\*kwargs)/args), **{{k: _frozen(v) for k, v in kwargs.items()}})/' {CODE}
cat >>{TESTS} <<'END'
        self.assertEqual(hash(key(x=[1])), hash(key(x=[1])))
END"""
PROBE = """PYTHONPATH=src python3 -c '
from cachetools.keys import listkey
try:
    hash(listkey(x=[1]))
except TypeError:
    raise SystemExit(42)'"""
TITLE = "A list passed by keyword is not hashable"
PLAN = {"title": "Add listkey", "delivers": REQUEST, "kind": "feature", "tier": "standard", "paths": [CODE, TESTS]}
FINDING = {"severity": "high", "path": CODE, "title": TITLE, "harm": "listkey(x=[1]) raises.", "probe": PROBE}
BUILT = {"reply": {"outcome": "done", "summary": "Added listkey."}}
# A seat can find its own key, and whatever it prints goes into the record.
LEAK = {"shell": f"echo the key is {KEY}"}
READ = {"shell": f"grep -n -A3 'def listkey' {CODE}"}


def seat(role, *steps, when=()):
    return {"when": [f"# Your role: {role}", *when], "steps": steps}


SCRIPT = [
    seat("lead", {"reply": {"items": [PLAN]}}),
    seat("builder", {"shell": SECOND_BUILD}, BUILT, when=[TITLE]),
    seat("builder", {"shell": FIRST_BUILD}, LEAK, BUILT),
    seat("quality", READ, {"reply": {"verdict": "pass"}}, when=[TITLE]),
    seat("quality", READ, LEAK, {"reply": {"verdict": "fix", "findings": [FINDING]}}),
    {"when": [], "steps": [{"reply": {"verdict": "pass"}}]},
]


@pytest.fixture
def owner(tmp_path):
    world = World(tmp_path)
    shutil.copytree(
        sdist("cachetools", "5.5.2"), world.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.egg-info")
    )
    world.git("add", "--all")
    world.git("commit", "--quiet", "--message", "Release 5.5.2")
    world.env |= {"ANTHROPIC_BASE_URL": URL, "HTTPS_PROXY": URL, "NO_PROXY": "127.0.0.1"}
    return world


def remit(owner, *args):
    ran = run_offline(
        [sys.executable, "-m", "remit", *args],
        cwd=owner.root,
        env=owner.env,
        conversations=SCRIPT,
        timeout=300,
    )
    print(ran.stderr, ran.stdout)
    assert "Traceback" not in ran.stderr
    return Done(ran.code, ran.stdout, ran.stderr), ran.requests


def lands_after_one_fix(owner, secret):
    """Returns the item's seats by role, and the requests that the server got."""
    base = owner.tip()
    done, requests = remit(owner, "run", REQUEST, "--json")
    assert (done.code, done.item["rounds"], done.item["commit"]) == (0, 2, owner.tip())
    assert owner.git("rev-parse", "trunk~") == base
    assert owner.git("diff", "--name-only", base).split() == [CODE, TESTS]
    assert "_frozen(v) for k, v" in (owner.root / CODE).read_text()
    shown = owner.remit("show", "1.1", "--json").json
    [finding] = shown["findings"]
    assert [probed["code"] for probed in finding["probe_runs"]] == [42, 0]
    [tests] = [check for check in shown["checks"] if check["name"] == "tests"]
    assert int(re.fullmatch(r"(\d+) tests passed", tests["detail"])[1]) > 200
    assert all(secret in json.dumps(request["headers"]) for request in requests)
    return {role: [one for one in shown["seats"] if one["role"] == role] for role in ("builder", "quality")}, requests


def the_record(owner):
    """Every fact and every blob, and the raw files too."""
    folder = owner.root / ".git/remit"
    facts = owner.remit("log", "--json")
    ledger = Ledger(folder)
    ended = [entry["fact"] for entry in facts.json["facts"] if "transcript" in entry["fact"]]
    blobs = [str(ledger.blob(fact[name])) for fact in ended for name in ("brief", "tools", "transcript")]
    files = [file.read_bytes().decode("latin-1") for file in folder.rglob("*") if file.is_file()]
    return "\n".join((facts.out, *blobs, *files))


@pytest.mark.parametrize("swapped", [False, True])
def test_one_program_builds_and_the_other_finds_its_bug(owner, swapped):
    programs.link(owner.bin, "claude", "codex")
    owner.env |= KEYS
    if swapped:
        owner.commit({".remit/config.toml": '[roles]\nbuilder = "codex"\nquality = "opus"\n'})
    seats, requests = lands_after_one_fix(owner, KEY)

    by_claude, by_codex = (seats["quality"], seats["builder"]) if swapped else (seats["builder"], seats["quality"])
    for its, path in ((by_claude, "/messages"), (by_codex, "/responses")):
        asked_for = {request["body"]["model"] for request in requests if request["path"].endswith(path)}
        assert [one["tool_calls"] for one in its] == [2, 1]
        assert {one["served"] for one in its} <= asked_for
        assert [one["tokens"]["output"] for one in its] == [3 * model_server.OUTPUT, 2 * model_server.OUTPUT]
    assert all(one["cost_usd"] > 0 for one in by_claude)
    assert [one["cost_usd"] for one in by_codex] == [None, None]
    assert "def _frozen" in json.dumps(seats["builder"][0]["tools"])
    assert "def listkey" in json.dumps(seats["quality"][0]["tools"])
    record = the_record(owner)
    assert "the key is [redacted secret:" in record
    assert KEY not in record


def test_claude_code_alone_on_a_subscription_puts_a_gate_on_a_second_model(owner):
    programs.link(owner.bin, "claude")
    login = {"accessToken": KEY, "refreshToken": "made-up-refresh", "expiresAt": int(time.time() + 86400) * 1000}
    file = owner.home / ".claude/.credentials.json"
    file.parent.mkdir()
    file.write_text(saved := json.dumps({"claudeAiOauth": login | {"scopes": ["user:inference"]}}))
    seats, _ = lands_after_one_fix(owner, KEY)
    assert "sonnet" in seats["builder"][0]["served"]
    assert "opus" in seats["quality"][0]["served"]
    assert file.read_text() == saved
    assert KEY not in the_record(owner)


def test_init_writes_what_doctor_accepts(owner):
    programs.link(owner.bin, "claude", "codex")
    owner.env |= KEYS
    assert remit(owner, "init")[0].code == 0
    file = owner.root / ".remit/config.toml"
    assert "PYTHONPATH=src python3 -m" in tomllib.loads(file.read_text())["project"]["test"]
    done, requests = remit(owner, "doctor")
    assert (done.code, requests) == (0, [])
    assert (done.out + done.err).count("starts in the sandbox") == 2

    file.write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", file.read_text()))
    settings = read_settings(owner.root, None)
    assert {"opus", "sonnet", "codex"} <= settings.agents.keys()
    assert (settings.roles["quality"]["standard"], settings.project.setup) == ("codex", "uv sync")
