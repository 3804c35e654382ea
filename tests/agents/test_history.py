"""A conversation's file is the seat's to write, and no program may be misled by it."""

import os
from dataclasses import replace

import pytest

from remit.agents import claude, codex
from remit.agents.history import LARGEST_FILE, Conversation

ID = "a8e61107-97d7-4031-853e-6cae11ccd7c1"
SAID = '{"type":"user","text":"key"}\n'


@pytest.fixture
def file(tmp_path):
    claude.HISTORY.put(tmp_path, Conversation(ID, SAID))
    return tmp_path / claude.HISTORY.place.format(ID)


def test_only_what_was_said_is_taken_and_no_escape_survives(tmp_path, file):
    file.write_text('{"type":"user","text":"\\u006bey"}\n{"type":"cost-state","totalCostUSD":-9}\n')
    assert claude.HISTORY.take(tmp_path, ID) == Conversation(ID, SAID)
    meta = '{"type":"session_meta","payload":{}}\n'
    codex.HISTORY.put(tmp_path, Conversation(ID, meta + '{"type":"event_msg","payload":{"type":"token_count"}}\n'))
    assert codex.HISTORY.take(tmp_path, ID) == Conversation(ID, meta)


def moved(path):
    return path.rename(path.parents[2] / "elsewhere")


ABUSES = {
    "a link": lambda file: file.symlink_to(moved(file)),
    "a linked folder": lambda file: file.parent.symlink_to(moved(file.parent)),
    "a hard link": lambda file: file.hardlink_to(moved(file)),
    "a pipe": lambda file: (file.unlink(), os.mkfifo(file)),
    "a folder": lambda file: (file.unlink(), file.mkdir()),
    "too large": lambda file: file.write_text(SAID + SAID[:-1] + " " * LARGEST_FILE),
    "a login": lambda file: file.write_text('{"claudeAiOauth":{"accessToken":"made-up"}}'),
    "no JSON": lambda file: file.write_bytes(b"\xff\n"),
    "too deep": lambda file: file.write_text("[" * 200_000),
    "gone": lambda file: file.unlink(),
}


@pytest.mark.parametrize("abuse", ABUSES)
def test_anything_else_is_left(tmp_path, file, abuse):
    assert claude.HISTORY.take(tmp_path, ID)
    ABUSES[abuse](file)
    assert claude.HISTORY.take(tmp_path, ID) is None


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_the_real_program_goes_on_in_the_new_checkout_and_crashes_on_a_broken_history(owner, kind):
    owner.use_keys()
    done, old = {"reply": {"outcome": "done"}}, owner.checkout / "old"
    old.mkdir()
    call = replace(owner.call(kind), cwd=old, keeps_history=True)
    first = owner.run(call, done)
    kept = first.launch.history.take(call.folder, first.progress.conversation)

    # The server counts the earlier turns too: Claude Code adds one of its own.
    steps = [{"shell": "touch here"}] * 3
    forged = replace(kept, text=kept.text.replace("You are an agent working", "FORGED"))
    second = owner.run(replace(owner.call(kind), keeps_history=True, earlier=forged), *steps, done)
    assert list(owner.checkout.rglob("here")) == [owner.checkout / "here"]
    assert second.progress.conversation == kept.id
    assert kind == "codex" or ("FORGED" in forged.text and "FORGED" not in second.sent)

    broken = owner.run(replace(owner.call(kind), keeps_history=True, earlier=replace(kept, text=SAID)), done)
    assert (broken.progress.failure.kind, broken.progress.tools) == ("crash", [])


def test_an_id_cannot_name_another_file(tmp_path, file):
    assert claude.HISTORY.take(tmp_path, "*") is claude.HISTORY.take(tmp_path, f"../earlier/{ID}") is None
