import json
import re

import pytest
from support import programs
from support.offline import URL, run_offline

from remit.app.upkeep.agent_files import CURSOR, build
from remit.charter import block, files, limits, outside, texts
from remit.errors import Refusal
from remit.git.repo import Repo
from remit.rules.values import ROLES

BUILDER = ".claude/agents/remit-builder.md"
LONG = " ".join(["word"] * 18) + "\n" + " ".join(["word"] * 18) + "."


def built(world):
    return build(world.root, None, check=False)


def problems(world):
    before = snapshot(world)
    found = build(world.root, None, check=True).problems
    assert snapshot(world) == before
    return list(map(str, found))


def snapshot(world):
    return {path: path.read_bytes() for path in world.home.rglob("*") if path.is_file() and ".git" not in path.parts}


def text(world, name):
    return (world.root / name).read_text()


def test_a_build_is_complete_and_repeating_it_changes_nothing(world):
    assert len(problems(world)) == len(ROLES) + 3
    agents = {f".claude/agents/remit-{role}.md" for role in ROLES}
    assert set(built(world).written) == {*agents, "AGENTS.md", "CLAUDE.md", CURSOR}
    assert (built(world).written, problems(world)) == ((), [])
    assert re.match(r"---\n.*\nalwaysApply: true\n---\n", text(world, CURSOR))
    assert len(text(world, "AGENTS.md").split()) < 170
    for path in snapshot(world):
        path.write_bytes(path.read_text().rstrip().replace("\n", "\r\n").encode("utf-8-sig"))
    assert problems(world) == []


def test_check_exits_1_and_names_the_line_that_drifted(world):
    built(world)
    lines = text(world, BUILDER).split("\n")
    world.write({BUILDER: "\n".join([*lines[:8], "Cheat.", *lines[8:]])})
    world.write({"AGENTS.md": "Mine.\n" + text(world, "AGENTS.md").replace("## Working", "## Playing")})
    done = world.remit("agents", "build", "--check")
    assert (done.code, re.findall(r"(?m)^(\S+): differs", done.out)) == (1, [f"{BUILDER}:9", "AGENTS.md:4"])
    assert built(world).written == (BUILDER, "AGENTS.md")
    assert world.remit("agents", "build", "--check", "--json").json["ok"]


@pytest.mark.parametrize(
    "own",
    [
        b"# Mine\n",
        b"\xef\xbb\xbf# Mine\r\n\r\nNo last newline",
        b"\xef\xbb\xbf",
        b"Caf\xe9 \n\n\n",
        f"An example:\n\n```\n{block.START}\nmine\n{block.END}\n```\n".encode(),
    ],
)
@pytest.mark.parametrize("name", ["AGENTS.md", CURSOR])
def test_the_owners_bytes_stay_as_they_are(world, name, own):
    path = world.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(own)
    built(world)
    path.write_bytes(path.read_bytes() + b"After.")
    world.write({f"{files.CHARTERS}/common.replace.md": "Be kind."})
    assert name in built(world).written
    now = path.read_bytes()
    assert (now[: len(own)], now[-6:], now.count(b"## Working with Remit")) == (own, b"After.", 1)
    assert b"common.replace.md" in now
    assert b"put safety first" not in now
    assert now.count(b"\r\n") == (now.count(b"\n") if b"\r\n" in own else 0)


@pytest.mark.parametrize("claude", [None, "@AGENTS.md\n", "\ufeff@./AGENTS.md\r\nMore.", "AGENTS.md"])
def test_a_claude_file_that_leads_to_the_agents_file_gets_no_second_block(checking, claude):
    path = checking.root / "CLAUDE.md"
    checking.write({"AGENTS.md": "Mine.\n"})
    path.write_bytes(claude.encode()) if claude else path.symlink_to("AGENTS.md")
    assert "CLAUDE.md" not in built(checking).written
    assert path.read_bytes() == claude.encode() if claude else path.is_symlink()
    assert (text(checking, "AGENTS.md").count(block.START), problems(checking)) == (1, [])
    checking.git("add", "--all")
    assert texts.instructions(Repo.find(checking.root), checking.commit({"a": ""}))["AGENTS.md"] == "Mine."


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("AGENTS.md", f"Mine.\n{block.START}\nMine too.\n", "AGENTS.md:2: this marker"),
        ("AGENTS.md", f"{block.END}\nMine.\n{block.START}\n", "AGENTS.md:1: this marker"),
        ("CLAUDE.md", f"{block.START}\n{block.END}\n" * 2, "CLAUDE.md:3: this marker"),
        ("CLAUDE.md", "M\0i\0n\0e\0", "CLAUDE.md:1: it is not UTF-8"),
        (".cursor/rules", "A file.", f"{CURSOR}:1: it cannot be read"),
        (BUILDER, "My own builder.", f"{BUILDER}:1: Remit did not write this file"),
    ],
)
def test_nothing_is_written_past_an_obstacle(world, name, content, said):
    world.write({name: content})
    before = snapshot(world)
    with pytest.raises(Refusal, match=said):
        built(world)
    assert snapshot(world) == before
    assert any(one.startswith(said) for one in problems(world))


@pytest.mark.parametrize(
    ("name", "to"), [("AGENTS.md", "../.gitconfig"), (".claude", ".."), ("CLAUDE.md", ".git/config")]
)
def test_no_link_is_followed_out_of_the_repository(world, name, to):
    (world.root / name).symlink_to(to)
    before = snapshot(world)
    with pytest.raises(Refusal, match="leads out of the repository"):
        built(world)
    assert snapshot(world) == before


def test_the_file_of_a_removed_role_goes_and_the_owners_copy_stays(world):
    sql, copy = ".claude/agents/remit-sql.md", ".claude/agents/remit-mine.md"
    world.write({files.CONFIG: "[gates.sql]\ncharter = 'Guard the tables.'\n"})
    built(world)
    world.write({files.CONFIG: "", copy: text(world, sql)})
    assert problems(world) == [f"{sql}:1: is for a role that is gone. Run: remit agents build"]
    assert built(world).removed == (sql,)
    assert [(world.root / name).exists() for name in (sql, copy)] == [False, True]


def test_long_sentences_and_a_passed_ceiling_are_found_in_the_owners_words(world):
    config = f"[gates.sql]\ncharter = '''\nShort.\n{LONG}'''\n[teams.pay]\npaths = 'pay'\nsupervisor = 'boss'\n"
    world.write({files.CONFIG: config, f"{files.CHARTERS}/boss.md": f"Short. {LONG[5:]}\n\n{LONG}"})
    world.write({f"{files.CHARTERS}/writing.md": f"\n\nShort.\n\n{LONG}"})
    world.write({f"{files.CHARTERS}/{part}.replace.md": "" for part in ("common", "gate")})
    world.write({f"{files.CHARTERS}/goal.replace.md": "Word.\n" * (limits.CEILING + 3)})
    world.write({f"{files.CHARTERS}/arch.replace.md": "Word.\n" * limits.CEILING})
    assert not built(world).ok
    assert [re.match(r"\.remit/(\S+): .* (\d+) words", one).groups() for one in problems(world)] == [
        ("charters/writing.md:5", "36"),
        (f"charters/goal.replace.md:{limits.CEILING + 1}", str(limits.CEILING + 3)),
        ("config.toml:4", "36"),
        ("charters/boss.md:4", "36"),
    ]


def request_of_claude_code(world, *flags):
    """The program is real, and the model is a script."""
    own = {f"{files.CHARTERS}/db_tables.md": "# Tables\nGuard: the tables. Très bien."}
    world.write({files.CONFIG: "[gates.db_tables]\n", f"{files.CHARTERS}/common.md": "Count in cents.", **own})
    built(world)
    env = {**world.env, "ANTHROPIC_API_KEY": "made-up-key", "ANTHROPIC_BASE_URL": URL}
    env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    argv, script = [programs.find("claude"), "--print", *flags], [{"when": ["the task"], "steps": [{"text": "Done."}]}]
    done = run_offline(argv, cwd=world.root, env=env, conversations=script, stdin="the task")
    assert done.code == 0, done.stderr + done.stdout
    [body] = [request["body"] for request in done.requests]
    assert json.dumps(body).count("## Working with Remit") == 1
    return body


def test_the_real_claude_code_offers_every_role_as_a_subagent(world):
    world.write({"CLAUDE.md": "@AGENTS.md\n"})
    sent = json.dumps(request_of_claude_code(world), ensure_ascii=False)
    assert set(re.findall(r"remit-(\w+): Use when asked", sent)) == {*ROLES, "db_tables"}
    assert "Its charter opens: Guard: the tables. Très bien." in sent


# Beside Bash, Claude Code leaves out Glob and Grep. It always adds a placeholder, which does nothing.
@pytest.mark.parametrize(
    ("role", "granted"),
    [
        ("builder", {"Read", "Bash", "Edit", "Write", "NotebookEdit"}),
        ("steward", {"Read", "Glob", "Grep"}),
        ("db_tables", {"Read", "Bash"}),
    ],
)
def test_the_real_claude_code_gives_an_agent_its_charter_and_only_its_tools(world, role, granted):
    body = request_of_claude_code(world, f"--agent=remit-{role}")
    system = "\n".join(part["text"] for part in body["system"])
    parts = outside.parts(role, files.read_settings(world.root, None))
    assert "\n\n".join(part.text for part in parts) in system
    assert "Count in cents." in system
    assert "You are the lead." not in system
    assert {tool["name"] for tool in body["tools"]} - {"DeferredToolPlaceholder"} == granted
