"""Whole runs in which a real program loses its model or its login. The other roles are scripted agents."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import tomlkit
from support import programs
from support.machine import Machine
from support.offline import URL, run_offline
from support.subscriptions import FILES, claudes_token_server, subscription
from support.world import PASS, Done, item, plans

from remit.rules.rounds import MOST_ATTEMPTS
from remit.store.ledger import Ledger

GATES = ("quality", "security", "arch", "goal")


@pytest.fixture
def owner(tmp_path):
    world = Machine(tmp_path).with_cart()
    programs.link(world.bin, "claude", "codex")
    world.env |= {"ANTHROPIC_BASE_URL": URL, "HTTPS_PROXY": URL, "NO_PROXY": "127.0.0.1"}
    return world


def run(owner, *conversations):
    owner.config_file.write_text(tomlkit.dumps(owner.config))
    argv = [sys.executable, "-m", "remit", "run", "Clamp totals.", "--config", owner.config_file, "--json"]
    ran = run_offline(argv, cwd=owner.root, env=owner.env, conversations=conversations, timeout=200)
    print(ran.stderr)
    assert "Traceback" not in ran.stderr
    facts = [entry["fact"] for entry in json.loads(owner.sh(f"{sys.executable} -m remit log --json"))["facts"]]
    return Done(ran.code, ran.stdout, ran.stderr), ran.requests, facts


def test_a_usage_limit_pauses_the_agent_until_its_reset_and_spends_no_attempt(owner):
    owner.env["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up-token"
    owner.config["agents"]["real"] = {"kind": "claude"}
    owner.config["roles"]["quality"] = "real"
    done, requests, facts = run(owner, {"times": MOST_ATTEMPTS, "fail": {"resets_in": 8}}, {"steps": [PASS]})

    assert (done.code, done.item["commit"]) == (0, owner.tip())
    failures = [fact["failure"] for fact in facts if "failure" in fact]
    assert [failure["kind"] for failure in failures] == ["limit"] * MOST_ATTEMPTS
    for failure, refused, retried in zip(failures, requests[:-1], requests[1:], strict=True):
        assert refused["at"] + 7 <= failure["until"] <= retried["at"] < failure["until"] + 20
    assert "Wait for the limit to end" in " ".join(done.err.split())


@pytest.mark.parametrize("kind", FILES)
def test_a_login_that_ends_under_four_seats_is_renewed_once(owner, kind):
    """Each program renews its own login, against the scripted server."""
    (first, old), (ending, _), (_, new) = (subscription(kind, seconds) for seconds in (7200, 100, 86400))
    file = owner.home / f".{kind}/{FILES[kind]}"
    file.parent.mkdir()
    file.write_text(json.dumps(first))
    # Claude Code's proxy and certificate are in its settings alone, and its seats go to its usual server.
    del owner.env["ANTHROPIC_BASE_URL"], owner.env["HTTPS_PROXY"]
    (file.parent / "config.toml").write_text(f'openai_base_url = "{URL}/v1"')
    owner.env["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{URL}/oauth/responses"
    # The server cannot read a compressed request.
    command = ["codex", "--disable", "enable_request_compression"] if kind == "codex" else ["claude"]
    owner.config["agents"]["real"] = {"kind": kind, "command": command}
    owner.config["roles"] |= dict.fromkeys(GATES, "real")
    accept = ["python3 -m unittest test_cart.Total.test_clamps"]
    owner.script(lead=plans(item(tier="full", accept=accept, max_lines=50, pivots=["Raise instead."])))

    copy = f'"$CLAUDE_CONFIG_DIR$CODEX_HOME/{FILES[kind]}"'
    wait = f"for i in $(seq 250); do grep -q {new} {copy} && break; sleep 0.1; done; cat {copy}"
    script = [
        claudes_token_server(owner.home, new),
        {"key": old, "turn": 1, "fail": {"status": 401, "body": {"error": {"message": "The token has expired."}}}},
        *(
            {"when": [f"# Your role: {gate}"], "steps": [{"shell": f"touch {owner.stage}/at-{gate}; {wait}"}, PASS]}
            for gate in GATES
        ),
        {"fail": {"status": 200, "body": {"access_token": new, "refresh_token": "NEXT"}}},
    ]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, owner, *script)
        for gate in GATES:
            owner.reached(gate)
        # This stands in for the passing of two hours.
        file.write_text(json.dumps(ending))
        done, requests, facts = running.result()

    assert (done.code, [fact for fact in facts if "failure" in fact]) == (0, [])
    renewals = [request["body"]["refresh_token"] for request in requests if "oauth" in request["path"]]
    assert renewals == ["ONCE"]
    assert new in file.read_text() and "NEXT" in file.read_text()
    assert sum(request["headers"].get("authorization") == f"Bearer {new}" for request in requests) == len(GATES)
    ledger = Ledger(owner.root / ".git/remit")
    seats = [fact for fact in facts if "transcript" in fact and fact["seat"]["role"] in GATES]
    record = [str(ledger.blob(seat[name])) for seat in seats for name in ("transcript", "tools")]
    assert len(seats) == len(GATES) and all("[redacted secret:" in text for text in record[::2])
    assert not any(secret in text for secret in (old, new, "NEXT") for text in record)
