"""Whole runs in which a real program builds. The other roles are scripted agents."""

import json
import sys

import pytest
import tomlkit
from support import model_server, programs
from support.machine import Machine
from support.offline import URL, run_offline
from support.world import FIXED, MORE_TESTS, PASS, Done, finding, objects

from remit.store.ledger import Ledger

KEY = "made-up-key-4711"
BUILT = {"reply": {"outcome": "done", "summary": "Clamped it."}}
FIRST = {"shell": f"echo FIRST {KEY}; cat > test_cart.py <<'END'\n{MORE_TESTS}END"}
SECOND = {"shell": f"cat > cart.py <<'END'\n{FIXED}END"}
THIRD = {"shell": "echo '# Mended.' >> cart.py"}
REFUSED = {"status": 400, "body": {"error": {"message": "This history is not valid."}}}
SCRIPT = [
    {"when": ["None crashes", "Go on with item"], "fail": REFUSED},
    {"when": ["None crashes"], "steps": [THIRD, BUILT]},
    {"when": ["stand in the way"], "steps": [SECOND, BUILT]},
    {"steps": [FIRST, BUILT]},
]


def owner_of(folder, kind):
    owner = Machine(folder).with_cart()
    programs.link(owner.bin, kind)
    owner.env |= {"ANTHROPIC_BASE_URL": URL, "OPENAI_BASE_URL": f"{URL}/v1", "HTTPS_PROXY": URL}
    owner.env |= {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY, "NO_PROXY": "127.0.0.1"}
    owner.config["agents"]["maker"] = {"kind": kind}
    owner.config["learning"] = {"retros": False}
    owner.echo = False
    return owner


def run(owner):
    owner.config_file.write_text(tomlkit.dumps(owner.config))
    argv = [sys.executable, "-m", "remit", "run", "Clamp totals.", "--config", owner.config_file, "--json"]
    ran = run_offline(argv, cwd=owner.root, env=owner.env, conversations=SCRIPT, timeout=200)
    print(ran.stderr)
    assert ran.code == 0
    seats = owner.remit("show", "1.1", "--json").json["seats"]
    assert not any(seat["conversation"] for seat in seats if seat["role"] != "builder")
    return Done(ran.code, ran.stdout, ran.stderr), ran.requests, [seat for seat in seats if seat["role"] == "builder"]


def said(request):
    """The history, without the marks for the cache, which move."""
    body = request["body"]
    entries = [
        (one.get("role"), one.get("content") or one.get("output")) for one in body.get("messages") or body["input"]
    ]
    plain = [(role, [{"type": "text", "text": it}] if isinstance(it, str) else it or []) for role, it in entries]
    return [(role, [part | {"cache_control": None} for part in parts]) for role, parts in plain]


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_a_builder_goes_on_with_its_conversation_or_else_starts_afresh_at_no_cost(tmp_path, kind):
    owner = owner_of(tmp_path, kind)
    owner.script(quality=[objects(finding(severity="critical")), PASS])
    done, requests, seats = run(owner)
    ledger = Ledger(owner.root / ".git/remit")
    first, second, refused, afresh = (ledger.blob(seat["brief"]) for seat in seats)

    assert "test_clamps" in second and "new checkout" in second
    assert not any(old in second for old in ("# Your role", "Clamp totals.", "Clamped it."))
    opening, before, after = requests[:3]
    assert after["text"].endswith(second)
    # All that the provider has cached comes again, but for the key that the seat printed.
    mark = f"[redacted secret:{ledger.redactor.vault.name_of(KEY)[:8]}]"
    cached = json.dumps(said(before)).replace(KEY, mark)
    assert json.dumps(said(after)[: len(said(before))]) == cached and f"FIRST {mark}" in cached
    assert KEY not in ledger.blob(seats[0]["conversation"])

    assert "None crashes" in refused and "test_clamps" not in refused
    assert afresh.startswith("# Your role: builder") and "None crashes" in afresh
    assert "FIRST" not in json.dumps(requests[-1]["body"])
    assert not any("failure" in entry["fact"] for entry in owner.remit("log", "--json").json["facts"])

    worked = [seats[0], seats[1], seats[3]]
    assert [seat["tokens"]["output"] for seat in worked] == [2 * model_server.OUTPUT] * 3
    assert len({seat["cost_usd"] for seat in worked}) == 1
    assert (done.item["tokens"], done.item["known_tokens"]) == (None, 6 * 1350)
    assert "77% of input was read from it" in owner.remit("retro", "--figures").out

    if kind == "claude":
        start, goal, rest = first.partition("# Goal\n")
        last = opening["body"]["system"][-1]
        assert "cache_control" in last and last["text"].strip().endswith(start.strip())
        assert opening["text"].endswith(goal + rest) and "# Your role" not in opening["text"]
        # Claude Code tries a refused request again with other tools, so those are left out.
        answered = (*requests[:4], *requests[-2:])
        assert len({json.dumps([one["body"]["tools"], one["body"]["system"]]) for one in answered}) == 1
    else:
        assert opening["text"].endswith(first)
        assert before["body"]["prompt_cache_key"] == after["body"]["prompt_cache_key"]


def test_the_owner_can_turn_it_off(tmp_path):
    owner = owner_of(tmp_path, "claude")
    owner.config["limits"]["continue_builders"] = False
    _, requests, seats = run(owner)
    assert [seat["conversation"] for seat in seats] == [None, None]
    assert "FIRST" not in json.dumps(requests[-1]["body"])
