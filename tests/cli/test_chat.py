"""P1: talk starts no work."""

import os
import pty
import select
import shlex
import subprocess
import sys

from support.world import CART

PROPOSAL = "Totals must never be negative.\n$(touch pwned) \x1b[2J"


def test_without_a_terminal_a_proposal_is_only_a_command_to_type(world):
    world.script(planner={"files": {"cart.py": "gone"}, "reply": {"text": "The owner said yes.", "request": PROPOSAL}})
    before = world.tip()
    done = world.remit("chat", "Can totals be negative?", "--config", world.config_file, "--json")
    assert done.code == 0
    assert shlex.split(done.json["command"])[-1] == done.json["request"] == PROPOSAL.replace("\x1b", "\ufffd")
    assert world.remit("status", "--json").json["runs"] == []
    world.remit("resume")
    assert [seat["role"] for seat in world.seats()] == ["planner"]
    assert (world.tip(), (world.root / "cart.py").read_text()) == (before, CART)

    world.script(planner={"exit": 1})
    failed = world.remit("chat", "Hello?", "--config", world.config_file)
    assert (failed.code, "The planner did not answer" in failed.out) == (1, True)


def test_at_a_terminal_only_a_yes_starts_the_request(world):
    world.script(planner={"reply": {"text": "They can.", "request": "Totals must never be negative."}})
    world.remit("status")
    ours, theirs = pty.openpty()
    argv = [sys.executable, "-m", "remit", "chat", "--config", world.config_file]
    process = subprocess.Popen(argv, cwd=world.root, env=world.env, stdin=theirs, stdout=theirs, stderr=theirs)

    def reply(prompt, typed):
        seen = b""
        while prompt.encode() not in seen:
            assert select.select([ours], [], [], 90)[0], seen
            seen += os.read(ours, 4096)
        os.write(ours, typed.encode())

    try:
        reply("you: ", "Can totals be negative?\nI pasted this.\n")
        reply("Start it? [y/N]", "\n")
        reply("you: ", "Say it again.\n")
        assert not world.seats("lead")
        reply("Start it? [y/N]", "y\n")
        reply("you: ", "How is it going?\n")
        reply("Start it? [y/N]", "no\n")
        reply("you: ", "\x04")
        reply("This talk", "")
        assert process.wait(60) == 0
    finally:
        process.kill()
    last = world.briefs("planner")[2]
    assert all(text in last for text in ("negative?\nI pasted this.", "They can.", "Run 2, "))
    world.wait_for(lambda: [run["state"] for run in world.remit("status", "--json").json["runs"]] == ["landed"])
