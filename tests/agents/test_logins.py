import json
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.offline import URL
from support.subscriptions import FILES, claudes_token_server, subscription

from remit.agents import adapter, claude, codex
from remit.agents.events import api_failure
from remit.errors import Refusal
from remit.rules.settings import Agent

DONE = {"outcome": "done"}
both = pytest.mark.parametrize("kind", FILES)


def launched(owner, kind, **agent):
    call = owner.call(kind, **agent)
    launch = adapter(kind).launch(call)
    return launch, tomllib.loads((call.folder / "codex/config.toml").read_text()) if kind == "codex" else None


@both
def test_a_seat_gets_the_subscription_without_its_refresh_token(owner, kind):
    saved, token = subscription(kind, 86400)
    owner.write(f"moved/{FILES[kind]}", saved)
    owner.write("moved/config.toml", f'openai_base_url = "{URL}/v1"')
    owner.host |= dict.fromkeys(("CLAUDE_CONFIG_DIR", "CODEX_HOME"), str(owner.root / "moved"))
    owner.host["ANTHROPIC_BASE_URL"] = URL
    call = owner.call(kind)

    seat = owner.run(call, {"reply": DONE}, when=[])
    assert seat.progress.reply == DONE
    assert seat.result.requests[0]["headers"]["authorization"] == f"Bearer {token}"
    copy = call.folder / kind / FILES[kind]
    assert "ONCE" not in copy.read_text() and copy.stat().st_mode & 0o777 == 0o600
    assert token in seat.launch.secrets
    assert adapter(kind).login(call.agent, owner.host) == "subscription"


@both
def test_seats_that_start_together_renew_a_login_once(owner, kind):
    """A script stands in for the program."""
    file = owner.write(f"home/.{kind}/{FILES[kind]}", subscription(kind, 100)[0])
    saved, token = subscription(kind, 86400)
    fresh, count = owner.write("fresh", saved), owner.root / "count"
    script = owner.write("renew", f"#!/bin/sh\necho >> {count}; sleep 0.2; mv {fresh} {file}", 0o755)
    with ThreadPoolExecutor() as pool:
        launches = list(pool.map(adapter(kind).launch, [owner.call(kind, command=(str(script),)) for _ in range(4)]))
    assert all(token in launch.secrets for launch in launches)
    assert count.read_text() == "\n"


@pytest.mark.parametrize("linked", ["codex", "codex/auth.json"])
def test_a_renewed_login_is_not_written_through_a_link(owner, linked):
    owner.write("home/.codex/auth.json", subscription("codex", 7200)[0])
    call, precious = owner.call("codex"), owner.write("outside/codex/auth.json", "precious")
    launch = codex.launch(call)
    (call.folder / linked).rename(call.folder / "aside")
    (call.folder / linked).symlink_to(owner.root / "outside" / linked)
    saved, token = subscription("codex", 86400)
    owner.write("home/.codex/auth.json", saved)
    launch.tend()
    assert token in launch.secrets
    assert [file.read_text() for file in precious.parent.iterdir()] == ["precious"]


def test_a_renewal_that_fails_is_not_repeated_at_once_and_harms_nothing(owner):
    saved, count = subscription("codex", 7200)[0], owner.root / "count"
    owner.write("home/.codex/auth.json", saved)
    call = owner.call("codex", command=(str(owner.write("renew", f"#!/bin/sh\necho >> {count}", 0o755)),))
    launch, others = codex.launch(call), set(threading.enumerate())
    ended = subscription("codex", -10)[0]
    for content in ("{", ended, ended):
        file = owner.write("home/.codex/auth.json", content)
        launch.tend()
        for thread in set(threading.enumerate()) - others:
            thread.join()
    assert count.read_text() == "\n" and json.loads(file.read_text()) == ended


def test_codex_itself_renews_an_expired_login(owner):
    file = owner.write("home/.codex/auth.json", subscription("codex", -10)[0])
    owner.host["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{URL}/v1/responses"
    token = subscription("codex", 86400)[1]
    answer = {"fail": {"status": 200, "body": {"access_token": token, "refresh_token": "NEXT"}}}
    assert token in owner.offline(codex.launch, owner.call("codex"), conversations=[answer]).secrets
    assert "NEXT" in file.read_text()


@pytest.mark.parametrize("seconds", [-10, 200])
def test_claude_itself_renews_a_login_and_asks_no_model(owner, seconds):
    file = owner.write("home/.claude/.credentials.json", subscription("claude", seconds)[0])
    server = claudes_token_server(owner.home, "the-new-token")
    assert "the-new-token" in owner.offline(claude.launch, owner.call("claude"), conversations=[server]).secrets
    assert (json.loads(file.read_text())["claudeAiOauth"]["refreshToken"], owner.paths_asked) == (
        "NEXT",
        ["/v1/oauth/token"],
    )


def test_on_macos_the_subscription_comes_from_the_keychain(owner, monkeypatch):
    """A script stands in for `security`."""
    saved, token = subscription("claude", 86400)
    asked = '[ "$*" = "find-generic-password -a me -s Claude Code-credentials -w" ]'
    owner.write("bin/security", f"#!/bin/sh\n{asked} && echo '{json.dumps(saved)}'", 0o755)
    owner.host["USER"] = "me"
    monkeypatch.setattr("sys.platform", "darwin")
    call = owner.call("claude")
    assert token in claude.launch(call).secrets
    assert "ONCE" not in (call.folder / "claude/.credentials.json").read_text()


@pytest.mark.parametrize("name", ["MANTLE", "ANTHROPIC_AWS", "SOMETHING_NEW"])
def test_a_provider_switch_never_falls_back_to_a_subscription(owner, name):
    saved, token = subscription("claude", 86400)
    owner.write("home/.claude/.credentials.json", saved)
    owner.write("home/.claude/settings.json", {"env": {f"CLAUDE_CODE_USE_{name}": "1"}})
    with pytest.raises(Refusal, match=f"List CLAUDE_CODE_USE_{name}"):
        claude.launch(owner.call("claude"))
    launch = claude.launch(owner.call("claude", pass_env=(f"CLAUDE_CODE_USE_{name}",)))
    assert (token in launch.secrets, launch.env[f"CLAUDE_CODE_USE_{name}"]) == (False, "1")


@pytest.mark.parametrize("name", ["BEDROCK", "MANTLE", "ANTHROPIC_AWS", "VERTEX", "FOUNDRY"])
def test_on_a_cloud_claude_has_the_owners_saved_login_and_asks_only_for_hosts_that_it_may_reach(owner, name):
    keys = "[{0}]\naws_access_key_id = id-of-{0}\naws_secret_access_key = key-of-{0}\n"
    owner.write("home/.aws/credentials", keys.format("work") + keys.format("private"))
    owner.write("home/.aws/config", "[profile work]\nregion = eu-west-1\n")
    saved = {"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "c"}
    owner.write("home/.config/gcloud/application_default_credentials.json", saved)
    own = {f"CLAUDE_CODE_USE_{name}": "1", "AWS_PROFILE": "work", "CLAUDE_CODE_MAX_RETRIES": "0"}
    own |= {f"ANTHROPIC_{key}": "shop" for key in ("AWS_WORKSPACE_ID", "VERTEX_PROJECT_ID", "FOUNDRY_API_KEY")}
    own |= {"ANTHROPIC_FOUNDRY_RESOURCE": "shop"} if name == "FOUNDRY" else {}
    owner.host |= own
    seat = owner.run(owner.call("claude", pass_env=tuple(own)), {"reply": DONE})
    assert seat.result.tunnels and set(seat.result.tunnels) <= {f"{host.name}:443" for host in seat.launch.provider}
    assert "private" not in str(seat.launch.env)


def test_codex_offers_only_the_models_that_the_account_has(owner):
    models = [{"slug": name, "visibility": "list", "priority": rank} for rank, name in enumerate(("large", "small"))]
    owner.write("home/.codex/models_cache.json", {"models": models})
    assert [agent.model for agent in codex.discover(owner.host).values()] == ["large", "small"]


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("429 Quota exceeded for aiplatform.googleapis.com/online_prediction_requests_per_base_model", "limit"),
        ("Quota exceeded for quota metric 'Generate Content API requests per minute'", "limit"),
        ("Quota exceeded. Check your plan and billing details.", "balance"),
        ("You hit your spend cap set in your workspace. Increase your spend cap to continue.", "balance"),
        ("The 'large' model is not supported when using Codex with a ChatGPT account.", "setup"),
    ],
)
def test_an_errors_words_give_its_kind(said, kind):
    assert api_failure(said).kind == kind


@pytest.mark.parametrize(
    ("kind", "files", "message"),
    [
        ("claude", {}, "not logged in.\nRun: claude auth login"),
        ("claude", {".claude.json": {"oauthAccount": {"accountUuid": "a"}}}, "keychain.*\n.*claude setup-token"),
        ("claude", {".claude/.credentials.json": subscription("claude", -10)[0]}, "expired.*\nRun: claude auth login"),
        ("claude", {".claude/.credentials.json": "{"}, "cannot be read"),
        ("claude", {".claude/settings.json": {"apiKeyHelper": "vault"}}, "apiKeyHelper"),
        ("claude", {".claude/settings.json": {"env": {"CLAUDE_CODE_USE_VERTEX": 1}}}, "Vertex.*\n.*pass_env"),
        ("codex", {}, "not logged in.\nRun: codex login"),
        ("codex", {".codex/config.toml": 'cli_auth_credentials_store = "keyring"'}, "keyring.*\nRun: codex login -c"),
        ("codex", {".codex/auth.json": subscription("codex", -10)[0]}, "expired.*\nRun: codex login"),
        ("codex", {".codex/config.toml": "model ="}, "cannot be read"),
        ("codex", {".codex/config.toml": 'model_provider = "p"\nmodel_providers.p.env_key = "P"'}, "Set P"),
    ],
)
def test_a_refusal_names_the_fix(owner, kind, files, message):
    for name, content in files.items():
        owner.write(f"home/{name}", content)
    with pytest.raises(Refusal, match=message):
        adapter(kind).login(Agent(kind=kind, command=("true",)), owner.host)


def test_claude_takes_a_saved_console_key_to_the_gateway_in_its_settings(owner):
    owner.write("home/.claude.json", {"primaryApiKey": "console-key"})
    owner.write("home/.claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": URL, "OTHER": "1"}})
    seat = owner.run(owner.call("claude"), {"reply": DONE})
    assert seat.result.requests[0]["headers"]["x-api-key"] == "console-key"
    assert "OTHER" not in seat.launch.env


@pytest.mark.parametrize("name", ["ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"])
def test_claude_takes_a_token(owner, name):
    owner.host |= {name: "made-up-token", "ANTHROPIC_BASE_URL": URL}
    seat = owner.run(owner.call("claude"), {"reply": DONE})
    assert seat.result.requests[0]["headers"]["authorization"] == "Bearer made-up-token"


def test_claude_on_a_cloud_gets_no_anthropic_key(owner):
    owner.host |= {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_SECRET_ACCESS_KEY": "aws", "ANTHROPIC_API_KEY": "other"}
    call = owner.call("claude", pass_env=("CLAUDE_CODE_USE_BEDROCK", "AWS_SECRET_ACCESS_KEY"))
    assert claude.login(call.agent, owner.host) == "Bedrock"
    assert claude.launch(call).secrets == ("aws",)


def test_codex_carries_over_only_the_model_and_its_provider(owner):
    owner.host |= {"P": "provider-key", "OPENAI_API_KEY": "other"}
    providers = 'model_providers.p.env_key = "P"\nmodel_providers.q.env_key = "Q"'
    owner.write("home/.codex/config.toml", f'model = "mine"\nmodel_provider = "p"\nnotify = ["x"]\n{providers}')
    launch, config = launched(owner, "codex")
    assert (config["model"], config["model_providers"]) == ("mine", {"p": {"env_key": "P"}})
    assert "notify" not in config and launch.secrets == ("provider-key",)


def test_a_saved_codex_key_does_not_go_to_the_server_of_another_key(owner):
    owner.use_keys()
    owner.write("home/.codex/auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": "saved"})
    launch, config = launched(owner, "codex")
    assert launch.secrets == ("saved",) and "openai_base_url" not in config

    owner.host["CODEX_API_KEY"] = "first"
    launch, config = launched(owner, "codex")
    assert launch.secrets == ("first",) and config["openai_base_url"] == f"{URL}/v1"
