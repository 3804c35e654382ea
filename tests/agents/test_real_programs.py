"""The real Claude Code and Codex against the scripted server, beyond what every kind must do."""

import pytest
from support import programs
from support.offline import URL

from remit.agents import adapter
from remit.rules.replies import GateReply, LeadReply

DONE = {"outcome": "done"}
ADVICE = {"login": "Log in", "balance": "Add credit", "limit": "Wait", "unreachable": "network", "crash": "`model`"}
both = pytest.mark.parametrize("kind", ["claude", "codex"])


@pytest.fixture(autouse=True)
def keys(owner):
    owner.use_keys()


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
        ("lead", LeadReply, {"items": [{"title": "T", "delivers": "D", "kind": "fix", "tier": "light"}]}, {shell}),
        ("goal", GateReply, {"verdict": "fix", "findings": [{"severity": "low", "title": "T"}]}, {shell, edit}),
        ("researcher", GateReply, {"verdict": "escalate", "question": question}, {shell, edit, web}),
    ]
    for role, model, reply, granted in cases:
        seat = owner.run(owner.call(kind, role, model), {"reply": reply})
        assert seat.offered & {shell, edit, web, subagent} == granted, role
        assert seat.progress.reply == reply, role


def error(status, kind, message, **more):
    body = {"type": "error", "error": {"type": kind, "message": message, **more}}
    return {"status": status, "body": body}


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
        ("claude", error(500, "api_error", "No."), "unreachable"),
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
    assert ADVICE[expected] in progress.failure.text


@both
def test_a_closed_port_is_unreachable(owner, no_retries, kind):
    failure = owner.run(owner.call(kind, **no_retries("http://127.0.0.1:9"))).progress.failure
    assert failure.kind == "unreachable" and ADVICE["unreachable"] in failure.text, failure


@both
def test_a_usage_limit_tells_its_end(owner, kind):
    seconds = 3 * 86400 if kind == "codex" else 3600
    del owner.host["ANTHROPIC_API_KEY"]
    owner.host["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up-token"
    seat = owner.run(owner.call(kind), fail={"resets_in": seconds})
    failure, end = seat.progress.failure, int(seat.result.requests[0]["at"]) + seconds
    assert failure.kind == "limit" and end <= failure.until <= end + 61, failure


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
