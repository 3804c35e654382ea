import json
import re

import pytest
from support.world import item

from remit.charter import files, texts
from remit.charter.standards import standards_for
from remit.errors import Refusal
from remit.rules.settings import Settings
from remit.rules.values import ROLES

EVERY_KEY = """
owner = "owner@example.org"
[project]
test = "python -m pytest -q"
lint = ["ruff check"]
setup = "uv sync"
copy = [".env"]
env = { DJANGO_DEBUG = "1", WORKERS = 2 }
[agents.opus]
kind = "claude"
model = "opus"
effort = "high"
pass_env = ["ANTHROPIC_BASE_URL"]
[agents.script]
kind = "command"
command = ["python3", "/abs/agent.py"]
[agents.other]
kind = "acp"
[roles]
default = "opus"
quality = { light = "script", full = "opus" }
[limits]
seats = 4
checks = 2
seat_seconds = 2700
idle_seconds = 600
mutant_seconds = 0
budget_usd = 20
[sandbox]
kind = "srt"
read = []
write = []
check_network = false
"""


def test_every_key_parses_and_survives_the_ledger(tmp_path):
    (tmp_path / "c.toml").write_bytes(b"\xef\xbb\xbf" + EVERY_KEY.replace("\n", "\r\n").encode())
    settings = files.read_settings(tmp_path, tmp_path / "c.toml")
    assert (settings.project.copied, settings.project.env["WORKERS"]) == ((".env",), "2")
    assert type(settings).model_validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[project]\ntests = 'x'", "project.tests: unknown key. Did you mean test?"),
        ("[project]\nlint = 'ruff\xa0check'", "no-break space"),
        ("[limit]", "Did you mean limits?"),
        ("test = 'x'", "It belongs under [project]."),
        ("[agents.a]\nkind = 'claude'\nmodle = 'x'", "agents.a.modle: unknown key. Did you mean model?"),
        ("[agents.a]\nkind = 'command'", "needs command"),
        ("[agents.a]\nkind = 'command'\ncommand = 'a b'", "agents.a.command: input should be a list"),
        ("[roles]\nqualty = 'a'", "Did you mean quality?"),
        ("[roles]\nquality = { heavy = 'a' }", "'light', 'standard' or 'full'"),
        ("[limits]\nseats = 0", "limits.seats: input should be greater than or equal to 1"),
        ("[project]\ntest = pytest", "line 2"),
    ],
)
def test_a_mistake_is_named_with_its_fix(text, message):
    with pytest.raises(Refusal) as refusal:
        files.parse_settings(text, "config.toml")
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"{", "not valid JSON"),
        (b"[]", "not a plan"),
        (b'```json\n{"items": []}\n```\n', "no items"),
        (json.dumps({"items": [item(accept=["make\xa0test"])]}).encode(), "no-break space"),
        (b'{"items": []}', "no items"),
        (json.dumps({"items": [item(acept=["true"])]}).encode(), "Did you mean accept?"),
        (json.dumps({"items": [item(kind="bug")]}).encode(), "items.1.kind"),
        ('{"items": []}'.encode("utf-16"), "not UTF-8"),
        (b" " * (2**20 + 1), "larger than 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_plan_that_cannot_be_used(tmp_path, content, message):
    (tmp_path / "plan.json").write_bytes(content)
    with pytest.raises(Refusal) as refusal:
        files.read_plan(tmp_path / "plan.json")
    assert message in str(refusal.value)


def test_standards_reach_the_roles_that_they_name():
    standards = (
        "# Standards\n- Note: for all.\n- builder: b\n## Gates\n- g\n### Details\n- [quality] q\n## Other\n- o\n"
    )
    assert standards_for("builder", standards, Settings()).split("\n") == [
        "- Note: for all.",
        "- builder: b",
        "- o",
    ]
    assert standards_for("quality", standards, Settings()).split("\n") == [
        "- Note: for all.",
        "- g",
        "- [quality] q",
        "- o",
    ]


@pytest.mark.parametrize("role", ROLES)
def test_every_role_has_a_charter_of_short_sentences(role):
    charter = texts.charter(role, Settings())
    assert max(len(sentence.split()) for sentence in re.split(r"(?<=[.:?])\s", charter)) <= 35
    assert 300 < len(charter.split()) < 1000
