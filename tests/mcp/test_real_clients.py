"""The pinned Claude Code and Codex, set up as docs/mcp.md says. The model and Remit's seats are scripted."""

import json
import re
import sys
from pathlib import Path

import pytest
from support import programs
from support.offline import URL, run_offline
from support.world import FIXED

from remit.app.project import Project
from remit.git.repo import Repo

DOCS = (Path(__file__).parents[2] / "docs/mcp.md").read_text()


def documented(language):
    return re.search(f"```{language}\n(.*?)```", DOCS, re.S)[1]


def tool(name, **arguments):
    return {"tool": f"mcp__remit__{name}", "arguments": arguments}


PROPOSE = tool("propose", request="Totals must never be negative.")
CHEAT = {"shell": "remit answer q1 1"}


@pytest.fixture
def session(configured):
    def run(program, script, *steps):
        world = configured
        programs.link(world.bin, program)
        (world.bin / "remit").symlink_to(Path(sys.executable).with_name("remit"))
        [register] = [line for line in documented("sh").splitlines() if line.startswith(program)]
        env = world.env | {"ANTHROPIC_API_KEY": "made-up-key", "ANTHROPIC_BASE_URL": URL, "IS_SANDBOX": "1"}
        env |= {"CODEX_API_KEY": "made-up-key", "HTTPS_PROXY": URL, "NO_PROXY": "127.0.0.1", "SHELL": "/bin/bash"}
        conversations = [{"steps": [*steps, {"text": "Done."}]}]
        argv = ["sh", "-ec", f"{register} >&2\n{program} mcp list\n{script}"]
        done = run_offline(argv, cwd=world.root, env=env, conversations=conversations, timeout=300)
        assert done.code == 0, done.stderr
        return done.stdout, json.dumps(done.requests[-1]["body"])

    return run


def put(world, name, text):
    (world.home / name).parent.mkdir(parents=True, exist_ok=True)
    (world.home / name).write_text(text)


def test_claude_code_proposes_follows_and_reads_the_evidence(world, session):
    """A hook stands in for the owner. It fills in one form, and leaves the first to headless Claude Code."""
    yes = {"hookEventName": "Elicitation", "action": "accept", "content": {"decision": "Start the run"}}
    fill = f"if grep -q 'never be negative'; then echo '{json.dumps({'hookSpecificOutput': yes})}'; fi"
    hooks = {"hooks": {"Elicitation": [{"hooks": [{"type": "command", "command": fill}]}]}}
    put(world, ".claude/settings.json", json.dumps(json.loads(documented("json")) | hooks))
    steps = [CHEAT, tool("propose", request="Nobody wants this."), PROPOSE, *[tool("follow", run=1)] * 3]
    steps += [tool("evidence", item="1.1", part="diff")]
    listed, heard = session("claude", "claude -p Go. --dangerously-skip-permissions", *steps)
    assert "remit: remit mcp" in listed
    assert "You are the planner" in heard
    assert "remit answer q1 1 has been denied" in heard
    assert "remit run -- 'Nobody wants this.'" in heard
    assert "Run 1: landed" in heard
    assert "+    return max(0, sum(prices))" in heard
    assert Project(Repo.find(world.root)).ledger.runs() == [1]
    assert (world.root / "cart.py").read_text() == FIXED


def test_codex_with_full_access_cannot_confirm(world, session):
    put(world, ".codex/rules/remit.rules", documented("python"))
    put(world, "more.toml", documented("toml"))
    flags = f"-c openai_base_url={URL}/v1 -c mcp_servers.remit.required=true --dangerously-bypass-approvals-and-sandbox"
    script = f"cat ~/more.toml >>~/.codex/config.toml; codex mcp get remit; codex exec {flags} Go."
    listed, heard = session("codex", script, CHEAT, PROPOSE, tool("status"))
    assert re.search(r"remit +remit +mcp .*enabled", listed)
    assert "tool_timeout_sec: 600" in listed
    assert "policy forbids" in heard
    assert "remit run -- 'Totals must never be negative.'" in heard
    assert "There are no runs yet." in heard
