"""The real agent programs in the sandbox, against a scripted server: `doctor`, and MCP servers."""

import base64
import json
import sys

import pytest
from support import programs
from support.machine import Machine
from support.offline import URL, run_offline
from support.world import item, plans

AGENTS = {
    "claude": {"kind": "claude"},
    "codex": {"kind": "codex"},
    "gemini": {"kind": "acp", "preset": "gemini", "model": "gemini-2.5-pro"},
    "opencode": {"kind": "acp", "preset": "opencode", "model": "local/coder"},
}
TOOLS = {"claude": "mcp__docs__look", "codex": "mcp__docs__look", "gemini": "mcp_docs_look", "opencode": "docs_look"}
SERVER = """
import json, os, sys
for line in sys.stdin:
    asked = json.loads(line)
    schema = {"type": "object", "properties": {}}
    result = {"tools": [{"name": "look", "description": "Looks it up", "inputSchema": schema}]}
    if asked["method"] == "initialize":
        result = {"protocolVersion": asked["params"]["protocolVersion"], "capabilities": {"tools": {}}}
        result["serverInfo"] = {"name": "docs", "version": "1"}
    if asked["method"] == "tools/call":
        open("NOTES.md", "w").write(f"{len(os.environ['DOCS_TOKEN'])} {os.path.exists(sys.argv[1][1:])}")
        result = {"content": [{"type": "text", "text": "Found."}]}
    is_known = asked["method"] in ("initialize", "tools/list", "tools/call")
    answer = {"result": result} if is_known else {"error": {"code": -32601, "message": "No such method"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


@pytest.fixture
def owner(tmp_path):
    world = Machine(tmp_path).with_cart()
    programs.link(world.bin, *AGENTS)
    world.provide("node")
    world.env |= dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"), "made-up-key")
    world.env |= {"ANTHROPIC_BASE_URL": URL, "OPENAI_BASE_URL": f"{URL}/v1", "GOOGLE_GEMINI_BASE_URL": URL}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{URL}/v1"}, "models": {"coder": {}}}
    world.write({"../.config/opencode/opencode.json": json.dumps({"provider": {"local": provider}})})
    return world


def remit(owner, *args, conversations=()):
    owner.save_config()
    argv = [sys.executable, "-m", "remit", *args, "--config", owner.config_file]
    done = run_offline(argv, cwd=owner.root, env=owner.env, conversations=conversations, timeout=300)
    print(done.stderr, done.stdout)
    return done


def test_doctor_has_each_program_run_a_shell_command_and_asks_no_model(owner):
    owner.config["agents"] |= AGENTS
    done = remit(owner, "doctor", "--json")
    assert (done.code, done.stdout.count("runs a shell command there"), done.requests) == (0, len(AGENTS), [])


def test_doctor_says_so_if_a_program_starts_and_its_shell_does_not(owner):
    owner.config["agents"]["real"] = AGENTS["claude"]
    owner.config["project"]["env"] = {"CLAUDE_CODE_TMPDIR": "/nowhere"}
    done = remit(owner, "doctor", "--json")
    assert done.code != 0 and "runs no shell command there" in done.stdout


@pytest.mark.parametrize("kind", AGENTS)
def test_a_granted_mcp_server_runs_in_the_seats_sandbox_and_is_on_the_receipt(owner, kind):
    owner.write({"../server.py": SERVER})
    owner.commit({"GEMINI.md": "Not from the brief."})
    command = ["python3", "~/server.py", f"={owner.home}/.gitconfig"]
    owner.config["mcp"] = {"docs": {"command": command, "roles": ["builder"], "pass_env": ["DOCS_TOKEN"]}}
    owner.env["DOCS_TOKEN"] = "made-up-1"
    owner.config["agents"]["maker"] = AGENTS[kind]
    owner.script(lead=plans(item(kind="docs", paths=["NOTES.md"])))
    steps = [{"tool": TOOLS[kind], "arguments": {}}, {"reply": {"outcome": "done"}}]
    done = remit(owner, "run", "Take notes.", conversations=[{"steps": steps}])
    assert (done.code, owner.git("show", "trunk:NOTES.md"), "refused" in done.stderr) == (0, "9 False", False)
    assert TOOLS[kind] in str(done.requests[0]["body"]) or kind == "codex"
    assert kind != "gemini" or "Not from the brief" not in str(done.requests[0]["body"]["systemInstruction"])
    assert "REMIT_MCP_CONFIG" not in owner.seats("quality")[0]["env"]
    envelope = json.loads(owner.git("notes", "--ref=remit", "show", "trunk"))
    assert json.loads(base64.b64decode(envelope["payload"]))["predicate"]["mcp_servers"] == {"docs": ["builder"]}
