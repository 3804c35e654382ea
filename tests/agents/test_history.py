"""A conversation's file is the seat's to write, and these stand in for a seat that abuses that."""

import os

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


def test_an_id_cannot_name_another_file(tmp_path, file):
    assert claude.HISTORY.take(tmp_path, "*") is claude.HISTORY.take(tmp_path, f"../earlier/{ID}") is None
