"""What is found out about an MCP server, and about Claude Code's provider, before anything is spent."""

import json

import pytest
from support.machine import Machine
from support.world import FIX, builds

KEY = "Qw81LmX0pRt77Zk3j9"
ANSWERS = """import sys; sys.stdin.readline(); print('{"id": 1, "result": {"protocolVersion": "1"}}', flush=True)"""


@pytest.mark.parametrize(
    ("server", "said"),
    [
        ({"command": ["python3", "-c", "import no_such_module"]}, "No module named 'no_such_module'"),
        ({"command": ["python3", "-c", ANSWERS], "pass_env": ["DOCS_TOKN"]}, "DOCS_TOKN, which your environment lacks"),
        ({"url": "https://docs.example/mcp", "pass_env": ["HOME"]}, "variables reach only a program"),
    ],
)
def test_a_server_that_cannot_work_stops_the_run_before_any_seat(world, server, said):
    world.config["mcp"] = {"docs": {**server, "roles": ["builder"]}}
    done = world.run()
    assert (done.code, said in done.json["error"], world.seats()) == (2, True, [])


@pytest.mark.parametrize(
    "where", [{"env": {"DOCS_API_KEY": KEY}}, {"command": ["python3", "-c", ANSWERS, "--api-key", KEY]}]
)
def test_a_servers_key_is_not_recorded_and_cannot_land(world, where):
    world.config["mcp"] = {"docs": {"command": ["python3", "-c", ANSWERS], "roles": ["researcher"], **where}}
    world.script(builder=[builds({**FIX, "NOTES.md": KEY}), builds({}, outcome="blocked")])
    assert world.run("--tier", "light").code == 1
    assert "`secrets`: fail" in world.briefs("builder")[1]
    assert KEY not in world.remit("log", "--json").out


@pytest.mark.parametrize("place", ["the environment", ".claude/settings.json", ".claude/settings.local.json"])
def test_a_chosen_provider_is_never_replaced_by_another_or_by_codex(tmp_path, place):
    machine = Machine(tmp_path).with_cart()
    del machine.config["agents"], machine.config["roles"]
    for name in ("claude", "codex"):
        machine.program(name, f"#!/bin/sh\ntouch {machine.stage}/{name}\n")
    machine.env |= dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY"), "made-up-key")
    switch = {"CLAUDE_CODE_USE_BEDROCK": "1"}
    if place == "the environment":
        machine.env |= switch
    else:
        machine.write({place: json.dumps({"env": switch})})
    done = machine.run()
    assert (done.code, "CLAUDE_CODE_USE_BEDROCK" in done.json["error"]) == (2, True)
