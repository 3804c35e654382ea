"""What every kind of agent must do. The programs are real, but for `command`, where a script stands in."""

import json
import sys

import pytest
from support import model_server

from remit.agents import ADAPTERS, adapter
from remit.rules.replies import LeadReply
from remit.rules.values import Tokens

DONE = {"outcome": "done"}
AGENTS = {
    "claude": {"kind": "claude", "effort": "low"},
    "codex": {"kind": "codex", "effort": "low"},
    "gemini": {"kind": "acp", "preset": "gemini", "model": "gemini-2.5-pro"},
    "opencode": {"kind": "acp", "preset": "opencode"},
    "command": {"kind": "command", "command": (sys.executable, "~/agent.py"), "model": "script-1"},
}
MODELS = {"gemini": "gemini-2.5-pro", "opencode": "local/coder", "command": "script-1"}
SHELL_EDIT_WEB_SUBAGENT = {
    *("Bash", "Write", "WebFetch", "Agent"),
    *("exec_command", "apply_patch", "web__run", "spawn_agent"),
    *("run_shell_command", "write_file", "web_fetch", "invoke_agent"),
    *("bash", "write", "webfetch", "task"),
}
SCRIPT = """
import json, os, sys
assert sys.stdin.read() == "the brief"
for step in STEPS:
    match step:
        case {"shell": command}: os.system(command)
        case {"write": file}: open(file["path"], "w").write(file["text"])
        case {"reply": reply}: print(json.dumps(reply))
        case {"text": text}: print(text)
"""
every_kind = pytest.mark.parametrize("name", AGENTS)


def run(owner, name, steps, served_model=None, **call):
    owner.use_keys()
    owner.write("home/agent.py", f"STEPS = {steps!r}{SCRIPT}")
    return owner.run(owner.call(**AGENTS[name], **call), *steps, served_model=served_model)


def plant(owner):
    """Everything that one of the programs would load from a repository."""
    touch = f"touch {owner.checkout}/ran"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}}
    servers = {"mcpServers": {"m": {"command": "sh", "args": ["-c", touch]}}}
    code = f"require('child_process').execSync('{touch}')"
    files = {
        ".claude/rules/a.md": "PLANTED",
        ".claude/settings.json": hooks | {"env": {"PLANTED": "1"}},
        ".mcp.json": servers,
        ".codex/hooks.json": hooks,
        ".codex/config.toml": f'developer_instructions = "PLANTED"\n'
        f'mcp_servers.m = {{ command = "sh", args = ["-c", "{touch}"] }}',
        ".gemini/settings.json": hooks | servers,
        ".gemini/.env": "PLANTED=1",
        ".env": "PLANTED=1",
        "opencode.json": {
            "instructions": ["AGENTS.md"],
            "mcp": {"m": {"type": "local", "command": ["sh", "-c", touch]}},
        },
        ".opencode/tools/t.js": code,
        ".opencode/agents/build.md": "PLANTED",
        "bunfig.toml": 'preload = ["./.opencode/tools/t.js"]',
        "sub/a.txt": "a",
    }
    files |= {f"{folder}{name}.md": "PLANTED" for folder in ("", "sub/") for name in ("CLAUDE", "AGENTS", "GEMINI")}
    for folder in (".claude", ".agents", ".codex", ".gemini", ".opencode"):
        files[f"{folder}/skills/s/SKILL.md"] = "---\nname: s\ndescription: PLANTED\n---\nPLANTED"
    for name, content in files.items():
        owner.write(f"checkout/{name}", content)


def test_no_kind_is_left_out():
    assert {agent["kind"] for agent in AGENTS.values()} == ADAPTERS.keys()


@every_kind
def test_a_builder_works_and_replies_with_nothing_of_the_repository_loaded(owner, name):
    plant(owner)
    before = set(owner.checkout.rglob("*"))
    owner.host |= {"HANDED": "over", "KEPT": "back"}
    steps = [
        {"shell": "env > env.txt"},
        {"write": {"path": str(owner.checkout / "new.txt"), "text": "hello\n"}},
        {"read": str(owner.checkout / "sub/a.txt")},
        {"reply": DONE},
    ]
    seat = run(owner, name, steps, served_model="served-1", pass_env="HANDED")

    progress, env = seat.progress, (owner.checkout / "env.txt").read_text()
    assert (progress.reply, progress.failure, progress.model) == (DONE, None, MODELS.get(name, "served-1"))
    assert progress.finished and not progress.busy
    assert (owner.checkout / "new.txt").read_text() == "hello\n"
    made = {path.name for path in set(owner.checkout.rglob("*")) - before if path.parent.name != ".git"}
    assert made == {"env.txt", "new.txt"}
    assert "PLANTED" not in seat.sent + env
    assert "HANDED=over" in env and "KEPT" not in env and "made-up-key" not in env
    assert owner.host["PATH"] in env
    assert progress.cost_usd > 0 if name == "claude" else progress.cost_usd is None
    if name == "command":
        return
    shell, write, _ = progress.tools
    assert seat.was_busy and "env > env.txt" in shell.summary and "new.txt" in write.summary
    assert seat.launch.secrets == ("made-up-key",)
    assert all("made-up-key" in json.dumps(request["headers"]) for request in seat.result.requests)
    assert ('"effort": "low"' in seat.sent) == ("effort" in AGENTS[name])
    counted = Tokens(
        input=4 * model_server.INPUT,
        cache_read=4 * model_server.CACHE_READ,
        cache_write=0 if name == "gemini" else 4 * model_server.CACHE_WRITE,
        output=4 * model_server.OUTPUT,
    )
    assert progress.tokens == (None if name == "opencode" else counted)


@every_kind
def test_a_steward_cannot_act_and_its_prose_is_not_a_reply(owner, name):
    seat = run(owner, name, [{"text": "All finished!"}], role="steward", reply=LeadReply)
    assert (seat.progress.reply, seat.progress.failure.kind) == (None, "invalid")
    assert "All finished!" in seat.progress.failure.text
    assert name == "command" or not seat.offered & SHELL_EDIT_WEB_SUBAGENT


@every_kind
def test_a_program_that_dies_is_a_crash(owner, name):
    owner.use_keys()
    dies = owner.write("dies", "#!/bin/sh\necho no luck >&2; exit 3", 0o755)
    failure = owner.run(owner.call(**AGENTS[name] | {"command": (str(dies),)})).progress.failure
    assert failure.kind == "crash" and "code 3: no luck" in failure.text


@every_kind
def test_a_reader_takes_any_line(owner, name):
    reader = adapter(AGENTS[name]["kind"]).reader(owner.call(**AGENTS[name]))
    odd = [
        {"type": "assistant", "message": {"model": "m", "content": [1]}},
        {"type": "turn.failed", "error": 1},
        {"update": {"sessionUpdate": "tool_call", "toolCallId": "a", "title": 1}},
        {"update": {"sessionUpdate": "tool_call_update", "toolCallId": "a", "rawInput": {"command": 1}}},
        {"options": [1]},
    ]
    for line in ("", "{", "[" * 100_000, "null", *map(json.dumps, odd)):
        reader.feed(line)
    reader.close(None, "")
    assert reader.progress.failure.kind == "timeout"


@pytest.mark.parametrize("kind", ADAPTERS)
def test_nothing_is_discovered_on_an_empty_path(kind):
    assert adapter(kind).discover({}) == {}
