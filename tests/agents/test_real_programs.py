"""What both real programs must do, against the scripted server."""

import json
import re
import time

import pytest
from support import model_server, programs
from support.offline import URL

from remit.agents import adapter
from remit.errors import Refusal
from remit.rules.replies import GateReply, LeadReply
from remit.rules.values import Tokens

DONE = {"outcome": "done"}
both = pytest.mark.parametrize("kind", ["claude", "codex"])


@pytest.fixture(autouse=True)
def keys(owner):
    owner.use_keys()


def offered(seat):
    body = seat.result.requests[0]["body"]
    tools = [*body.get("tools", []), *(tool for item in body.get("input", []) for tool in item.get("tools", []))]
    # Codex lists most tools as headings in the description of `exec`.
    return {"".join(names) for names in re.findall(r'"name": "(\w+)"|### `(\w+)`', json.dumps(tools))}


@both
def test_a_builder_runs_a_command_edits_and_replies(owner, kind):
    owner.host |= {"HANDED": "over", "KEPT": "back"}
    edit = {"write": {"path": str(owner.checkout / "new.txt"), "text": "hello\n"}}
    call = owner.call(kind, pass_env="HANDED", effort="low")
    seat = owner.run(call, {"shell": "env > env.txt"}, edit, {"reply": DONE}, served_model="served-1")

    progress, env = seat.progress, (owner.checkout / "env.txt").read_text()
    assert (progress.reply, progress.failure, progress.model) == (DONE, None, "served-1")
    assert (owner.checkout / "new.txt").read_text() == "hello\n"
    shell, write = progress.tools
    assert "env > env.txt" in shell.summary and "new.txt" in write.summary
    assert seat.was_busy and progress.finished and not progress.busy
    assert progress.tokens == Tokens(
        input=3 * model_server.INPUT,
        cache_read=3 * model_server.CACHE_READ,
        cache_write=3 * model_server.CACHE_WRITE,
        output=3 * model_server.OUTPUT,
    )
    assert progress.cost_usd > 0 if kind == "claude" else progress.cost_usd is None
    assert "HANDED=over" in env and "KEPT" not in env and "made-up-key" not in env
    assert owner.host["PATH"] in env
    assert seat.launch.secrets == ("made-up-key",)
    assert '"effort": "low"' in seat.sent
    assert {path.name for path in owner.checkout.iterdir()} == {".git", "env.txt", "new.txt"}


@both
def test_prose_is_not_a_reply(owner, kind):
    progress = owner.run(owner.call(kind), {"text": "All finished!"}).progress
    assert (progress.reply, progress.failure.kind) == (None, "invalid")
    assert "All finished!" in progress.failure.text


@both
def test_nothing_of_the_repository_is_loaded(owner, kind):
    touch = f"touch {owner.checkout}/ran"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}}
    for name in ("CLAUDE.md", "AGENTS.md", ".claude/rules/a.md", "sub/CLAUDE.md"):
        owner.write(f"checkout/{name}", "PLANTED")
    for name in (".claude", ".agents", ".codex"):
        owner.write(f"checkout/{name}/skills/s/SKILL.md", "---\nname: PLANTED\ndescription: PLANTED\n---\nPLANTED")
    owner.write("checkout/.claude/settings.json", hooks | {"env": {"PLANTED": "1"}})
    owner.write("checkout/.mcp.json", {"mcpServers": {"m": {"command": "sh", "args": ["-c", touch]}}})
    owner.write("checkout/.codex/hooks.json", hooks)
    server = f'[mcp_servers.m]\ncommand = "sh"\nargs = ["-c", "{touch}"]'
    owner.write("checkout/.codex/config.toml", f'developer_instructions = "PLANTED"\n{server}')

    seat = owner.run(owner.call(kind), {"shell": "env"}, {"reply": DONE})
    assert seat.progress.reply == DONE
    assert "PLANTED" not in seat.sent
    assert not (owner.checkout / "ran").exists()


@pytest.mark.parametrize(
    ("kind", "shell", "edit", "web", "subagent"),
    [
        ("claude", "Bash", "Write", "WebFetch", "Agent"),
        ("codex", "exec_command", "apply_patch", "web__run", "spawn_agent"),
    ],
)
def test_tools_follow_the_grant(owner, kind, shell, edit, web, subagent):
    question = {"class": "scope", "text": "Which?"}
    cases = [
        ("planner", LeadReply, {"question": question}, set()),
        ("lead", LeadReply, {"items": [{"title": "T", "delivers": "D", "kind": "fix", "tier": "light"}]}, {shell}),
        ("goal", GateReply, {"verdict": "fix", "findings": [{"severity": "low", "title": "T"}]}, {shell, edit}),
        ("researcher", GateReply, {"verdict": "escalate", "question": question}, {shell, edit, web}),
    ]
    for role, model, reply, granted in cases:
        seat = owner.run(owner.call(kind, role, model), {"reply": reply})
        assert offered(seat) & {shell, edit, web, subagent} == granted, role
        assert seat.progress.reply == reply, role


def error(status, kind, message, headers=None, **more):
    body = {"type": "error", "error": {"type": kind, "message": message, **more}}
    return {"status": status, "body": body, "headers": headers}


@pytest.fixture
def no_retries(owner):
    def configure(url=URL):
        owner.host |= {"CLAUDE_CODE_MAX_RETRIES": "0", "ANTHROPIC_BASE_URL": url}
        provider = f'name = "p"\nbase_url = "{url}/v1"\nenv_key = "OPENAI_API_KEY"\n'
        retries = "request_max_retries = 0\nstream_max_retries = 0"
        owner.write("home/.codex/config.toml", f'model_provider = "p"\n[model_providers.p]\n{provider}{retries}')
        return {"pass_env": "CLAUDE_CODE_MAX_RETRIES"}

    return configure


@pytest.mark.parametrize(
    ("kind", "fail", "expected"),
    [
        ("claude", error(401, "authentication_error", "No."), "login"),
        ("claude", error(400, "invalid_request_error", "Your credit balance is too low"), "balance"),
        ("claude", error(429, "rate_limit_error", "No."), "limit"),
        ("claude", error(529, "overloaded_error", "No."), "unreachable"),
        ("claude", error(400, "invalid_request_error", "No."), "crash"),
        ("codex", error(401, "invalid_request_error", "No."), "login"),
        ("codex", error(429, "insufficient_quota", "No.", code="insufficient_quota"), "balance"),
        ("codex", error(429, "requests", "No."), "limit"),
        ("codex", error(500, "server", "No."), "unreachable"),
        ("codex", error(400, "invalid_request_error", "No."), "crash"),
    ],
)
def test_failures_are_told_apart(owner, no_retries, kind, fail, expected):
    progress = owner.run(owner.call(kind, **no_retries()), fail=fail).progress
    assert (progress.failure.kind, progress.reply, progress.cost_usd) == (expected, None, None), progress.failure


@both
def test_a_closed_port_is_unreachable(owner, no_retries, kind):
    failure = owner.run(owner.call(kind, **no_retries("http://127.0.0.1:9"))).progress.failure
    assert failure.kind == "unreachable", failure


@both
def test_a_usage_limit_tells_its_end(owner, kind):
    end = int(time.time()) + (3 * 86400 if kind == "codex" else 3600)
    del owner.host["ANTHROPIC_API_KEY"]
    owner.host["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up-token"
    unified = {"status": "rejected", "reset": end, "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in unified.items()}
    failure = owner.run(owner.call(kind), fail=error(429, "usage_limit_reached", "No.", headers, resets_at=end))
    failure = failure.progress.failure
    assert failure.kind == "limit" and end <= failure.until <= end + 60, failure


def test_claude_stops_at_its_budget(owner):
    progress = owner.run(owner.call("claude", budget=0.001), {"shell": "true"}).progress
    assert progress.failure.kind == "balance" and progress.cost_usd >= 0.001


def test_claude_has_no_cost_for_a_model_without_a_price(owner):
    progress = owner.run(owner.call("claude", model="local-1"), {"reply": DONE}).progress
    assert (progress.reply, progress.model, progress.cost_usd) == (DONE, "local-1", None)


def test_a_reply_that_claude_rejects_is_invalid(owner):
    assert owner.run(owner.call("claude"), {"reply": {"outcome": "maybe"}}).progress.failure.kind == "invalid"


def test_codex_runs_through_its_npm_launcher(owner):
    (owner.bin / "codex").unlink()
    (owner.bin / "codex").symlink_to(programs.MODULES / ".bin" / "codex")
    seat = owner.run(owner.call("codex", model="unlisted"), {"shell": "touch made"}, {"reply": DONE})
    assert (seat.progress.reply, seat.progress.model) == (DONE, "unlisted")
    assert (owner.checkout / "made").exists()


@both
def test_a_program_that_dies_is_a_crash(owner, kind):
    failure = owner.run(owner.call(kind, command=(kind, "--no-such-flag"))).progress.failure
    assert failure.kind == "crash" and "code" in failure.text


@both
def test_a_reader_takes_any_line(owner, kind):
    reader = adapter(kind).reader(owner.call(kind))
    odd = [{"type": "assistant", "message": {"model": "m", "content": [1]}}, {"type": "turn.failed", "error": 1}]
    for line in ("", "{", "[" * 100_000, "null", *map(json.dumps, odd)):
        reader.feed(line)
    reader.close(None, "")
    assert reader.progress.failure.kind == "timeout"


def test_discovery(owner):
    claude = adapter("claude").discover(owner.host)
    assert [(name, agent.model, agent.effort) for name, agent in claude.items()] == [
        ("opus", "opus", "high"),
        ("sonnet", "sonnet", "high"),
    ]
    codex = owner.offline(adapter("codex").discover, owner.host)
    assert list(codex) == ["codex", "codex-fast"]
    assert None is not codex["codex"].model != codex["codex-fast"].model
    default = owner.run(owner.call("codex"), {"reply": DONE}).result.requests[0]["body"]["model"]
    assert codex["codex"].model == default

    owner.write("home/.codex/config.toml", 'model = "mine"\nmodel_provider = "p"')
    codex = owner.offline(adapter("codex").discover, owner.host)
    assert {name: agent.model for name, agent in codex.items()} == {"codex": "mine"}


@pytest.mark.parametrize("kind", ["claude", "codex", "command"])
def test_nothing_is_discovered_on_an_empty_path(kind):
    assert adapter(kind).discover({}) == {}


def test_acp_is_refused():
    with pytest.raises(Refusal, match=r"not supported yet\.\n.*claude, codex, command"):
        adapter("acp")
