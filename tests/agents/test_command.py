import json
import sys
import time

import pytest

from remit.agents import command
from remit.agents.last_object import MAX_CHARACTERS
from remit.errors import Refusal
from remit.rules.replies import BuilderReply, LeadReply
from remit.rules.settings import Agent
from remit.rules.values import Tokens

REPLY = {"outcome": "done", "summary": 'a } and a "{"', "question": {"text": "inner"}}
TEXT = json.dumps(REPLY)


@pytest.fixture
def read(owner):
    def read(output, code=0, reply=BuilderReply):
        reader = command.reader(owner.call("command", reply=reply, command=("true",), model="script-1"))
        for line in output.splitlines(keepends=True):
            reader.feed(line)
        reader.close(code, "why")
        return reader.progress

    return read


@pytest.mark.parametrize(
    "output",
    [
        TEXT,
        json.dumps(REPLY, indent=2),
        f"Use {{x}} or }} and {{ then\n{TEXT}",
        f"[INFO] main() {{\n{TEXT}",
        f'a stray {{"\n{TEXT}',
        f'the shape is {{"outcome": ...}}. Mine: {TEXT}',
        f'{{"outcome": "blocked"}}{TEXT}',
        f"```json\n{TEXT}\n```\nThat is {{all}}, {{}} [1] {{",
        f'{TEXT}\n[{{"outcome": "blocked"}}]',
    ],
)
def test_the_last_top_level_object_is_the_reply(read, output):
    progress = read(output)
    assert (progress.reply, progress.failure, progress.model) == (REPLY, None, "script-1")


@pytest.mark.parametrize(
    "output",
    [
        "",
        "only prose",
        f"[{TEXT}]",
        f"[\n{TEXT},",
        f'{{"a": oops, "b": {TEXT}}}',
        f'{{"a": "one\ntwo", "b": [{TEXT}, {TEXT}]}}',
        f'{TEXT}\n{{"outcome": "blo',
        f'{TEXT}\n{{"outcome": "blocked",',
    ],
)
def test_anything_else_is_invalid(read, output):
    progress = read(output)
    assert (progress.reply, progress.failure.kind, progress.finished) == (None, "invalid", False)


@pytest.mark.parametrize("indent", [None, 2])
def test_no_truncation_lets_an_inner_object_pass(read, indent):
    text = json.dumps({"a": [REPLY, REPLY], "b": REPLY, "c": True, "d": "{}"}, indent=indent)
    assert [end for end in range(len(text)) if read(text[:end]).reply is not None] == []


@pytest.mark.parametrize("junk", ["{", "[", '{"a":', '{"', "{ \n"])
def test_junk_takes_linear_time(read, junk):
    start = time.process_time()
    read(junk * 50_000)
    assert time.process_time() - start < 5


def test_an_endless_object_is_not_kept(read):
    assert read(json.dumps({"outcome": "done", "summary": "x" * MAX_CHARACTERS})).failure.kind == "invalid"


def test_the_exit_code_decides(read):
    crashed = read(TEXT, code=3)
    assert (crashed.reply, crashed.failure.kind) == (None, "crash") and "code 3: why" in crashed.failure.text
    assert read(TEXT, code=None).reply == REPLY
    assert read('{"log": "working"}', code=None).failure.kind == "timeout"


def test_only_output_that_ends_in_a_reply_is_finished(read):
    assert read(TEXT + "\n\n").finished
    assert not read(TEXT + "\nmore").finished
    assert not read('{"summary": "no outcome"}').finished
    assert read('{"items": []}', reply=LeadReply).finished
    assert not read('{"summary": "no items"}', reply=LeadReply).finished


@pytest.mark.parametrize(
    ("usage", "cost", "tokens"),
    [
        ({"cost_usd": 0.5, "input_tokens": 7, "output_tokens": 2}, 0.5, Tokens(input=7, output=2)),
        ({"cost_usd": 0}, 0, None),
        ({"cost_usd": -1, "input_tokens": True, "output_tokens": "2"}, None, None),
        ({"cost_usd": float("nan"), "input_tokens": 10**400}, None, None),
        ("much", None, None),
    ],
)
def test_usage(read, usage, cost, tokens):
    progress = read(json.dumps(REPLY | {"usage": usage}))
    assert (progress.reply, progress.cost_usd, progress.tokens) == (REPLY, cost, tokens)


def test_a_script_in_the_home_runs_with_a_virtual_environment(owner):
    script = "import json, pydantic, sys; print(json.dumps({'outcome': 'done', 'summary': sys.stdin.read()}))"
    owner.write("home/agent.py", script)
    seat = owner.run(owner.call("command", command=(sys.executable, "~/agent.py", str(owner.home), "x" * 5000)))
    assert seat.progress.reply == {"outcome": "done", "summary": "the brief"}
    assert owner.home not in seat.launch.read


def test_a_linked_script_runs_with_its_interpreter(owner):
    target = owner.write("elsewhere/agent", f"#!{sys.executable}\nprint({TEXT!r})", 0o755)
    (owner.bin / "agent").symlink_to(target)
    assert owner.run(owner.call("command", command=("agent",))).progress.reply == REPLY


@pytest.mark.parametrize("name", ["no-such-program", "/no/such/program", "bin/claude"])
def test_a_missing_or_relative_program_is_refused(owner, monkeypatch, name):
    monkeypatch.chdir(owner.root)
    with pytest.raises(Refusal, match="not found"):
        command.login(Agent(kind="command", command=(name,)), owner.host)
