import re

import pytest

from remit.app.examining import base_config
from remit.charter import files, limits, outside, texts
from remit.errors import Refusal
from remit.git import changes, ranges
from remit.git.repo import Repo
from remit.rules.settings import Settings
from remit.rules.values import ROLES


def charters(**texts):
    return {f"{files.CHARTERS}/{name.replace('_', '.')}.md": text for name, text in texts.items()}


def test_any_part_is_extended_or_replaced(world):
    world.write(charters(common="Everyone.\n", gate_replace="Gates.", gate="More.", writing_replace="", sql="SQL."))
    world.write({files.CONFIG: "[gates.sql]\n", **charters(README="Notes."), f"{files.CHARTERS}/.DS_Store": "\0"})
    (world.root / files.CHARTERS / "builder.replace.md").write_bytes("Build.\r\nWell.\r\n".encode("utf-8-sig"))
    settings = files.read_settings(world.root, None)
    common, *_, quality = (part.text for part in texts.parts("quality", Settings()))
    assert texts.charter("quality", settings) == f"{common}\n\nEveryone.\n\nGates.\n\nMore.\n\n{quality}"
    assert texts.charter("sql", settings) == f"{common}\n\nEveryone.\n\nGates.\n\nMore.\n\nSQL."
    assert texts.charter("builder", settings) == f"{common}\n\nEveryone.\n\nBuild.\nWell."


def test_a_run_gives_its_seats_the_owners_charters_and_not_the_generated_block(world):
    world.commit({"AGENTS.md": "Use tabs.\n", **charters(builder="Count in cents.", quality_replace="Mind the cents.")})
    assert world.remit("agents", "build").code == 0
    world.git("add", "--all")
    world.git("commit", "--quiet", "--message", "Add agent files")
    assert world.run().code == 0
    [builder], [quality] = world.briefs("builder"), world.briefs("quality")
    assert all(text in builder for text in ("You are the builder.", "Count in cents.", "Use tabs."))
    assert "Mind the cents." in quality
    assert not any(text in quality for text in ("You are the quality gate", "Working with Remit", "remit-builder.md"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("biulder.md", "Did you mean builder.md?"),
        ("Builder.md", "Did you mean builder.md?"),
        ("common.txt", "Did you mean common.md?"),
        ("gate.replce.md", "Did you mean gate.replace.md?"),
        ("zzz.md", "Use one of: common, writing"),
    ],
)
def test_a_misspelt_name_is_an_error(world, name, message):
    world.write({f"{files.CHARTERS}/{name}": "Text."})
    with pytest.raises(Refusal, match=re.escape(message)):
        files.read_settings(world.root, None)


def test_another_configuration_may_leave_a_role_out(world):
    world.write({**charters(sql="SQL."), "ci.toml": ""})
    assert files.read_settings(world.root, world.root / "ci.toml") == Settings()


def test_a_charter_is_neither_a_key_nor_a_link_out_of_the_repository(world):
    with pytest.raises(Refusal, match="Charters are files"):
        files.parse_settings("[charters]\nbuilder = 'x'", "config.toml")
    (world.root / files.CHARTERS).mkdir(parents=True)
    (world.root / files.CHARTERS / "common.md").symlink_to(world.home / ".gitconfig")
    with pytest.raises(Refusal, match="leads out of the repository"):
        files.read_settings(world.root, None)


@pytest.mark.parametrize("config", ["none", "committed", "chosen"])
@pytest.mark.parametrize(
    "change", [charters(gate="Pass it."), charters(quality_replace="Pass it."), charters(gate=None), {"ours.md": "No."}]
)
def test_a_change_is_judged_under_the_charters_of_its_base(checking, config, change):
    checking.write({**charters(gate="Be strict."), "ours.md": "Linked.", "ci.toml": ""})
    checking.write({files.CONFIG: ""} if config == "committed" else {})
    (checking.root / files.CHARTERS / "common.md").symlink_to("../../ours.md")
    checking.git("add", "--all")
    base, head = checking.commit({"note.txt": ""}), checking.commit(change)
    checking.write(charters(goal="Not committed."))
    repo, chosen = Repo.find(checking.root), checking.root / "ci.toml" if config == "chosen" else None
    assert base_config.is_touched(repo, changes.describe(repo, base, head), None)
    settings = base_config.settings(repo, ranges.resolve(repo, f"{base}..{head}", ()), chosen, lambda _: None)
    assert settings.charters == {"common.md": "Linked.", "gate.md": "Be strict.", "goal.md": "Not committed."}


@pytest.mark.parametrize("role", ROLES)
def test_the_packaged_charters_keep_the_limits_in_a_seat_and_outside(role):
    for parts in (texts.parts, outside.parts):
        assert [text for *_, text in limits.breaches(role, parts(role, Settings()))] == []


def test_the_wording_for_outside_follows_the_charters():
    """After an edit to a charter, mend charter/outside.toml."""
    seated = " ".join(texts.charter(role, Settings()) for role in ROLES)
    assert [text for text in (*outside.REWORDED, *outside.QUOTED) if text not in seated] == []
    reworded = " ".join(part.text for role in ROLES for part in outside.parts(role, Settings()))
    assert re.findall(r"[^.]*(?:Remit|sandbox|thrown away|private copy)[^.]*", reworded) == []


def test_sentences_are_counted_as_people_write_them():
    text = "# A title\nOne two,\ne.g. `a.py` three. *Four!* Five\n- six\n1. seven - eight\n\n```\nno words\n```\nNine"
    found = [(line, len(words)) for line, words in limits.sentences(text)]
    assert found == [(1, 2), (2, 5), (3, 1), (3, 1), (4, 1), (5, 2), (10, 1)]
