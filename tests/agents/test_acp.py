import json
import sys

import pytest

from remit.agents import acp
from remit.errors import Refusal
from remit.rules.settings import Agent
from remit.rules.values import Tokens

CONFIG, AUTH = "home/.config/opencode/opencode.jsonc", "home/.local/share/opencode/auth.json"

AGENT = """
import json, sys
def send(**message): print(json.dumps(message), flush=True)
def ask(method, **params):
    send(id=0, method=method, params=params)
    return json.loads(input())
def update(**update): send(method="session/update", params={"update": update})
def say(text): update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": text})
option = {"id": "m", "category": "model", "currentValue": "first"}
print("a banner")
for line in sys.stdin:
    request = json.loads(line)
    result = {"protocolVersion": int(sys.argv[1]), "sessionId": "s", "configOptions": [option]}
    if request["method"] == "session/set_config_option":
        option["currentValue"] = request["params"]["value"]
    if request["method"] == "session/prompt":
        say('{"outcome": "blocked",')
        answers = {"file": ask("fs/read_text_file", path="/etc/passwd")["error"]["code"]}
        choices = [{"kind": kind, "optionId": kind} for kind in ("allow_always", "allow_once", "reject_once")]
        for kind in ("execute", "edit", "fetch"):
            update(sessionUpdate="tool_call", toolCallId=kind, kind=kind, title=kind)
            answer = ask("session/request_permission", toolCall={"toolCallId": kind}, options=choices)
            answers[kind] = answer["result"]["outcome"]["optionId"]
        for piece in f"Here:\\n```json\\n{json.dumps(answers)}\\n```": say(piece)
        update(sessionUpdate="usage_update", cost={"amount": 0.25, "currency": "USD"})
        usage = {"inputTokens": 5, "cachedReadTokens": 70, "outputTokens": 2, "totalTokens": 77}
        result = {"stopReason": sys.argv[2], "usage": usage}
    send(id=request["id"], result=result)
"""


def scripted(owner, version="1", stop="end_turn", **agent):
    """A script stands in for an agent that has no preset."""
    command = (sys.executable, str(owner.write("agent.py", AGENT)), version, stop)
    return owner.run(owner.call("acp", "lead", command=command, **agent)).progress


def test_any_command_gets_its_model_and_only_the_permissions_of_its_role(owner):
    progress = scripted(owner, model="second")
    assert progress.reply == {"file": -32601, "execute": "allow_once", "edit": "reject_once", "fetch": "reject_once"}
    assert [tool.name for tool in progress.tools] == ["execute", "edit", "fetch"]
    assert (progress.model, progress.cost_usd) == ("second", 0.25)
    assert progress.tokens == Tokens(input=5, cache_read=70, output=2)


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        ({"version": "2"}, "setup", "version 2"),
        ({"effort": "high"}, "setup", "cannot be set to high"),
        ({"stop": "max_tokens"}, "invalid", "max_tokens"),
    ],
)
def test_an_agent_that_cannot_serve_says_why(owner, change, kind, words):
    failure = scripted(owner, **change).failure
    assert failure.kind == kind and words in failure.text


@pytest.mark.parametrize("agent", [{"preset": "gemini", "model": "gemini-2.5-pro"}, {"preset": "opencode"}])
def test_a_refused_key_is_a_login_failure(owner, agent):
    owner.use_keys()
    fail = {"status": 401, "body": {"error": {"code": 401, "message": "Incorrect API key provided."}}}
    failure = owner.run(owner.call("acp", **agent), fail=fail).progress.failure
    assert failure.kind == "login", failure


@pytest.mark.parametrize(
    ("agent", "files", "message"),
    [
        ({}, {}, "no program.\n.*gemini, opencode"),
        ({"preset": "gemini"}, {}, "Set GEMINI_API_KEY"),
        ({"preset": "opencode"}, {}, "provider/name"),
        ({"preset": "opencode", "model": "p/m"}, {}, "opencode auth login"),
        ({"preset": "opencode", "model": "p/m"}, {AUTH: {"p": {"type": "oauth"}}}, "account.*\nSet P_API_KEY"),
        ({"preset": "opencode", "model": "p/m"}, {CONFIG: {"provider": {"p": {"name": "{env:N}"}}}}, "Set N"),
    ],
)
def test_a_refusal_names_the_fix(owner, agent, files, message):
    for name, content in files.items():
        owner.write(name, content)
    with pytest.raises(Refusal, match=message):
        acp.login(Agent(kind="acp", **agent), owner.host)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".opencode/plugins/p.js", ""),
        (".opencode/plugin/.p.ts", ""),
        ("opencode.json", '{"plugin": ["./p.js"]}'),
        (".opencode/opencode.jsonc", '{"pl\\u0075gins": ["./p.js"]}'),
    ],
)
def test_opencode_does_not_start_beside_a_plugin_of_the_repository(owner, name, text):
    owner.use_keys()
    owner.write(f"checkout/{name}", text)
    seat = owner.run(owner.call("acp", preset="opencode"), {"reply": {}})
    assert (seat.progress.failure.kind, seat.result.requests) == ("setup", [])
    assert name in seat.progress.failure.text


def test_gemini_takes_a_saved_key_to_the_server_saved_beside_it(owner):
    owner.write("home/.gemini/.env", 'export GEMINI_API_KEY="saved" # mine\nGOOGLE_GEMINI_BASE_URL=http://a\nOTHER=1')
    launch = acp.launch(owner.call("acp", preset="gemini"))
    assert (launch.secrets, launch.env["GOOGLE_GEMINI_BASE_URL"]) == (("saved",), "http://a")
    assert "OTHER" not in launch.env


def test_opencode_gets_only_the_provider_of_its_model(owner):
    owner.write("home/url", "http://127.0.0.1/*/\n")
    providers = '{"p": {"options": {"baseURL": "{file:~/url}", "a": "//, }"}}, "q": {}, /* more */ }'
    owner.write(CONFIG, f'// Mine\n{{"model": "p/m", "mcp": {{}}, "provider": {providers},\n}}')
    owner.write(AUTH, {name: {"type": "api", "key": f"key-of-{name}"} for name in "pq"})
    call = owner.call("acp", preset="opencode")
    assert "key-of-p" in acp.launch(call).secrets
    config, auth = (json.loads((call.folder / f"opencode/{name}.json").read_text()) for name in ("opencode", "auth"))
    assert config["provider"] == {"p": {"options": {"baseURL": "http://127.0.0.1/*/", "a": "//, }"}}}
    assert "mcp" not in config and auth == {"p": {"type": "api", "key": "key-of-p"}}
